"""Crawls that are killed, stopped, shared, or out of disk."""

import random
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

from indexer.admin import approval, crawls
from indexer.model.visit import FrontierEntry, Outcome
from indexer.store.database import Store
from indexer.store.frontier import Frontier
from tests.crawler.test_manners import Crowd
from tests.support.loopback import page, prose, star
from tests.support.product import wait_for


def maze(count, edition=""):
    links = lambda n: [f"/{m}" for m in (2 * n + 1, 2 * n + 2, n // 3) if 0 < m < count]  # noqa: E731
    return {
        f"/{n or ''}": page(f"Page {n}", f"common {edition} {prose(n, 200)}", links(n)) for n in range(count)
    }


def count(scavo, q):
    return scavo.search(q, fold=0).total


def test_kills_at_random_moments_lose_nothing(scavo, serve):
    site, dice = serve(maze(300), validates=True), random.Random(4)
    scavo.crawl(site.url)
    site.pages = maze(900, "second")
    for command in [scavo.crawl_command(site.url)] * 4 + [("indexer", "rebuild")] * 2:
        asked = len(site.requests) + dice.randrange(250)
        with scavo.start(*command) as process:
            if "rebuild" in command:
                time.sleep(dice.uniform(0.3, 0.8))
            else:
                wait_for(lambda: len(site.requests) > asked or process.poll() is not None)  # noqa: B023
            process.kill()
        assert count(scavo, "common") >= 300
    scavo.crawl(site.url)
    assert count(scavo, "common") == count(scavo, "second") == 900


def test_a_stopped_crawl_resumes_unless_that_was_long_ago(scavo, serve):
    site = serve(Crowd(0.02).serving(star(120)))

    def stopped():
        site.requests.clear()
        with scavo.start(*scavo.crawl_command(site.url)) as process:
            wait_for(lambda: len(site.paths) > 10)
            process.send_signal(signal.SIGTERM)
            assert "The same command resumes it" in process.communicate()[1]
        assert (process.returncode, crawls.crawls(scavo.store)[0].state) == (1, "interrupted")

    stopped()
    assert "Took up crawl 1" in scavo.crawl(site.url)
    assert sorted(site.paths) == sorted(site.pages)

    stopped()
    with closing(sqlite3.connect(scavo.home.store_file)) as store, store:
        store.execute("UPDATE crawls SET active_at = active_at - 2 * 86400")
    stopped()
    assert "/" in site.paths
    approval.abandon(scavo.store, scavo.settings, 3)
    assert [crawl.state for crawl in crawls.crawls(scavo.store)] == ["abandoned", "abandoned", "done"]
    assert count(scavo, "page") == 119


def together(scavo, site):
    processes = [scavo.start(*scavo.crawl_command(site.url)) for _ in range(2)]
    reports = [process.communicate(timeout=100)[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0], reports
    assert sorted(site.paths) == sorted(site.pages.keys() - {"/robots.txt"})
    assert not any("Fetched 0 " in report for report in reports)


def test_crawlers_share_a_job_and_its_limits(scavo, serve):
    crowd = Crowd(0.1)
    together(scavo, serve(crowd.serving(star(120))))
    assert crowd.most == 4
    paced = serve(star(36) | {"/robots.txt": "User-agent: *\nCrawl-delay: 0.15"})
    together(scavo, paced)
    asked = sorted(each.at for each in paced.requests if each.path.startswith("/p"))
    assert asked[-1] - asked[0] > 0.15 * (len(asked) - 2)
    assert len(crawls.crawls(scavo.store)) == 2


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
        leads = frontier.lease(connection, 100, by_level=True)
        frontier.renew(connection)
        frontier.complete(connection, [(lead.id, Outcome.KEPT) for lead in leads])
        frontier.add(connection, leads)
        assert frontier.counts(connection) == {
            "kept": size // 2 + 100,
            "queued": size // 2 - 100,
            "leased": 0,
        }
        return len(counted)

    with Store(scavo.home) as store, store.writing() as connection:
        assert steps(connection, 40_000) < 1.2 * steps(connection, 400)
