"""Recrawls: what stays, what goes, and what is held. Several sites share a crawl, each with a fault of its own."""

import json
import time
from types import SimpleNamespace

import pytest

from indexer.admin import crawls, removals, reports
from indexer.admin.why import why
from indexer.extract.extractor import extract
from indexer.extract.source import Source
from indexer.lifecycle.finalize import finalize
from indexer.lifecycle.runs import save_visits
from indexer.store.crawl_runs import CrawlRun
from indexer.store.database import Store
from tests.support.loopback import Reply, Site, page, prose, redirect, star, urlset
from tests.support.product import ORIGIN, Product

pytestmark = pytest.mark.slow


def everywhere(reply):
    def change(site):
        site.pages.clear()
        site.otherwise = reply
        site.pages["/robots.txt"] = ""

    return change


def with_pages(pages):
    return lambda site: site.pages.update(pages)


def each_page(make):
    return lambda site: site.pages.update({path: make(path, html) for path, html in star(20).items()})


MAINTENANCE = page("Maintenance", "We are back soon.")
FAILING = {
    "down": Site.stop,
    "503": everywhere(Reply("", 503)),
    "robots 500": with_pages({"/robots.txt": Reply("", 500)}),
}
WRECKING = {
    "maintenance": everywhere(MAINTENANCE),
    "maintenance with a menu and a clock": each_page(
        lambda path, _: page(
            "Maintenance", f"{path} is back in {len(path) * hash(path)} s. {prose(99)}", star(20)
        )
    ),
    "redirect to maintenance": lambda site: (
        everywhere(redirect("/m"))(site),
        with_pages({"/m": MAINTENANCE})(site),
    ),
    "403": everywhere(Reply("", 403)),
    "404": everywhere(Reply("", 404)),
    "robots disallows all": with_pages({"/robots.txt": "User-agent: *\nDisallow: /"}),
    "noindex": each_page(lambda _, html: Reply(html, headers={"X-Robots-Tag": "noindex"})),
    "empty shells": each_page(lambda path, _: page(path, "<script></script>")),
    "home lost its links": with_pages({"/": page("Home", f"welcome {prose(0)}")}),
}
HEALTHY = {
    "gone": with_pages(
        {"/p1": Reply("", 404), "/p2": Reply("", 410), "/p3": Reply("", 403), "/p4": Reply("", 500)}
    ),
    "edited": with_pages({"/p1": page("Fees", "tuition", ["/new"]), "/new": page("New", "fresh")}),
    "unlinked": with_pages({"/": star(19)["/"]}),
    "rewritten": each_page(lambda path, _: page(path, f"afresh {prose(path)}", star(20))),
    "moved": lambda site: (
        each_page(lambda path, html: html if path == "/" else redirect(f"/v2{path}", 301))(site),
        with_pages({f"/v2{path}": html for path, html in star(20).items()})(site),
    ),
    "home fails": with_pages({"/": Reply("", 500)}),
}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder, changes = tmp_path_factory.mktemp("keeping"), FAILING | WRECKING | HEALTHY
    scavo, sites = Product(folder / "data"), {name: Site(star(20), validates=True) for name in changes}
    for name, pages in {
        "small": star(3),
        "small wrecked": star(3),
        "small diverted": star(3),
        "mapped": star(3),
        "detour": star(3),
    }.items():
        sites[name] = Site(pages, validates=True)
    sites["mapped"].pages |= {"/sitemap.xml": urlset("/orphan"), "/orphan": page("Orphan")}
    sites["detour"].pages |= {"/p1": redirect("/behind"), "/behind": page("Behind")}
    (folder / "urls").write_text("\n".join(site.url for site in sites.values()))
    scavo.crawl(folder / "urls", spider="list", follow="site")
    for name, change in changes.items():
        sites[name].requests.clear()
        change(sites[name])
    sites["small"].pages |= {"/p1": Reply("", 404), "/p2": Reply("", 404)}
    everywhere(MAINTENANCE)(sites["small wrecked"])
    WRECKING["redirect to maintenance"](sites["small diverted"])
    sites["mapped"].pages["/sitemap.xml"] = sites["detour"].pages["/p1"] = Reply("", 500)
    report = scavo.crawl(folder / "urls", spider="list", follow="site", status=1)
    yield SimpleNamespace(
        scavo=scavo,
        sites=sites,
        report=report,
        holds={hold.site: hold for hold in crawls.holds(scavo.store)},
        paths=lambda name, q="not nowordatall": scavo.found(q, mode="boolean", fold=0, site=sites[name].host),
    )
    for site in sites.values():
        site.stop()


