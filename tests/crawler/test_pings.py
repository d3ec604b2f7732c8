"""Pinged pages are fetched by a running server, under the crawler's rules."""

import json
from itertools import pairwise
from threading import Event
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from indexer.admin import crawls, removals, tokens
from indexer.admin.why import why
from indexer.indexing.writers import open_writer
from indexer.store import pings
from tests.support.images import picture, pictured, thumbnail_paths
from tests.support.loopback import Reply, Site, page, prose, redirect, star
from tests.support.product import Product, wait_for

pytestmark = pytest.mark.slow
KEY = "0123456789abcdef"


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """A server that has crawled the folder /docs/ of a site, and a stranger's site that nothing may ask."""
    scavo = Product(tmp_path_factory.mktemp("pings") / "data")
    site, stranger = Site(star(30, "/docs/")), Site()
    site.pages["/robots.txt"] = Reply(
        "User-agent: *\nDisallow: /docs/secret", headers={"Content-Type": "text/plain"}
    )
    scavo.configure(f'[[site]]\nurl = "{site.url}"\ncrawl.include = ["/docs/p", "/docs/s", "/docs/$"]')
    scavo.crawl(f"{site.url}docs/")
    token = tokens.add_token(scavo.home, "cms", "write")
    with scavo.serving("--processes=1") as address:
        yield SimpleNamespace(scavo=scavo, site=site, stranger=stranger, token=token, address=address)
    site.stop()
    stranger.stop()


def post(url, body, method="POST", **headers):
    try:
        with urlopen(Request(url, json.dumps(body).encode(), headers, method=method)) as answer:
            return answer.status
    except HTTPError as error:
        with error:
            return error.code


def wait_until_fetched(scavo):
    def is_done():
        with scavo.store.reading() as connection:
            return not pings.has_work_now(connection)

    wait_for(is_done)


def refresh(world, *paths, site=None):
    """Pings the pages, and returns the paths that the site was then asked for."""
    site = site or world.site
    site.requests.clear()
    urls = [site.origin + path for path in paths]
    assert post(f"{world.address}api/refresh", {"urls": urls}, Authorization=f"Bearer {world.token}") == 202
    wait_until_fetched(world.scavo)
    return site.paths


def test_a_new_page_and_a_changed_one_are_found_and_no_link_or_stranger_s_image_is_fetched(world):
    image = f'<meta property="og:image" content="{world.stranger.url}snow.png">'
    world.site.pages["/docs/p-new"] = page(
        "Closed", "snowfall", ["/docs/p-linked", world.stranger.url], image
    )
    world.site.pages["/docs/p1"] = page("Page 1", f"word1 {prose(1)} snowfall")
    assert sorted(refresh(world, "/docs/p-new", "/docs/p1")) == ["/docs/p-new", "/docs/p1"]
    assert world.scavo.found("snowfall") == {"/docs/p-new", "/docs/p1"}
    assert not world.stranger.requests
    assert [crawl.spider for crawl in crawls.crawls(world.scavo.store)] == ["site"]


def png(colour="red"):
    return Reply(picture(colour), headers={"Content-Type": "image/png"})


def test_a_pinged_page_gets_its_thumbnail_only_from_a_known_site(world):
    site = world.site
    images = {"near": "/docs/near.png", "outside": "/outside.png", "away": "/docs/away.png"}
    site.pages |= {f"/docs/p-{name}": pictured(name, image) for name, image in images.items()}
    site.pages |= {"/docs/near.png": png(), "/outside.png": png(), "/docs/away.png": redirect("/outside.png")}
    assert "/outside.png" not in refresh(world, *(f"/docs/p-{name}" for name in images))
    assert thumbnail_paths(world.scavo).keys() & images.keys() == {"near"}
    assert refresh(world, "/docs/p-near") == ["/docs/p-near"]


def test_a_ping_does_not_wait_for_the_image_of_an_earlier_one(world):
    site, may_answer = world.site, Event()
    site.pages["/docs/slow.png"] = lambda _: may_answer.wait(60) and png()
    site.pages |= {"/docs/p-slow": pictured("slow", "slow.png"), "/docs/p-next": page("Next", "thunder")}

    def ping(path):
        post(f"{world.address}api/refresh", [site.origin + path], Authorization=f"Bearer {world.token}")

    try:
        ping("/docs/p-slow")
        wait_for(lambda: "/docs/slow.png" in site.paths)
        ping("/docs/p-next")
        wait_for(lambda: world.scavo.found("thunder"))
    finally:
        may_answer.set()
    wait_until_fetched(world.scavo)
    assert "slow" in thumbnail_paths(world.scavo)


def test_a_pushed_document_gets_its_thumbnail_only_from_a_known_site_of_its_token(world):
    scavo, site = world.scavo, world.site
    folder = f"{site.url}docs/shop/"
    images = {"own": f"{folder}a.png", "other": f"{site.url}docs/b.png", "far": f"{world.stranger.url}c.png"}
    site.pages |= {"/docs/shop/a.png": png(), "/docs/b.png": png()}
    token = tokens.add_token(scavo.home, "shop", "write", [folder, world.stranger.url])
    documents = [
        {"url": folder + name, "title": name, "text": "portrait", "image": image}
        for name, image in images.items()
    ]
    site.requests.clear()
    assert (
        post(f"{world.address}api/documents?wait=1", documents, "PUT", Authorization=f"Bearer {token}") == 200
    )
    wait_until_fetched(scavo)
    assert (site.paths, world.stranger.requests) == (["/docs/shop/a.png"], [])
    assert thumbnail_paths(scavo).keys() & images.keys() == {"own"}
    assert "outside the token's" in str(why(scavo.store, scavo.searcher, folder + "other").sections)


