"""The store's contract on PostgreSQL, and what only a server can get wrong."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from indexer.errors import ScavoError, UnavailableError
from indexer.indexing.update import update
from indexer.lifecycle import changes
from indexer.lifecycle.finalize import finalize
from indexer.lifecycle.rules import load_rules
from indexer.lifecycle.runs import save_visits
from indexer.lifecycle.transitions import Fetched
from indexer.model.visit import FrontierEntry, Outcome
from indexer.store import hosts, outbox
from indexer.store.database import Store
from indexer.store.frontier import Frontier
from indexer.store.hosts import SlotDemand
from indexer.store.outbox import Change
from indexer.urls.identity import page_id
from tests.indexer.store.test_store import *  # noqa: F403
from tests.indexer.store.test_store import ROOT, at_once, begin, lead, visit
from tests.support.loopback import page
from tests.support.postgres import PASSWORD, execute
from tests.support.product import wait_for


@pytest.fixture
def scavo(node):
    return node


def save_page(connection, path):
    fetched = visit(path, page(path[1:].title()))
    changes.apply(connection, load_rules(connection), {page_id(fetched.url): Fetched(fetched)})


def test_the_index_misses_no_change_that_commits_out_of_order(scavo, store):
    scavo.index({"/": page("Home")})
    saved, seen = threading.Event(), threading.Event()

    def slow(connection):
        save_page(connection, "/slow")
        saved.set()
        assert seen.wait(60)

    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(store.alongside, slow)
        assert saved.wait(60)
        store.alongside(lambda connection: save_page(connection, "/quick"))
        with store.reading() as connection:
            indexed = outbox.pending(connection, Change.DOCUMENTS)
        seen.set()
        first.result()
    with store.writing() as connection:
        outbox.clear(connection, indexed.rows)
        (earlier,) = outbox.pending(connection, Change.DOCUMENTS).rows
    assert earlier < max(indexed.rows)
    update(scavo.store, scavo.settings)
    assert scavo.found("slow") == {"/slow"}


def test_the_loser_of_a_deadlock_runs_again(store):
    both, tries = threading.Barrier(2), []

    def work(connection, number):
        tries.append(number)
        hosts.add_named(connection, ["ab"[number]])
        if len(tries) <= 2:
            both.wait(60)
        hosts.add_named(connection, ["ba"[number]])

    at_once(2, lambda number: store.alongside(lambda connection: work(connection, number)))
    assert len(tries) >= 3


@pytest.mark.parametrize("skew", [-7200, 7200])
def test_a_node_whose_clock_is_wrong_steals_no_lease_or_turn_and_loses_no_page(
    scavo, store, monkeypatch, skew
):
    run, true_time = begin(store, [lead("/")]), time.time
    with store.writing() as connection:
        Frontier(run.id, owner="1@far").lease(connection, 1, by_level=False)
        hosts.acquire_delay_lock(connection, "h", "1@far", 100)
        hosts.release_delay_lock(connection, "h", "1@far")
    monkeypatch.setattr(time, "time", lambda: true_time() + skew)
    with store.writing() as connection:
        Frontier(run.id).renew(connection)
        assert Frontier(run.id).lease(connection, 1, by_level=False) == []
        assert 40 < hosts.acquire_delay_lock(connection, "h", "1@near", 100) <= 100
        save_visits(connection, run, [visit("/", page("Home"))])
    assert finalize(store, run, [ROOT], hold_share=1).gone == 0


def test_a_lease_costs_the_same_in_a_long_crawl_that_the_planner_has_not_seen(store, database):
    def rows_read(size):
        frontier = Frontier(size)
        with store.writing() as connection:
            frontier.add(
                connection, (FrontierEntry(size + n, f"http://h/{n}", "http://h/") for n in range(size))
            )

        def one_round(connection):
            def count():
                counted = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'frontier'"
                return connection.exec_driver_sql(counted).scalar()

            before = count()
            leads = frontier.lease(connection, 100, by_level=True)
            frontier.renew(connection)
            frontier.complete(connection, [(each.id, Outcome.KEPT) for each in leads])
            frontier.add(connection, leads)
            frontier.counts(connection)
            return count() - before

        read = store.alongside(one_round)
        execute(database, "ANALYZE frontier")
        return read

    assert max(rows_read(40_000), rows_read(40_001)) < 2000


def test_a_store_says_that_it_is_away_and_comes_back_without_its_locks(store, postgres):
    with store.lock("one") as lock:
        with postgres.stopped(), pytest.raises(UnavailableError) as raised:
            store.size()
        assert PASSWORD not in str(raised.value)
        assert store.alongside(
            lambda connection: hosts.share_slots(connection, "1@a", 4, {"h": SlotDemand(1)})
        )
        with pytest.raises(UnavailableError):
            lock.check()


def test_a_lock_ends_with_its_holder(scavo, store):
    program = (
        "from indexer.config.home import Home; from indexer.store.database import Store\n"
        "with Store(Home.locate()).lock('one'): input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", program], env=scavo.environment, stdin=subprocess.PIPE
    ) as holder:
        wait_for(lambda: store.is_locked("one"))
        holder.kill()
    wait_for(lambda: not store.is_locked("one"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (PASSWORD, PASSWORD + "x", "authentication failed"),
        ("/test", "/absent", "does not exist"),
        (PASSWORD, PASSWORD + "/x", "write @ as %40"),
        (PASSWORD, PASSWORD + "%", "Write a % in it as %25"),
        ("postgresql:", "mysql:", "written like postgresql://"),
    ],
)
def test_a_wrong_url_is_named_without_its_password_and_not_waited_for(scavo, monkeypatch, old, new, message):
    monkeypatch.setenv("SCAVO_STORE_URL", os.environ["SCAVO_STORE_URL"].replace(old, new))
    with pytest.raises(ScavoError, match=message) as raised:
        Store(scavo.home)
    assert PASSWORD not in str(raised.value)
    assert not isinstance(raised.value, UnavailableError)


def test_a_database_in_another_encoding_is_refused(scavo, postgres):
    with pytest.raises(ScavoError, match="ENCODING 'UTF8'"):
        Store(scavo.home, postgres.new_database("ENCODING 'LATIN1' TEMPLATE template0"))
