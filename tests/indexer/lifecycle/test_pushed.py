"""Pushed documents in a page's life: what they say, who sees them, and what may change them."""

import time

import pytest

from indexer.admin import removals
from indexer.admin.backup import back_up
from indexer.admin.restore import restore
from indexer.admin.status import status
from indexer.admin.why import why
from indexer.extract.extractor import extract
from indexer.extract.source import Source
from indexer.indexing.update import rebuild, update, update_awaited
from indexer.lifecycle import changes
from indexer.lifecycle.finalize import approve, finalize
from indexer.lifecycle.rules import load_rules
from indexer.lifecycle.runs import save_reached
from indexer.lifecycle.transitions import Reextracted
from indexer.model.visit import Outcome, Visit
from indexer.processes.operations import indexed_rules
from indexer.store import pages
from indexer.store.crawl_runs import CrawlRun
from indexer.store.revisits import Reach
from indexer.urls.identity import page_id
from tests.support.loopback import page, prose
from tests.support.product import ORIGIN
from tests.support.pushing import delete, push

ROOT = ORIGIN + "/"


def crawl(scavo, answers):
    """A complete crawl of the site, which gets these answers: a text or an outcome for each path."""
    visits = [
        Visit(ORIGIN + path, answer, "so it says")
        if isinstance(answer, Outcome)
        else extract(Source(ORIGIN + path, page(path, answer).encode(), "text/html"))
        for path, answer in answers.items()
    ]
    with scavo.store.writing() as connection:
        run = CrawlRun.begin(connection, "site", ROOT)
        save_reached(connection, run, [(page_id(visit.url), visit, Reach(ROOT)) for visit in visits])
    ended = finalize(scavo.store, run, [ROOT], hold_share=0.3)
    update(scavo.store, scavo.settings)
    return ended


def test_what_is_stated_outranks_what_the_html_says_and_outlasts_a_new_extraction(scavo):
    html = page(
        "Other | Shop", "<h1>Kettle</h1><p>It boils water.", head='<meta name="description" content="x">'
    )
    stated = {"title": "Copper kettle", "description": "For tea", "language": "en-GB", "date": "2024-03-05"}
    fields = {"colour": ["Red", "Amber"], "price": 19.5, "body": "riveted", "none": None}
    push(scavo, "/kettle.pdf", html=html, kind="product", author="Ada", fields=fields, **stated)
    scavo.configure(f'[[site]]\nurl = "{ROOT}"\ntext.drop = "h1"')
    rebuild(scavo.store, scavo.settings)

    (hit,) = scavo.search("boils amber riveted tea").hits
    assert (hit.title, hit.language, str(hit.date), hit.type) == ("Copper kettle", "en", "2024-03-05", "pdf")
    assert (hit.kind, hit.author) == ("product", "Ada")
    assert scavo.found("kettle", colour="Amber") == {"/kettle.pdf"}
    assert hit.fields == {"colour": "Red\nAmber", "price": "19.5", "body": "riveted"}


def test_text_is_never_read_as_markup(scavo):
    push(scavo, "/a", '<meta name="robots" content="noindex"> <b>bold</b>\x00', title="<i>A</i>")
    (hit,) = scavo.search("bold").hits
    assert hit.title == "<i>A</i>"
    assert "<b>bold</b>" in hit.snippet


@pytest.mark.parametrize("answer", ["crawled words", Outcome.GONE, Outcome.CLOSED, Outcome.BLOCKED, None])
def test_no_crawl_changes_a_pushed_document(scavo, answer):
    others = {f"/{n}": prose(n) for n in range(5)}
    crawl(scavo, others | {"/a": "first"})
    push(scavo, "/a", "pushed")

    ended = crawl(scavo, others | ({"/a": answer} if answer else {}))

    assert (scavo.found("pushed"), ended.state) == ({"/a"}, "done")
    assert not scavo.found("first or crawled", mode="boolean")


def test_neither_approving_a_hold_nor_undoing_a_crawl_changes_a_document_pushed_since(scavo):
    first = crawl(scavo, {f"/{n}": prose(n) for n in range(6)})
    held = crawl(scavo, {f"/{n}": Outcome.GONE for n in range(6)})
    push(scavo, "/1", "pushed")

    approve(scavo.store, held.holds[0].id)
    update(scavo.store, scavo.settings)
    assert scavo.everything() == {"/1"}
    for each in (held, first):
        removals.undo_whole_crawl(scavo.store, scavo.settings, each.id)
    assert scavo.everything() == scavo.found("pushed") == {"/1"}


def test_no_folder_run_changes_a_pushed_document(scavo, tmp_path):
    folder = tmp_path / "files"
    folder.mkdir()
    for name in "ab":
        (folder / f"{name}.txt").write_text(f"filed {name}")
    scavo.index_folder(folder, ROOT)
    push(scavo, "/a.txt", "pushed")
    scavo.index_folder(folder, ROOT)
    (folder / "a.txt").unlink()
    scavo.index_folder(folder, ROOT)
    assert (scavo.found("pushed"), scavo.found("filed")) == ({"/a.txt"}, {"/b.txt"})


def test_a_deleted_document_leaves_its_address_to_the_crawler(scavo):
    push(scavo, "/a", "pushed")
    assert not delete(scavo, "/a")
    assert not scavo.everything()
    assert "deleted through the API" in why(scavo.store, scavo.searcher, ROOT + "a").verdict

    crawl(scavo, {"/a": "crawled"})
    assert delete(scavo, "/a") == ["no pushed document has this address"]
    assert scavo.found("crawled") == {"/a"}


