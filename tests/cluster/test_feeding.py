"""Several processes write the index on OpenSearch at once, and what each of them may meet with."""

import signal
from contextlib import ExitStack, contextmanager
from threading import Event

import psutil
import pytest

from indexer.engines.opensearch import updating
from indexer.engines.opensearch.client import Server, server_of
from indexer.engines.opensearch.near_duplicates import NearDuplicateGroups
from indexer.engines.opensearch.updating import Updater
from indexer.engines.opensearch.writer import OpenSearchWriter
from indexer.errors import UnavailableError
from indexer.indexing import sharing
from indexer.indexing.feeders import Feeders
from indexer.indexing.update import rebuild, update
from indexer.indexing.writers import open_writer
from indexer.lifecycle.pushes import withdraw
from indexer.model.visit import Outcome, Visit
from indexer.store import outbox, shares
from indexer.store.documents import searchable
from tests.cluster.test_opensearch import alias, gate, settings_for  # noqa: F401
from tests.support.loopback import page, prose
from tests.support.product import ORIGIN, Product, wait_for
from tests.support.pushing import address, push

PAGES = {f"/{n}": page(f"Page {n}", f"first {prose(n, 120)}") for n in range(40)}
COPY = {"/print": page("Page 0", f"first {prose(0, 120)} printed")}


@pytest.fixture
def site(node, index_url, monkeypatch):
    """Its writer runs in this process, cuts small shares, and starts no feeder."""
    monkeypatch.setenv("SCAVO_INDEX_URL", index_url)
    monkeypatch.setattr(updating, "SHARE_SIZE", 2)
    monkeypatch.setattr(sharing, "Feeders", lambda home, spared_cores: Feeders(home, spared_cores=1000))
    node.scavo("status")
    node.index({"/old": page("Old", "stale")})
    return node


@pytest.fixture
def start_worker(site, tmp_path):
    """On a node of its own, which may reach the index by another URL."""

    def start(name, **environment):
        product = Product(tmp_path / name)
        product.environment |= environment
        process = stack.enter_context(product.start("indexer", "worker"))
        stack.callback(process.terminate)
        wait_for(product.home.mirror_file.exists)
        return psutil.Process(process.pid)

    with ExitStack() as stack:
        yield start


def before_first_share(monkeypatch, action):
    """Returns the list of the shares that this process goes on to write."""
    write, written = Updater.write, []

    def interrupted(updater, share, again=False):
        written.append(share)
        if len(written) == 1:
            action()
        write(updater, share, again)

    monkeypatch.setattr(Updater, "write", interrupted)
    return written


def unfinished(site):
    with site.store.reading() as connection:
        return shares.unfinished(connection)


def assert_all_is_indexed(site):
    assert site.found("first", fold=0) == {*PAGES, *COPY}
    assert site.search("first").folded == 1
    with site.store.reading() as connection:
        assert not outbox.waiting_count(connection)
    assert not unfinished(site)


@pytest.mark.parametrize("work", [update, rebuild])
def test_the_workers_of_other_nodes_write_the_shares(site, start_worker, monkeypatch, work):
    for name in "ab":
        start_worker(name)
    site.save(PAGES | COPY)
    own = before_first_share(monkeypatch, lambda: wait_for(lambda: len(unfinished(site)) == 1, 200))
    work(site.store, site.settings)
    assert len(own) == 1
    assert_all_is_indexed(site)


def test_the_writer_starts_feeders_on_its_own_node(site, monkeypatch):
    monkeypatch.setattr(sharing, "Feeders", lambda home, spared_cores: Feeders(home))
    site.save(PAGES | COPY)
    own = before_first_share(monkeypatch, lambda: wait_for(lambda: len(unfinished(site)) == 1, 200))
    rebuild(site.store, site.settings)
    assert len(own) == 1
    assert_all_is_indexed(site)


def test_the_share_of_a_killed_feeder_is_taken_over(site, start_worker, gate, alias, monkeypatch):  # noqa: F811
    is_sending, is_over = Event(), Event()

    def hold_pages(path, body, forward):
        if "_bulk" not in path:
            return forward(body)
        is_sending.set()
        is_over.wait(200)
        return 503, {}

    def kill_feeders():
        assert is_sending.wait(200)
        worker.suspend()
        for feeder in worker.children():
            feeder.send_signal(signal.SIGKILL)

    gate.meddle = hold_pages
    gated_url = settings_for(gate, alias).split('"')[1]
    worker = start_worker("a", SCAVO_INDEX_URL=gated_url, SSL_CERT_FILE=str(gate.ca_file))
    monkeypatch.setattr(sharing, "_PATIENCE_SECONDS", 0)
    site.save(PAGES | COPY)
    own = before_first_share(monkeypatch, kill_feeders)
    try:
        rebuild(site.store, site.settings)
    finally:
        is_over.set()
        worker.resume()
    assert sum(len(share.ids) for share in own) == len(PAGES) + 2
    assert_all_is_indexed(site)


