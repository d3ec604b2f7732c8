"""The worker, with real crawls."""

import time

import pytest

from indexer.admin import crawls
from indexer.jobs import queue
from indexer.jobs.dispatcher import Dispatcher
from indexer.jobs.wakeup import has_worker
from indexer.store import jobs
from indexer.store.database import Store
from tests.support.commands import run
from tests.support.jobs import CHAIN, goes_on, reaches, slow_site, worker  # noqa: F401
from tests.support.loopback import page
from tests.support.product import ORIGIN, free_port, scrapyd, wait_for

pytestmark = pytest.mark.slow


def test_a_crawl_is_paused_and_resumed(scavo, slow_site):  # noqa: F811
    assert "waits for" in run(scavo, "jobs", "add", slow_site.url)
    with worker(scavo):
        goes_on(slow_site)
        run(scavo, "jobs", "pause", 1)
        reaches(scavo, "paused")
        assert "level 2: 1 of 1" in run(scavo, "jobs", "show", 1)
        assert "it is paused" in run(scavo, "jobs", "pause", 1, status=2)
        slow_site.hurry.set()
        run(scavo, "jobs", "resume", 1)
        reaches(scavo, "done")
    assert len(scavo.everything()) == CHAIN
    assert slow_site.paths.count("/1") == 1


def test_a_crawl_outlives_a_stopped_worker_and_a_killed_one(scavo, slow_site):  # noqa: F811
    run(scavo, "jobs", "add", slow_site.url)
    with worker(scavo):
        goes_on(slow_site)
    assert queue.find_job(scavo.store, 1).state == "queued"
    with worker(scavo) as doomed:
        goes_on(slow_site)
        doomed.kill()
    with worker(scavo):
        wait_for(lambda: has_worker(scavo.store))
        slow_site.hurry.set()
        reaches(scavo, "done")
    assert len(scavo.everything()) == CHAIN
    assert slow_site.paths.count("/1") == 1
    assert len(crawls.crawls(scavo.store)) == 1


def test_jobs_that_were_running_when_the_machine_went_down_run_again_but_for_a_restore(scavo, serve):
    queue.enqueue(scavo.store, "site", {"start": serve({"/": page("Home", "welcome")}).url})
    queue.enqueue(scavo.store, "restore", {"file": "old.zip"})
    with Store(scavo.home) as store, store.writing() as connection:
        for job in jobs.latest(connection):
            jobs.move(connection, job, jobs.JobState.RUNNING, started_at=time.time())
    run(scavo, "worker", "--until-idle")
    assert scavo.everything() == {"/"}
    assert "worker stopped before this restore" in run(scavo, "jobs", "show", 2)


def test_a_scrapyd_runs_the_crawls_when_one_is_set(scavo, slow_site, tmp_path):  # noqa: F811
    port = free_port()
    scavo.configure(f'[web.jobs]\nscrapyd = "http://127.0.0.1:{port}"')
    run(scavo, "jobs", "add", slow_site.url)
    run(scavo, "worker", "--until-idle")
    assert "Cannot use the scrapyd" in run(scavo, "jobs", "show", 1)

    with scrapyd(tmp_path, scavo.environment | {"SCAVO_HOME": str(tmp_path / "unused")}) as address:
        scavo.configure(f'[web.jobs]\nscrapyd = ["http://127.0.0.1:{port}", "{address}"]')
        run(scavo, "jobs", "resume", 1)
        with worker(scavo):
            goes_on(slow_site)
            run(scavo, "jobs", "pause", 1)
            reaches(scavo, "paused")
            slow_site.hurry.set()
            run(scavo, "jobs", "resume", 1)
            reaches(scavo, "done")
    assert "Took up crawl 1" in run(scavo, "jobs", "show", 1)
    assert len(scavo.everything()) == CHAIN
    assert list(tmp_path.glob("logs/scavo/site/*.log"))


def test_a_job_on_a_scrapyd_that_has_gone_says_so_and_can_be_cancelled(scavo):
    queue.enqueue(scavo.store, "site", {"start": ORIGIN})
    with Store(scavo.home) as store, store.writing() as connection:
        gone = f"http://127.0.0.1:{free_port()}"
        jobs.move(
            connection, jobs.get(connection, 1), jobs.JobState.RUNNING, started_at=time.time(), runner=gone
        )
    Dispatcher(scavo.home).step()
    assert "Cannot use the scrapyd" in run(scavo, "jobs", "show", 1)
    run(scavo, "jobs", "cancel", 1)
    Dispatcher(scavo.home).step()
    assert queue.find_job(scavo.store, 1).state == "cancelled"