def test_an_exclusion_removes_documents_and_refuses_new_ones(scavo):
    push(scavo, "/old/a", "pushed")
    removals.exclude(scavo.store, scavo.settings, ROOT + "old/")
    assert push(scavo, "/old/b", "pushed") == [f"the branch {ROOT}old/ is excluded"]
    assert not scavo.everything()


def test_undoing_a_removal_brings_a_document_back_as_private_unless_it_was_deleted_since(scavo):
    for path in ("/x/a", "/x/b"):
        push(scavo, path, f"secret {path}", private=True)
    removal = removals.remove(scavo.store, scavo.settings, ROOT + "x/", subtree=True)
    delete(scavo, "/x/b")
    removals.undo(scavo.store, scavo.settings, removal.id)
    crawl(scavo, {"/x/a": "crawled"})
    assert (scavo.everything(), scavo.found("secret", private=True)) == (set(), {"/x/a"})


@pytest.mark.parametrize(("public", "private"), [("true", True), ("false", False)])
def test_a_document_is_private_if_it_or_its_site_says_so(scavo, public, private):
    scavo.configure(f'[[site]]\nurl = "{ROOT}"\ncrawl.public = {public}')
    push(scavo, "/a", "secret", private=private)
    assert (scavo.everything(), scavo.found("secret", private=True)) == (set(), {"/a"})


def test_a_document_that_turns_private_takes_its_link_text_along(scavo):
    scavo.index({"/target": page("Target", "plain")})
    push(scavo, "/a", html='<a href="/target">merger</a>')
    assert scavo.found("merger") == {"/a", "/target"}
    push(scavo, "/a", html='<a href="/target">merger</a>', private=True)
    assert not scavo.found("merger")


def test_a_rebuild_that_overlaps_a_push_does_not_make_it_public_again(scavo):
    push(scavo, "/a", "secret")
    key = page_id(ROOT + "a")
    with scavo.store.reading() as connection:
        before, original = pages.states(connection, [key])[key], pages.original(connection, key)
    push(scavo, "/a", "secret", private=True)
    with scavo.store.writing() as connection:
        event = Reextracted(extract(Source(**original._asdict())), before)
        changes.apply(connection, load_rules(connection), {key: event})
    update(scavo.store, scavo.settings)
    assert not scavo.everything()


def test_a_backup_holds_documents_and_one_that_has_turned_private_stays_so(scavo, tmp_path):
    push(scavo, "/a", "apple", fields={"shelf": "top"})
    push(scavo, "/b", "banana")
    backup = back_up(scavo.store, tmp_path / "backup.zip")
    delete(scavo, "/a")
    push(scavo, "/b", "blackberry", private=True)

    restore(scavo.home, backup)

    assert scavo.everything() == scavo.found("apple top") == {"/a"}
    assert scavo.found("banana", private=True) == {"/b"}


def test_a_restore_shows_no_earlier_version_of_what_was_last_pushed_as_private(scavo, tmp_path):
    crawl(scavo, {"/crawled": "public once", "/other": "public still"})
    for path in ("/deleted", "/removed"):
        push(scavo, path, f"public as {path}")
    backup = back_up(scavo.store, tmp_path / "backup.zip")
    for path in ("/crawled", "/deleted", "/removed"):
        push(scavo, path, f"secret {path}", private=True)
    delete(scavo, "/deleted")
    removals.remove(scavo.store, scavo.settings, ROOT + "removed", subtree=False)

    restore(scavo.home, backup)

    assert scavo.everything() == {"/other"}
    assert len(scavo.found("public", private=True)) == 4


def test_a_document_is_indexed_ahead_of_what_a_crawl_has_queued(scavo):
    scavo.index({"/": page("Home", "welcome")})
    scavo.save({"/queued": page("Queued", "word")})
    push(scavo, "/pushed", "word")
    assert scavo.found("word") == {"/pushed"}
    update_awaited(scavo.store, scavo.settings, hides=True)
    assert scavo.found("word") == {"/pushed", "/queued"}


def test_documents_do_not_keep_a_site_from_learning_its_boilerplate(scavo):
    for n in range(8):
        push(scavo, f"/item/{n}", html=f"<p>{prose(n)}")
    scavo.index(
        {f"/{n}": page(f"Page {n}", f"<p>Visit our famous gift shop<p>{prose(100 + n)}") for n in range(6)}
    )
    assert "boilerplate" in str(why(scavo.store, scavo.searcher, ROOT + "1").sections)


def test_a_document_is_hidden_once_it_expires(scavo):
    scavo.index({"/": page("Home", "welcome")})
    push(scavo, "/past", "snow", expires="2020-01-01")
    push(scavo, "/coming", "more snow", expires="2999-01-01T08:00:00+01:00")
    assert scavo.found("snow") == {"/coming"}
    assert indexed_rules(scavo.home).next_expiry > time.time()


def test_why_and_status_tell_of_pushed_documents(scavo):
    push(scavo, "/a", "secret", private=True)
    verdict = why(scavo.store, scavo.searcher, ROOT + "a").verdict
    assert verdict.startswith("It was pushed, and is searchable, but only")
    assert status(scavo.home, scavo.settings, scavo.store).pushed == 1
