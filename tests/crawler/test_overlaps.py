"""Crawls that meet something else: an exclusion, a deletion, a wider crawl, a refresh or a folder run."""

import threading
import time
import uuid
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from indexer.admin import crawls, removals
from indexer.jobs import queue, schedules
from indexer.jobs.dispatcher import Dispatcher
from indexer.lifecycle.runs import queue_for_refresh
from indexer.model.visit import NOWHERE, FrontierEntry
from indexer.store import jobs
from indexer.urls.identity import page_id
from tests.crawler.world import World
from tests.support.loopback import Reply, page, prose, star, urlset
from tests.support.product import wait_for

pytestmark = pytest.mark.slow


class Barrier:
    """Holds a page back until the test has done something."""

    def __init__(self, site, path):
        self.reached, self.lifted = threading.Event(), threading.Event()
        self._reply = site.pages[path]
        site.pages[path] = self._answer

    def _answer(self, asked):
        if not self.reached.is_set():
            self.reached.set()
            self.lifted.wait(60)
        return self._reply


@contextmanager
def waiting_at(barriers, scavo, command):
    """Yields a crawl that has come to the barriers, and then lets it run to its end."""
    with scavo.start(*command) as process:
        try:
            assert all(barrier.reached.wait(60) for barrier in barriers)
            yield process
        finally:
            for barrier in barriers:
                barrier.lifted.set()
            assert "Traceback" not in (report := process.communicate(timeout=100)[1]), report


def test_a_folders_crawl_removes_only_what_it_alone_had_found(scavo, serve):
    news = star(3, "/news/")
    archive = {"/news/linked": page("Linked", prose(11)), "/news/listed": page("Listed", prose(12))}
    home = {"/": page("Top", prose(13), ["/news/", "/news/linked"])}
    site = serve(home | news | archive | {"/sitemap.xml": urlset("/news/listed")})
    scavo.crawl(site.url)
    site.pages |= star(4, "/news/") | {"/sitemap.xml": Reply("", 404)}
    scavo.crawl(site.url + "news/")
    assert "/news/p3" in scavo.everything()
    site.pages |= news
    scavo.crawl(site.url + "news/")
    assert scavo.everything() == {*home, *news, *archive}


STAFF = star(8, "/hr/")
TEAM = dict.fromkeys(["/team/", "/team/index.html"], page("Team", prose(20)))
OPEN = {"/": page("Top", prose(21), ["/about", "/more", "/hr/"]), "/about": page("About", prose(22))}
OPEN["/more"] = page("More", prose(23), [*STAFF, *TEAM])


@pytest.fixture(scope="module", params=["running", "paused"])
def meddled(request, tmp_path_factory):
    """A crawl during which the operator takes pages out, then a refresh, and then the next crawl."""
    with World(tmp_path_factory.mktemp("meddled")) as world:
        scavo, sites = world.scavo, world.sites
        for name in ("excluded", "pattern", "settings", "removed branch", "removed site", "removed page"):
            world.add(name, OPEN | STAFF | TEAM | {"/hr/": page("HR", prose(24))})
        sites["removed page"].pages["/about"] = page("About", prose(22), ["/team/"])

        def meddle():
            store, settings = scavo.store, scavo.settings
            removals.exclude(store, settings, sites["excluded"].url + "hr/")
            removals.exclude(store, settings, sites["pattern"].url + "h*")
            removals.remove(store, settings, sites["removed branch"].url + "hr/", subtree=True)
            removals.remove(store, settings, sites["removed site"].url, subtree=True)
            removals.remove(store, settings, sites["removed page"].url + "team/", subtree=False)
            scavo.configure(f'[[site]]\nurl = "{sites["settings"].url}"\ncrawl.exclude = ["/hr/"]')
            scavo.scavo("status")

        def is_half_done():
            paths = {name: scavo.everything(site=site.host) for name, site in sites.items()}
            return "/team/" in paths["removed page"] and all("/hr/" in each for each in paths.values())

        barriers = [Barrier(site, "/more") for site in sites.values()]
        with waiting_at(barriers, scavo, world.command()) as process:
            wait_for(lambda: scavo.home.index_path.exists() and is_half_done())
            if request.param == "running":
                meddle()
            else:
                process.terminate()
        if request.param == "paused":
            assert crawls.crawls(scavo.store)[0].state == "interrupted"
            meddle()
            world.crawl()
        after = world.found()
        scavo.crawl(None, spider="refresh", force=1)
        yield SimpleNamespace(until_next_crawl=[after, world.found()], next=world.crawl())


@pytest.mark.parametrize("name", ["excluded", "pattern", "settings"])
def test_a_branch_that_is_excluded_during_a_crawl_stays_out(meddled, name):
    for found in [*meddled.until_next_crawl, meddled.next]:
        assert found.paths[name] - TEAM.keys() == OPEN.keys()
        assert not found.held


def test_what_is_removed_during_a_crawl_stays_out_until_the_next_is_ordered(meddled):
    for found in meddled.until_next_crawl:
        assert found.paths["removed branch"] - TEAM.keys() == OPEN.keys()
        assert found.paths["removed site"] == set()
    assert meddled.next.paths["removed site"] >= {*OPEN, *STAFF}


