"""A crawl has one state: on the dashboard, among the sites and jobs, on its own pages and in the terminal."""

import os
import signal
import time

import pytest

from indexer.admin import crawls
from indexer.jobs import queue
from indexer.model.visit import Outcome
from indexer.store import jobs
from indexer.store.crawl_runs import CrawlRun
from tests.support.commands import run
from tests.support.crawls import begin, crawl, pages_of
from tests.support.jobs import CHAIN, goes_on, reaches, slow_site, worker  # noqa: F401
from tests.support.loopback import page, star
from tests.support.pages import text_of
from tests.support.product import ORIGIN, wait_for


def states(scavo, admin, site=None):
    """What every page and command calls the last crawl and its job. `site` is for a crawl that covers one."""
    last, job = crawls.crawls(scavo.store)[0], queue.recent_jobs(scavo.store)[0]
    pages = [admin.see(path) for path in ("/", "/crawls", f"/crawls/{last.id}", "/jobs", f"/jobs/{job.id}")]
    words = {shown.cssselect(".state")[0].text for shown in pages}
    if site:
        words |= {text_of(admin.see("/sites"), ".minor .state")}
        words |= {text_of(admin.see("/site", url=site), ".story .state")}
    listed, shown = run(scavo, "crawls").split(), run(scavo, "jobs", "show", job.id).splitlines()[0]
    return words | {listed[3], run(scavo, "jobs").split()[1], shown.split()[-1]}


def buttons(admin, job):
    return text_of(admin.see(f"/jobs/{job}"), ".heading button")


@pytest.mark.slow
@pytest.mark.parametrize(("decision", "state"), [("Approve", "done"), ("Keep the pages", "dropped")])
def test_a_held_crawl_is_held_until_it_is_decided(scavo, serve, admin, decision, state):
    site = serve(star(20))
    scavo.crawl(site.url)
    site.pages = {"/": site.pages["/"]}
    admin.press("/sites", "Recrawl now")
    run(scavo, "worker", "--until-idle")
    assert (states(scavo, admin, site.url), buttons(admin, 1)) == ({"held"}, "")
    admin.press("/holds/1", decision)
    assert (states(scavo, admin, site.url), buttons(admin, 1)) == ({state}, "")


@pytest.mark.slow
def test_a_crawl_runs_is_paused_queued_and_cancelled(scavo, slow_site, admin):  # noqa: F811
    admin.press("/sites", "Crawl", url=slow_site.url)
    with worker(scavo):
        goes_on(slow_site)
        assert states(scavo, admin, slow_site.url) == {"running"}
        admin.press("/jobs/1", "Pause")
        reaches(scavo, "paused")
    assert states(scavo, admin, slow_site.url) == {"paused"}
    admin.press("/jobs/1", "Resume")
    assert states(scavo, admin, slow_site.url) == {"queued"}
    admin.press("/jobs/1", "Cancel")
    assert states(scavo, admin, slow_site.url) == {"cancelling"}
    run(scavo, "worker", "--until-idle")
    assert states(scavo, admin, slow_site.url) == {"cancelled"}


@pytest.mark.slow
def test_a_killed_crawl_is_interrupted_and_its_figures_are_whole_once_it_is_resumed(scavo, slow_site, admin):  # noqa: F811
    admin.press("/sites", "Crawl", url=slow_site.url)
    with worker(scavo):
        wait_for(lambda: (found := crawls.crawls(scavo.store)) and found[0].new)
        os.kill(int(queue.find_job(scavo.store, 1).runner), signal.SIGKILL)
        reaches(scavo, "failed")
        assert (states(scavo, admin, slow_site.url), buttons(admin, 1)) == ({"interrupted"}, "Resume")
        slow_site.hurry.set()
        admin.press("/jobs/1", "Resume")
        reaches(scavo, "done")
    assert states(scavo, admin, slow_site.url) == {"done"}
    shown = text_of(admin.see("/jobs/1"))
    for figure in (f"{CHAIN} fetched", f"Fetched {CHAIN} pages, ", f"{CHAIN} new"):
        assert figure in shown
    assert "not found" not in shown  # of /sitemap.xml, which was only a guess
    assert any(asked.path == "/sitemap.xml" for asked in slow_site.requests)


@pytest.mark.slow
def test_an_exploration_that_finds_nothing_has_failed(scavo, serve, admin):
    admin.press("/sites", "Explore first", url=serve().url)
    run(scavo, "worker", "--until-idle")
    assert (states(scavo, admin), buttons(admin, 1)) == ({"failed"}, "Try again")


@pytest.mark.slow
def test_deleting_a_site_cancels_its_crawl(scavo, slow_site, admin):  # noqa: F811
    scavo.index({slow_site.url: page("Home", "before")})
    admin.press("/sites", "Crawl", url=slow_site.url)
    with worker(scavo):
        goes_on(slow_site)
        admin.press("/sites", "Delete this site")
        reaches(scavo, "cancelled")
    assert states(scavo, admin) == {"cancelled"}


def test_a_crawl_that_was_killed_on_another_machine_is_interrupted_once_its_job_has_ended(scavo, admin):
    job = queue.find_job(scavo.store, queue.enqueue(scavo.store, "site", {"start": f"{ORIGIN}/"}))
    begun = begin(scavo)
    with scavo.store.writing() as connection:
        CrawlRun(begun.id).note(connection, job=job.tag, owner="1@elsewhere", active_at=time.time() - 5)
        jobs.move(connection, job, jobs.JobState.FAILED, started_at=time.time() - 10)
    assert states(scavo, admin, f"{ORIGIN}/") == {"interrupted"}


def test_one_page_that_fails_leaves_its_site_healthy(scavo, admin):
    crawl(scavo, pages_of("/", "/a", "/b"))
    crawl(scavo, {"/a": Outcome.FAILED}, f"{ORIGIN}/a", depth=0, force=True)
    assert [each.state for each in crawls.crawls(scavo.store)] == ["failed", "done"]
    assert text_of(admin.see("/sites"), ".state") == "done"
    health = admin.see("/site", url=ORIGIN)
    assert text_of(health, ".story .state") == "done"
    assert "1 could not be read" in text_of(health, ".figures")
    assert text_of(health, "#failures td") == "example.org/a it is failed"
