"""Pushed and pinged pages are indexed while another writer is busy, and that writer undoes none of it."""

import pytest

from indexer.index.writer import IndexWriter
from indexer.indexing import interim
from indexer.indexing.update import rebuild, update
from indexer.indexing.writers import open_writer
from indexer.lifecycle.pushes import withdraw
from indexer.processes.operations import indexed_rules
from indexer.store import outbox
from indexer.store.outbox import Change
from tests.support.loopback import page, prose
from tests.support.pushing import address, push


@pytest.fixture
def site(scavo):
    scavo.index({f"/{n}": page(f"Page {n}", f"first {prose(n)}") for n in range(3)})
    push(scavo, "/deleted", "stale")
    return scavo


def before_next_commit(monkeypatch, action):
    """By then the writer has read its documents, and written segments that no table names yet."""
    commit = IndexWriter.commit

    def interrupted(*arguments, **keywords):
        monkeypatch.setattr(IndexWriter, "commit", commit)
        action()
        commit(*arguments, **keywords)

    monkeypatch.setattr(IndexWriter, "commit", interrupted)


@pytest.mark.parametrize("long_work", [update, rebuild])
def test_changes_show_during_long_work_and_outlast_it(site, monkeypatch, long_work):
    site.save({f"/new{n}": page(f"New {n}", f"second {prose(10 + n)}") for n in range(3)})

    def meanwhile():
        with site.store.writing() as connection:
            withdraw(connection, [address("/deleted")])
        push(site, "/new0", "replaced", expires="2999-01-01")
        push(site, "/notice", html='snow <a href="/1">avalanche</a>')
        assert site.found("snow or replaced or stale or second", mode="boolean") == {"/notice", "/new0"}

    before_next_commit(monkeypatch, meanwhile)
    long_work(site.store, site.settings)

    assert site.found("second") == {"/new1", "/new2"}
    assert site.found("replaced or stale", mode="boolean") == {"/new0"}
    assert site.found("avalanche") == {"/notice", "/1"}
    assert site.searcher.page_count(private=True) == 7
    assert indexed_rules(site.home).next_expiry
    with site.store.reading() as connection:
        assert not outbox.pending(connection, Change.INTERIM).rows


def test_a_change_is_not_missing_even_for_a_moment_after_the_other_writer_s_commit(site):
    with open_writer(site.store, site.settings, wait=True) as writer:
        push(site, "/notice", "snow")
        writer.update([])
        assert site.found("snow") == {"/notice"}


def test_a_change_outlasts_long_work_that_fails(site, monkeypatch):
    def fail():
        push(site, "/notice", "snow")
        raise KeyboardInterrupt

    before_next_commit(monkeypatch, fail)
    with pytest.raises(KeyboardInterrupt):
        rebuild(site.store, site.settings)
    assert site.found("snow") == {"/notice"}


def test_many_documents_are_left_to_an_ordinary_writer(site, monkeypatch):
    monkeypatch.setattr(interim, "MAX_DOCUMENTS", 0)
    with open_writer(site.store, site.settings, wait=True):
        with site.store.writing() as connection:
            withdraw(connection, [address("/deleted")])
        assert interim.update_interim(site.store, site.settings) is None