def test_a_page_that_is_gone_closed_or_rewritten_loses_its_text(world):
    world.site.pages |= {
        "/docs/p2": Reply("", 404),
        "/docs/p3": Reply("", 401),
        "/docs/p4": page("Shut", "blizzard"),
    }
    for n in (2, 3, 4):
        refresh(world, f"/docs/p{n}")
        assert not world.scavo.found(f"word{n}")
    assert world.scavo.found("blizzard") == {"/docs/p4"}


def test_a_ping_is_listed_only_in_the_history_of_its_page_and_can_be_undone(world):
    scavo = world.scavo
    del world.site.pages["/docs/p9"]
    refresh(world, "/docs/p9")
    assert not removals.removals(scavo.store)
    gone = crawls.history(scavo.store, f"{world.site.url}docs/p9")[0]
    assert removals.undo_whole_crawl(scavo.store, scavo.settings, gone.crawl_id).put_back == 1


def test_a_page_that_fails_keeps_its_copy(world):
    world.site.pages["/docs/p5"] = Reply("", 500)
    refresh(world, "/docs/p5")
    assert world.scavo.found("word5") == {"/docs/p5"}


def test_robots_txt_and_the_patterns_of_the_site_are_obeyed(world):
    assert not refresh(world, "/docs/secret", "/docs/unwanted")
    for path, cause in (("secret", "robots.txt"), ("unwanted", "include")):
        assert cause in why(world.scavo.store, world.scavo.searcher, f"{world.site.url}docs/{path}").verdict


def test_a_redirect_is_followed_only_within_the_site(world):
    world.site.pages |= {
        "/docs/p6": redirect("/docs/p6-moved", 301),
        "/docs/p6-moved": page("Page 6", f"word6 {prose(6)}"),
        "/docs/p7": redirect(f"{world.stranger.url}docs/p7"),
        "/docs/p8": redirect("/outside/docs/p8"),
    }
    asked = refresh(world, "/docs/p6", "/docs/p7", "/docs/p8")
    assert world.scavo.found("word6") == {"/docs/p6-moved"}
    assert not world.stranger.requests
    assert all(path.startswith("/docs/") for path in asked)


def test_indexnow_fetches_pages_only_for_the_key_that_the_site_holds(world):
    site = world.site
    site.pages |= {
        f"/{KEY}.txt": f"{KEY}\n",
        "/other-content.txt": KEY,
        "/docs/p-told": page("Told", "hailstorm"),
    }
    site.pages["/redirected.txt"] = redirect(f"{world.stranger.url}redirected.txt")

    def submit(key):
        body = {"host": site.host, "key": key, "urlList": [f"{site.url}docs/p-told"]}
        status = post(f"{world.address}indexnow", body)
        wait_until_fetched(world.scavo)
        return status

    site.requests.clear()
    for key in ("no-such-key", "other-content", "redirected"):
        assert [submit(key), submit(key)] == [202, 403]
    assert site.paths == ["/no-such-key.txt", "/other-content.txt", "/redirected.txt"]
    assert not world.stranger.requests
    assert [submit(KEY), submit(KEY)] == [202, 200]
    assert world.scavo.found("hailstorm") == {"/docs/p-told"}


def test_a_ping_is_fetched_while_a_crawl_of_its_site_runs_and_outlasts_that(world, serve):
    site, may_end = serve(star(4)), Event()
    site.pages["/p3"] = lambda _: may_end.wait(60) and page("Slow", "slow")
    with world.scavo.start(*world.scavo.crawl_command(site.url)) as crawl:
        try:
            wait_for(lambda: world.scavo.found("welcome", site=site.host))
            site.pages["/unlinked"] = page("Unlinked", "avalanche")
            refresh(world, "/unlinked", site=site)
            assert (world.scavo.found("avalanche"), crawl.poll()) == ({"/unlinked"}, None)
        finally:
            may_end.set()
    world.scavo.crawl(site.url)
    assert world.scavo.found("avalanche") == {"/unlinked"}


def test_pings_do_not_wait_for_another_writer_of_the_index(world):
    scavo = world.scavo
    with open_writer(scavo.store, scavo.settings, wait=True):
        for word in ("drizzle", "downpour"):
            world.site.pages["/docs/p10"] = page("Page 10", f"word10 {prose(10)} {word}")
            refresh(world, "/docs/p10")
            assert scavo.found(word) == {"/docs/p10"}
    assert not scavo.found("drizzle")


def test_a_site_that_is_broken_everywhere_is_held(world, serve):
    site = serve(star(8))
    world.scavo.crawl(site.url)
    site.pages.clear()
    refresh(world, "/p1", site=site)
    assert world.scavo.found("word1", site=site.host) == {"/p1"}
    assert [hold.site for hold in crawls.holds(world.scavo.store)] == [site.host]


def test_a_worker_that_runs_until_idle_fetches_a_waiting_page_with_credentials_and_at_the_pace(scavo, serve):
    site = serve(star(2))
    scavo.environment["PASSWORD"] = "secret"
    scavo.configure(
        f'[[site]]\nurl = "{site.url}"\ncrawl = {{user = "a", password_env = "PASSWORD", delay = 0.2}}'
    )
    scavo.crawl(site.url)
    site.pages["/new"] = lambda asked: (
        page("New", "salaries") if asked.headers["Authorization"] else Reply("", 401)
    )
    site.requests.clear()
    with scavo.store.writing() as connection:
        pings.add(connection, {f"{site.url}new": 0})
    scavo.scavo("worker", "--until-idle")
    assert (scavo.found("salaries"), scavo.found("salaries", private=True)) == (set(), {"/new"})
    times = [asked.at for asked in site.requests]
    assert min(later - earlier for earlier, later in pairwise(times)) >= 0.2
