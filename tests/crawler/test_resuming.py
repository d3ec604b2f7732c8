"""Crawls that are stopped, shared, or out of disk."""

import resource
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from itertools import pairwise

import pytest

from indexer.admin import approval, crawls
from indexer.model.visit import FrontierEntry, Outcome
from indexer.store.database import Store
from indexer.store.frontier import Frontier
from tests.crawler.servers import Crowd, frontier_of, held_back
from tests.crawler.test_kills import count, maze
from tests.support.loopback import star
from tests.support.product import wait_for

pytestmark = pytest.mark.slow


def stop_midway(scavo, site):
    """Starts a crawl of the site's 120 pages, and stops it while the server holds back the eleventh."""
    signalled = threading.Event()
    site.pages = held_back(star(120), lambda: len(site.paths) <= 10 or signalled.wait(60))
    site.requests.clear()
    with scavo.start(*scavo.crawl_command(site.url)) as process:
        wait_for(lambda: len(site.paths) > 10)
        process.send_signal(signal.SIGTERM)
        signalled.set()
        assert "The same command resumes it" in process.communicate()[1]
    assert (process.returncode, crawls.crawls(scavo.store)[0].state) == (1, "interrupted")


def test_a_stopped_crawl_resumes(scavo, serve):
    stop_midway(scavo, site := serve())
    assert "Took up crawl 1" in scavo.crawl(site.url)
    assert sorted(site.paths) == sorted(site.pages)
    assert [crawl.state for crawl in crawls.crawls(scavo.store)] == ["done"]
    assert count(scavo, "page") == 119


def test_a_crawl_that_stopped_long_ago_begins_again(scavo, serve):
    site = serve(star(120))
    scavo.crawl(site.url)
    stop_midway(scavo, site)
    with closing(sqlite3.connect(scavo.home.store_file)) as store, store:
        store.execute("UPDATE crawls SET active_at = active_at - 2 * 86400")
    stop_midway(scavo, site)
    assert "/" in site.paths
    approval.abandon(scavo.store, scavo.settings, 3)
    assert [crawl.state for crawl in crawls.crawls(scavo.store)] == ["abandoned", "abandoned", "done"]
    assert count(scavo, "page") == 119


def crawl_together(scavo, site):
    """Runs two crawlers. The site answers once both hold leases."""
    both_lease = threading.Event()
    site.pages = held_back(site.pages, lambda: both_lease.wait(60))
    processes = [scavo.start(*scavo.crawl_command(site.url)) for _ in range(2)]
    wait_for(lambda: site.paths)
    wait_for(lambda: len({row.owner for row in frontier_of(scavo) if row.state == "leased"}) == 2)
    both_lease.set()
    reports = [process.communicate(timeout=100)[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0], reports
    assert sorted(site.paths) == sorted(site.pages.keys() - {"/robots.txt"})
    assert not any(", 0 of them" in report for report in reports)
    assert len(crawls.crawls(scavo.store)) == 1


def test_crawlers_share_a_hosts_slots(scavo, serve):
    crowd = Crowd(0.1, gathering=4)
    crawl_together(scavo, serve(crowd.serving(star(60))))
    assert crowd.most == 4


def test_crawlers_share_a_hosts_crawl_delay(scavo, serve):
    site = serve(star(24) | {"/robots.txt": "User-agent: *\nCrawl-delay: 0.15"})
    crawl_together(scavo, site)
    asked = sorted(each.at for each in site.requests if each.path.startswith("/p"))
    assert min(later - earlier for earlier, later in pairwise(asked)) > 0.14


def test_a_full_disk_is_named_and_loses_nothing(scavo, serve):
    site = serve(maze(30))
    scavo.crawl(site.url)
    site.pages = maze(600)

    def with_little_room(limit, *command):
        run = subprocess.run(
            [sys.executable, "-m", *command],
            env=scavo.environment,
            capture_output=True,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        )
        assert (run.returncode, "Traceback" in run.stderr) == (1, False), run.stderr
        return run.stderr

    assert "Error: Cannot use the store" in with_little_room(600_000, *scavo.crawl_command(site.url))
    assert count(scavo, "common") >= 30
    scavo.crawl(site.url)
    assert "Error: Cannot" in with_little_room(100_000, "indexer", "rebuild")
    assert count(scavo, "common") == 600


def test_a_lease_costs_the_same_in_a_long_crawl(scavo):
    def steps(connection, size):
        """SQLite's instructions for one round of a crawler, in hundreds."""
        frontier, counted = Frontier(size), []
        frontier.add(connection, (FrontierEntry(n, f"http://h/{n}", "http://h/") for n in range(size)))
        frontier.complete(connection, ((n, Outcome.KEPT) for n in range(size // 2)))
        connection.connection.set_progress_handler(lambda: counted.append(1), 100)
        entries = frontier.lease(connection, 100, by_level=True)
        frontier.renew(connection)
        frontier.complete(connection, [(entry.id, Outcome.KEPT) for entry in entries])
        frontier.add(connection, entries)
        assert frontier.counts(connection) == {
            "kept": size // 2 + 100,
            "queued": size // 2 - 100,
            "leased": 0,
        }
        return len(counted)

    with Store(scavo.home) as store, store.writing() as connection:
        assert steps(connection, 40_000) < 1.2 * steps(connection, 400)