@pytest.mark.parametrize("name", [*FAILING, *WRECKING])
def test_a_broken_site_keeps_all_its_pages_and_their_text(world, name):
    assert len(world.paths(name, " or ".join(["welcome", *(f"word{n}" for n in range(20))]))) == 20
    site = world.sites[name]
    assert (site.host in world.holds) == (name in WRECKING)
    if name in WRECKING:
        assert f"held for {site.host}" in world.report
    else:
        assert len(reports.failures(world.scavo.store, site.url)) == 20
        assert reports.broken_links(world.scavo.store, site.url) == []


def test_no_healthy_site_is_held(world):
    assert not {world.sites[name].host for name in [*HEALTHY, "small", "mapped"]} & world.holds.keys()
    assert len(world.paths("rewritten", "afresh")) == 20
    assert world.paths("moved") == {"/"} | {f"/v2/p{n}" for n in range(1, 20)}


def test_retries_put_no_warning_into_the_report(world):
    assert "Warning" not in world.report


def test_denied_access_is_named(world):
    assert "HTTP 403 Forbidden (20)" in world.holds[world.sites["403"].host].reason


def test_single_pages_go_on_404_410_and_403_and_stay_on_500(world):
    assert world.paths("gone") == star(20).keys() - {"/p1", "/p2", "/p3"}
    assert (
        "last good copy"
        in why(world.scavo.store, world.scavo.searcher, world.sites["gone"].url + "p4").verdict
    )


def test_a_small_site_may_lose_pages_but_not_all(world):
    assert world.paths("small") == {"/"}
    for name in ("small wrecked", "small diverted"):
        assert world.paths(name, "welcome or word1 or word2") == star(3).keys()


def test_a_change_behind_an_unchanged_page_is_found(world):
    site = world.sites["edited"]
    assert world.paths("edited", "tuition") == {"/p1"}
    assert world.paths("edited", "word1") == set()
    assert world.paths("edited") == {*star(20), "/new"}
    assert {asked.path for asked in site.requests if asked.status == 200} == {"/p1", "/new"}
    assert [event.kind for event in crawls.history(world.scavo.store, site.url + "p1")] == ["changed", "new"]


def test_an_unreached_page_goes_unless_the_way_to_it_failed(world):
    assert world.paths("unlinked") == star(19).keys()
    assert world.paths("home fails") == star(20).keys()
    assert "/orphan" in world.paths("mapped")
    assert "/behind" in world.paths("detour")


def test_a_hold_can_be_dropped_or_approved_and_undone(scavo, serve):
    site = serve(star(20))
    scavo.crawl(site.url)
    site.pages = star(5)
    assert "15 of 20 pages" in scavo.crawl(site.url, status=1)
    assert "hold 1" in str(why(scavo.store, scavo.searcher, site.url + "p9").sections)
    scavo.scavo("drop", 1)
    assert (len(scavo.everything()), crawls.holds(scavo.store)) == (20, [])
    scavo.crawl(site.url, status=1)
    (hold,) = json.loads(scavo.scavo("holds", "--json").stdout)
    assert "no hold 1" in scavo.scavo("approve", 1, status=2).stderr
    scavo.scavo("approve", hold["id"])
    assert scavo.everything() == star(5).keys()
    assert f"gone      {site.url}p9" in scavo.scavo("changes").stdout
    undone = scavo.scavo("undo", removals.removals(scavo.store)[0].id)
    assert "put back: 16" in undone.stdout  # with the home page, which had lost its links
    assert scavo.found("word9") == {"/p9"}