def test_the_shares_of_a_killed_writer_are_withdrawn_and_its_work_is_done_again(site, monkeypatch):
    def die():
        monkeypatch.setattr(shares, "withdraw_all", lambda connection: None)
        raise KeyboardInterrupt

    site.save(PAGES | COPY)
    withdraw_all = shares.withdraw_all
    before_first_share(monkeypatch, die)
    with pytest.raises(KeyboardInterrupt):
        update(site.store, site.settings)
    assert len(unfinished(site)) == 21
    monkeypatch.setattr(shares, "withdraw_all", withdraw_all)
    update(site.store, site.settings)
    assert_all_is_indexed(site)


@contextmanager
def delayed_writes():
    """Yields a function that sends again the writes made in the block, as a process that was frozen would."""
    write, calls = Server.write, []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Server, "write", lambda *arguments: (calls.append(arguments), write(*arguments))[1])
        yield lambda: [write(*arguments) for arguments in calls]


def test_a_late_write_brings_back_no_text_and_no_removed_or_private_page(site, opensearch, alias):  # noqa: F811
    opensearch.call("PUT", f"/{alias}/_settings", {"index.gc_deletes": "0s"})
    with delayed_writes() as send_late:
        site.index({path: PAGES[path] for path in ("/0", "/1", "/2")})
    site.index({"/0": Visit(ORIGIN + "/0", Outcome.GONE), "/1": page("Page 1", "second")})
    site.index({"/2": PAGES["/2"]}, private=True)
    opensearch.call("POST", f"/{alias}/_flush")
    send_late()
    site.index({"/new": page("New", "second")})
    assert site.found("first") == set()
    assert site.found("first", private=True) == {"/2"}
    assert site.found("second") == {"/1", "/new"}

    rebuild(site.store, site.settings)
    with pytest.raises(UnavailableError):
        send_late()
    assert len(opensearch.call("GET", f"/{alias}*/_alias")) == 1


@pytest.mark.parametrize("work", [update, rebuild])
def test_pushes_show_during_long_work_and_outlast_it(site, monkeypatch, work):
    push(site, "/deleted", "stale")
    site.save(PAGES | COPY)
    write = Server.write

    def meanwhile(*arguments):
        """By now the writer has read its pages."""
        monkeypatch.setattr(Server, "write", write)
        with site.store.writing() as connection:
            withdraw(connection, [address("/deleted")])
        push(site, "/5", "replaced")
        push(site, "/notice", html='snow <a href="/1">avalanche</a>')
        assert site.found("snow or replaced or stale", mode="boolean") == {"/notice", "/5", "/old"}
        return write(*arguments)

    def switch_and_look(writer, name):
        switch(writer, name)
        assert site.found("snow or replaced or stale", mode="boolean") == {"/notice", "/5", "/old"}

    switch = OpenSearchWriter._switch_to
    monkeypatch.setattr(OpenSearchWriter, "_switch_to", switch_and_look)
    monkeypatch.setattr(updating, "SHARE_SIZE", 100)
    monkeypatch.setattr(Server, "write", meanwhile)
    work(site.store, site.settings)
    assert site.found("first", fold=0) == {*PAGES, *COPY} - {"/5"}
    assert site.found("replaced or stale", mode="boolean") == {"/5", "/old"}
    assert site.found("avalanche") == {"/notice", "/1"}


def test_a_page_that_goes_while_groups_are_worked_out_leaves_no_group_behind(site, monkeypatch):
    site.save({"/0": PAGES["/0"]} | COPY)
    with open_writer(site.store, site.settings, wait=True) as writer:
        with site.store.reading() as connection:
            digests = searchable(connection)
        changes = NearDuplicateGroups.changes

        def removing(*arguments):
            site.save({"/0": Visit(ORIGIN + "/0", Outcome.GONE)})
            return changes(*arguments)

        monkeypatch.setattr(NearDuplicateGroups, "changes", removing)
        writer.update(digests)
    assert site.found("first") == {"/print"}
    grouped = {"query": {"exists": {"field": "family"}}}
    assert not server_of(site.settings.index).search(grouped)[0].total