def test_a_removed_page_is_not_found_later_under_its_other_spelling(meddled):
    for found in meddled.until_next_crawl:
        assert found.paths["removed page"] == {*OPEN, *STAFF}


def test_removing_a_site_ends_its_running_crawl(scavo, serve):
    site = serve(OPEN | STAFF)
    with waiting_at([Barrier(site, "/more")], scavo, scavo.crawl_command(site.url)):
        wait_for(lambda: scavo.home.index_path.exists() and scavo.everything())
        removals.remove(scavo.store, scavo.settings, site.url, subtree=True)
    assert scavo.everything(private=True) == set()
    assert crawls.crawls(scavo.store)[0].state == "abandoned"


def test_no_schedule_brings_back_what_was_removed(scavo, serve, tmp_path):
    removed, pruned = serve(star(3)), serve(OPEN | STAFF | TEAM)
    (tmp_path / "urls").write_text(f"{removed.url}\n{pruned.url}")
    scavo.crawl(tmp_path / "urls", spider="list", follow="site")
    for site in (removed, pruned):
        due = replace(schedules.set_schedule(scavo.store, site.url, "day"), next_at=time.time())
        with scavo.store.writing() as connection:
            jobs.save_schedule(connection, due)
    removals.remove(scavo.store, scavo.settings, removed.url, subtree=True)
    removals.remove(scavo.store, scavo.settings, pruned.url + "hr/", subtree=True)
    removals.remove(scavo.store, scavo.settings, pruned.url + "team/", subtree=False)
    pruned.pages["/about"] = page("About", f"edited {prose(22)}")
    dispatcher = Dispatcher(scavo.home)
    wait_for(lambda: dispatcher.step() or not dispatcher.is_busy)
    assert [job.arguments["start"] for job in queue.recent_jobs(scavo.store)] == [pruned.url]
    assert (scavo.everything(private=True), scavo.found("edited")) == (OPEN.keys(), {"/about"})


def maintenance(asked):
    return page("Maintenance", f"We are back soon. Request {uuid.uuid4()} at {time.time()}", star(20))


BREAKDOWNS = {
    "404": lambda html: Reply("", 404),
    "noindex": lambda html: Reply(html, headers={"X-Robots-Tag": "noindex"}),
    "maintenance with a request id": lambda html: maintenance,
}
WORDS = " or ".join(["welcome", *(f"word{n}" for n in range(20))])


@pytest.fixture(scope="module")
def broken(tmp_path_factory):
    """What is left of sites whose pages all broke, but for the home page, after each kind of crawl."""
    with World(tmp_path_factory.mktemp("broken")) as world:
        scavo, left = world.scavo, {}
        sites = {name: world.add(name, star(20)) for name in BREAKDOWNS}
        world.crawl()
        for name, site in sites.items():
            site.pages |= {path: BREAKDOWNS[name](html) for path, html in star(20).items() if path != "/"}

        def note(step):
            left[step] = {
                name: scavo.found(WORDS, mode="boolean", fold=0, site=site.host)
                for name, site in sites.items()
            }

        for budget in ({"max_per_host": 3}, {"max_pages": 9}):
            world.crawl(**budget)
        note("page budgets")
        with waiting_at([Barrier(site, "/p19") for site in sites.values()], scavo, world.command()):
            scavo.crawl(None, spider="refresh", force=1, status=1)
            note("a refresh during a crawl")
        note("the crawl around it")
        yield SimpleNamespace(left=left, held=world.found().held)


@pytest.mark.parametrize("step", ["page budgets", "a refresh during a crawl", "the crawl around it"])
@pytest.mark.parametrize("name", BREAKDOWNS)
def test_no_loss_gets_past_the_hold(broken, name, step):
    assert broken.left[step][name] == star(20).keys()
    assert name in broken.held


def test_the_one_page_that_is_due_does_not_become_the_maintenance_page(scavo, serve):
    site = serve(star(8))
    scavo.crawl(site.url)
    with scavo.store.writing() as connection:
        queue_for_refresh(connection, [FrontierEntry(page_id(site.url + "p1"), site.url + "p1", NOWHERE)])
    site.pages, site.otherwise = {}, lambda asked: page("Maintenance", "We are back soon.")
    assert "is held" in scavo.crawl(None, spider="refresh", status=1)
    assert (scavo.found("word1"), scavo.found("maintenance")) == ({"/p1"}, set())


def test_a_deleted_file_goes_whatever_a_crawl_got_at_its_url(scavo, serve, tmp_path):
    replies = {
        "/served.txt": Reply("As the server has it", headers={"Content-Type": "text/plain"}),
        "/failing.txt": Reply("", 500),
        "/closed.txt": Reply("", 401),
    }
    site = serve(replies | {"/": page("Top", prose(30), replies)})
    (share := tmp_path / "share").mkdir()
    for path in [*replies, "/kept.txt"]:
        (share / path[1:]).write_text(prose(path))
    scavo.index_folder(share, url=site.url)
    scavo.crawl(site.url)
    for path in replies:
        (share / path[1:]).unlink()
    scavo.index_folder(share, url=site.url)
    assert scavo.everything(private=True) == {"/", "/kept.txt"}