def test_a_failed_crawl_says_so_and_a_later_good_one_clears_a_hold(scavo, serve):
    site = serve(star(20), validates=True)
    scavo.crawl(site.url)
    everywhere(Reply("", 503))(site)
    assert "The crawl failed" in scavo.crawl(site.url, status=1)
    everywhere(MAINTENANCE)(site)
    scavo.crawl(site.url, status=1)
    site.pages, site.otherwise = star(20), Reply("", 404)
    index = {
        file.name: file.stat().st_mtime_ns for file in scavo.home.index_path.iterdir() if file.stat().st_size
    }
    assert "20 unchanged" in scavo.crawl(site.url)
    assert (
        index.items()
        <= {file.name: file.stat().st_mtime_ns for file in scavo.home.index_path.iterdir()}.items()
    )
    assert (crawls.holds(scavo.store), reports.failures(scavo.store)) == ([], [])
    assert [crawl.state for crawl in crawls.crawls(scavo.store)] == ["done", "dropped", "failed", "done"]


def test_partial_crawls_remove_nothing_and_a_listed_page_needs_no_link(scavo, serve):
    site = serve(star(6) | {"/alone/": page("Alone", "", ["x"]), "/alone/x": page("X")})
    scavo.crawl(site.url)
    scavo.crawl(site.url + "alone/")
    site.pages["/"] = star(5)["/"]
    for arguments in ({"max_pages": 50}, {"strategy": "walk"}, {"topic": "welcome"}, {"exclude": "p4"}):
        scavo.crawl(site.url, **arguments)
        assert len(scavo.everything()) == 8, arguments
    scavo.crawl(site.url)
    assert scavo.everything() == site.pages.keys() - {"/p5"}


def test_removing_a_site_leaves_the_site_that_it_redirects_to(scavo, serve):
    b = serve(star(3) | star(3, "/old/"))
    b.pages["/p1"] = page("Page 1", "word1", ["/old/"])
    a = serve({"/": redirect(b.url)})
    for site in (a, b):
        scavo.crawl(site.url)
    scavo.scavo("remove", "--subtree", a.url)
    assert [hit.url for hit in scavo.search("welcome").hits] == [b.url]

    scavo.scavo("exclude", b.url + "old")
    b.requests.clear()
    scavo.crawl(b.url)
    assert "is excluded" in scavo.crawl(b.url + "old/", status=1)
    assert sorted(b.paths) == ["/", "/p1", "/p2"]
    assert "is excluded" in why(scavo.store, scavo.searcher, b.url + "old/p1").verdict
    assert removals.undo(scavo.store, scavo.settings, removals.removals(scavo.store)[0].id).put_back == 3
    assert (removals.exclusions(scavo.store), scavo.found("word1", under=b.url + "old")) == ([], {"/old/p1"})


def test_old_records_are_forgotten(scavo, monkeypatch):
    def walk(visits):
        with Store(scavo.home) as store:
            with store.writing() as connection:
                run = CrawlRun.begin(connection, "folder", ORIGIN + "/")
                save_visits(connection, run, visits)
            finalize(store, run, [], hold_share=0.3)

    walk([extract(Source(f"{ORIGIN}/{name}", page(name).encode(), "text/html")) for name in "ab"])
    removals.remove(scavo.store, scavo.settings, ORIGIN + "/a", subtree=False)
    later = time.time() + 3 * 365 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    walk([extract(Source(f"{ORIGIN}/c", page("c").encode(), "text/html"))])
    assert [crawl.id for crawl in crawls.crawls(scavo.store)] == [2]
    assert removals.removals(scavo.store) == crawls.history(scavo.store, ORIGIN + "/a") == []
