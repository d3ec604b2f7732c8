"""What the store promises, whichever database holds it. tests/cluster runs these on PostgreSQL too."""

import random
import string
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from indexer.admin import approval, backup, crawls, removals, reports
from indexer.admin.restore import restore
from indexer.config.home import Home
from indexer.extract.extractor import extract
from indexer.extract.source import Source
from indexer.indexing.update import rebuild, update
from indexer.jobs import queue
from indexer.lifecycle.finalize import finalize
from indexer.lifecycle.runs import save_visits
from indexer.model.visit import FrontierEntry, Outcome, Visit
from indexer.store import counters, frontier, hosts, revisits
from indexer.store.counters import CounterKind
from indexer.store.crawl_runs import CrawlRun
from indexer.store.database import Store
from indexer.store.frontier import Frontier
from indexer.store.hosts import SlotDemand
from indexer.store.presence import has_stored
from indexer.store.reports import Trap, note_traps
from indexer.urls.identity import page_id
from tests.support.loopback import page, prose
from tests.support.product import ORIGIN, wait_for

ROOT = f"{ORIGIN}/"
DEAD = "4194305@" + frontier.this_process().partition("@")[2]  # above any process id


@pytest.fixture
def store(scavo):
    with Store(scavo.home) as opened:
        yield opened


def at_once(count, work):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, range(count)))


def visit(path, html):
    return extract(Source(ORIGIN + path, html.encode(), "text/html"))


def lead(path, **details):
    return FrontierEntry(page_id(ORIGIN + path), ORIGIN + path, ROOT, **details)


def begin(store, leads=(), start=ROOT):
    with store.writing() as connection:
        run = CrawlRun.begin(connection, "folder", start)
        Frontier(run.id).add(connection, leads)
    return run


def test_a_new_store_is_made_once_however_many_open_it(scavo):
    assert not has_stored(scavo.home)
    at_once(4, lambda n: queue.enqueue(scavo.store, "compact"))
    assert has_stored(scavo.home)
    assert len(queue.recent_jobs(scavo.store)) == 1


def test_a_reader_sees_one_moment_and_a_failed_writer_leaves_nothing(store):
    with store.reading() as reader:
        assert hosts.named(reader) == set()
        store.alongside(lambda connection: hosts.add_named(connection, ["a"]))
        assert hosts.named(reader) == set()
    with pytest.raises(ZeroDivisionError):
        store.alongside(lambda connection: hosts.add_named(connection, ["b"]) or 1 / 0)
    with store.reading() as reader:
        assert hosts.named(reader) == {"a"}


def test_what_a_writer_has_read_stays_true(store):
    def count_on(_):
        for _ in range(10):
            with store.writing() as connection:
                hosts.add_named(connection, [str(len(hosts.named(connection)))])

    at_once(4, count_on)
    with store.reading() as connection:
        assert hosts.named(connection) == set(map(str, range(40)))


def test_a_named_lock_has_one_holder(store):
    with store.lock("one") as lock, store.lock("one", wait=False) as again, store.lock("two") as other:
        lock.check()
        assert (again, other is None, store.is_locked("one")) == (None, False, True)
    assert not store.is_locked("one")


def test_crawlers_lease_each_url_once_and_count_exactly(store):
    run = begin(store, [lead("/0")])

    def crawl(number):
        mine, held, fetched = Frontier(run.id, owner=f"1@node{number}"), [], []

        def exchange(connection):
            run.lock(connection)
            mine.complete(connection, [(each.id, Outcome.KEPT) for each in held])
            found = {m for each in held for m in links_of(int(each.url.rpartition("/")[2]))}
            mine.add(connection, [lead(f"/{m}") for m in found])
            return mine.lease(connection, 7, by_level=False), mine.counts(connection)

        while True:
            held, counts = store.alongside(exchange)
            fetched += held
            if not (counts["leased"] or counts["queued"]):
                return fetched, +counts

    def links_of(n):
        return [m for m in (2 * n + 1, 2 * n + 2, n // 3, 299 - n) if m < 300]

    results = at_once(3, crawl)
    assert Counter(each.url for fetched, _ in results for each in fetched) == {
        f"{ROOT}{n}": 1 for n in range(300)
    }
    assert [counts for _, counts in results] == [{"kept": 300}] * 3


def test_leases_pass_on_from_the_dead_and_the_silent_but_not_from_the_living(store, monkeypatch):
    run = begin(store, map(lead, ["/living", "/dead", "/silent"]))
    with store.writing() as connection:
        for owner in ("1@far", DEAD):
            Frontier(run.id, owner=owner).lease(connection, 1, by_level=False)
        monkeypatch.setattr(frontier, "LEASE_SECONDS", -1)
        Frontier(run.id, owner="2@far").lease(connection, 1, by_level=False)
        Frontier(run.id).renew(connection)
        taken = Frontier(run.id).lease(connection, 9, by_level=False)
    assert taken == [lead("/dead"), lead("/silent")]


def test_slots_are_shared_out_and_pauses_passed_on(store):
    def granted(owner, *wish):
        return store.alongside(
            lambda connection: hosts.share_slots(connection, owner, 4, {"h": SlotDemand(*wish)})
        )["h"]

    assert granted(DEAD, 4).slots == granted("1@a", 4).slots == 4
    assert granted("1@b", 4).slots == 0
    assert (granted("1@a", 4, 3).slots, granted("1@b", 4).slots) == (2, 1)
    granted("1@a", 0, 0, 100)
    assert granted("1@b", 4) == (4, pytest.approx(70, abs=30))


def test_a_delay_holds_however_late_a_request_leaves(store):
    asked = []

    def crawl(number):
        owner, dice = f"1@node{number}", random.Random(number)
        store.alongside(lambda connection: hosts.share_slots(connection, owner, 4, {"h": SlotDemand(1)}))
        for _ in range(4):
            wait_for(lambda: not store.alongside(lambda c: hosts.acquire_delay_lock(c, "h", owner, 0.04)))
            time.sleep(dice.choice([0, 0.08]))
            asked.append(time.monotonic())
            store.alongside(lambda connection: hosts.release_delay_lock(connection, "h", owner))

    at_once(3, crawl)
    assert min(asked[n + 1] - asked[n] for n in range(11)) >= 0.04


def test_the_turn_of_a_dead_crawler_ends_when_it_is_missed(store):
    with store.writing() as connection:
        hosts.share_slots(connection, DEAD, 4, {"h": SlotDemand(1)})
        assert hosts.acquire_delay_lock(connection, "h", DEAD, 50) == 0
        assert hosts.acquire_delay_lock(connection, "h", "1@far", None) == pytest.approx(50)


def test_crawls_that_meet_on_the_same_pages_leave_the_index_as_a_rebuilt_one(scavo, store):
    paths = [f"/{n}" for n in range(12)]

    def crawl(number):
        dice = random.Random(number)
        run = begin(store, start=f"{ROOT}{number}")
        for _ in range(8):
            visits = [
                visit(path, page("Page", f"common {prose(dice.random())}", dice.sample(paths, 3)))
                if dice.random() < 0.5
                else Visit(ORIGIN + path, Outcome.GONE)
                for path in dice.sample(paths, 5)
            ]
            store.alongside(lambda connection: save_visits(connection, run, visits))  # noqa: B023
            if number == 0:
                update(scavo.store, scavo.settings)
        finalize(store, run, (), hold_share=1)

    def answer():
        return [
            (hit.url, round(hit.score, 4))
            for hit in scavo.search("common link", per_page=50, mode="any").hits
        ]

    at_once(3, crawl)
    update(scavo.store, scavo.settings)
    updated = answer()
    rebuild(scavo.store, scavo.settings)
    assert updated == answer() != []


def test_a_run_that_several_settle_is_held_once(scavo, store):
    first = begin(store)
    store.alongside(
        lambda c: save_visits(c, first, [visit(f"/{n}", page("Page", prose(n))) for n in range(9)])
    )
    second = begin(store)
    store.alongside(
        lambda c: save_visits(c, second, [visit(f"/{n}", page("Down", "for works")) for n in range(9)])
    )
    assert {crawl.state for crawl in at_once(3, lambda _: finalize(store, second, [ROOT], 0.2))} == {"held"}
    (hold,) = crawls.holds(scavo.store)
    assert (hold.count, "same text" in hold.reason) == (9, True)
    approval.approve(scavo.store, scavo.settings, hold.id)
    assert scavo.search("works").total == 1


def test_odd_text_long_keys_and_large_numbers_are_kept(scavo, store):
    long = ROOT + "".join(random.Random(1).choices(string.ascii_letters, k=6000))
    run = begin(store, [FrontierEntry(-(2**63), long, long)])
    with store.writing() as connection:
        save_visits(
            connection,
            run,
            [Visit(long, Outcome.FAILED, f"a\0b {long}"), Visit(ROOT, Outcome.GONE, etag="\0")],
        )
        revisits.note_sitemap(connection, FrontierEntry(2**63 - 1, long, long))
        note_traps(connection, [Trap(long, long, "endless", 0)])
        counters.add(connection, run.id, CounterKind.SWEPT, {long: 1, ROOT: 2**40})
        assert counters.total(connection, run.id, CounterKind.SWEPT) == 2**40
        assert [each[:3] for each in revisits.known_sitemaps(connection)] == [(2**63 - 1, long, long)]
        assert Frontier(run.id).lease(connection, 1, by_level=True) == [FrontierEntry(-(2**63), long, long)]
    (failure,) = reports.failures(scavo.store)
    assert (failure.url, failure.reason[0:3:2]) == (long, "ab")
    assert reports.traps(scavo.store)[0].example == long


def test_urls_are_in_the_order_of_their_bytes(scavo):
    urls = [ROOT + name for name in ("b", "B", "a", "_", "a-b", "ab", "~")]
    scavo.save({url: Visit(url, Outcome.FAILED, "down") for url in urls})
    assert [failure.url for failure in reports.failures(scavo.store)] == sorted(urls)


def test_a_backup_restores_and_new_rows_follow_the_restored_ones(scavo, store, tmp_path, monkeypatch):
    scavo.index({f"/{n}": page("Page", prose(n)) for n in range(3)})
    removals.remove(scavo.store, scavo.settings, f"{ROOT}0", subtree=False)
    made = backup.back_up(scavo.store)
    removals.remove(scavo.store, scavo.settings, f"{ROOT}1", subtree=False)
    assert restore(scavo.home, made)[0] == backup.compact(scavo.store, scavo.settings) == 2
    removals.remove(scavo.store, scavo.settings, f"{ROOT}2", subtree=False)
    assert [
        removals.undo(scavo.store, scavo.settings, each.id).put_back
        for each in removals.removals(scavo.store)
    ] == [1, 1]
    assert scavo.everything() == {"/0", "/1", "/2"}
    monkeypatch.delenv("SCAVO_STORE_URL", raising=False)
    assert restore(Home(tmp_path / "embedded"), made)[0] == 2
