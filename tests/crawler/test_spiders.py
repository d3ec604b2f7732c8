"""The spiders `list`, `web` and `refresh`, and the strategies."""

import sqlite3
import time
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime

import pytest

from crawler.discovery.seed_lists import parse_list
from indexer.admin import crawls
from indexer.admin.why import why
from tests.support.loopback import Reply, page, prose, star, urlset

pytestmark = pytest.mark.slow

A, B = "https://example.org/a", "https://example.org/b?x=1,2;3"


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}\n{A}",
        f"\ufeffOur sites\r\n\r\n  {A}  \r\n# {A}/old\r\n{B}#top\r\n",
        f'Name;Address\nFirst;{A};\n"Second";"{B}";\n',
        f'url,note\n{A},first\n"{B}",second\n',
        f"1. [First]({A})\n2. See <{B}>.\n",
        f"- example.org/a # the first\nHTTPS://EXAMPLE.ORG/b?x=1,2;3\tsecond\n",  # noqa: F541
        f"{A}, {B}",
    ],
)
def test_a_list_is_read_as_people_save_it(text):
    assert list(parse_list(text).urls) == [A, B]


def test_a_line_without_an_address_is_named():
    (remark,) = parse_list(f"{A}\nhttp://example.org:99999/\n").passed_over
    assert remark.startswith("line 2: 'http://example.org:99999/' is not a web address")


def test_a_missing_list_is_named(scavo, tmp_path):
    assert "No such file" in scavo.crawl(tmp_path / "urls.txt", spider="list", status=2)


def test_list_fetches_its_addresses_alone(scavo, serve, tmp_path):
    first, file = serve(star(3)), tmp_path / "urls.txt"
    file.write_text(f"Sites\n{first.url}\n{first.host}/p1\n", encoding="utf-16")
    assert "line 1: 'Sites'" in scavo.crawl(file, spider="list")
    assert sorted(first.paths) == ["/", "/p1"]


def test_a_list_can_be_queued_for_the_next_refresh(scavo, serve, tmp_path):
    first, second, file = serve(star(2)), serve(star(2)), tmp_path / "urls.txt"
    scavo.crawl(first.url)
    file.write_text(second.url)
    scavo.scavo("crawl", "--list", file, "--follow", "--queue")
    assert second.requests == []
    assert "queued" in why(scavo.store, scavo.searcher, second.url).verdict
    scavo.scavo("refresh")
    assert (sorted(second.paths), len(first.paths)) == (["/", "/p1"], 2)


@pytest.fixture
def three_hosts(scavo, serve):
    scavo.configure("crawl.stranger_delay = 0")
    small = serve(star(3))
    far, big = serve(star(60)), serve(star(60))
    big.pages["/p1"] = page("Friends", "", [small.url, far.url])
    return small, far, big


def test_web_shares_its_budget_among_hosts(scavo, three_hosts):
    small, far, big = three_hosts
    scavo.crawl(big.url, spider="web", max_pages=43)
    counts = [len(site.paths) for site in (small, far, big)]
    assert (counts[0], sum(counts)) == (3, 43)
    assert min(counts[1:]) >= 14


def test_web_keeps_to_its_budget_for_one_host(scavo, three_hosts):
    small, far, big = three_hosts
    scavo.crawl(big.url, spider="web", max_per_host=5)
    assert [len(site.paths) for site in (small, far, big)] == [3, 5, 5]


def test_a_time_budget_ends_the_crawl_well(scavo, serve):
    site = serve(star(200) | {"/robots.txt": "User-agent: *\nCrawl-delay: 0.2"})
    assert "for want of max_time" in scavo.crawl(site.url, spider="web", max_time="4s")
    assert 1 <= len(scavo.everything()) == len(site.paths) < 25
    assert crawls.crawls(scavo.store)[0].state == "done"


def let_pass(scavo, days):
    with closing(sqlite3.connect(scavo.home.store_file)) as store, store:
        store.execute(
            "UPDATE pages SET checked_at = checked_at - :s, visited_at = visited_at - :s", {"s": days * 86400}
        )


def test_refresh_fetches_what_is_due(scavo, serve):
    news = star(2, "/news/")
    site = serve(star(4) | news | {"/sitemap.xml": urlset("/news/", ("/p2", "2020-01-01"))}, validates=True)
    scavo.configure(f'[[site]]\nurl = "{site.url}news"\ncrawl.refresh_days = 2')
    scavo.crawl(site.url)

    def refreshed(start=None, **arguments):
        site.requests.clear()
        scavo.crawl(start, spider="refresh", **arguments)
        return set(site.paths)

    assert refreshed() == set()
    site.pages["/sitemap.xml"] = urlset("/news/", ("/p2", datetime.now(UTC).isoformat()), "/listed")
    site.pages |= {
        "/p2": site.pages["/p2"] + "<p>edited <a href=/p1>x</a> <a href=/linked>x</a>",
        "/listed": page("Listed"),
        "/linked": page("Linked"),
    }
    assert refreshed() == {"/p2", "/listed", "/linked"}
    assert refreshed(site.url + "news", force=1) == news.keys()
    site.pages["/sitemap.xml"] = urlset()
    let_pass(scavo, 6)
    assert refreshed() == {*news, "/p2"}  # the site's own period, and half the period for a page that changed
    let_pass(scavo, 4.5)
    site.pages["/p3"] = Reply("", 404)
    assert refreshed() == {*news, "/", "/p1", "/p3", "/listed", "/linked"}
    assert scavo.found("edited or word3", mode="boolean") == {"/p2"}
    assert "crawl it first" in scavo.crawl(site.url + "other", spider="refresh", status=1)


def test_ascend_finds_pages_that_nothing_links_to(scavo, serve):
    pages = {
        "/a/b/start": page("Start", "", ["/img/x/logo.png"]),
        "/a/": page("Index of a", "", ["hidden"]),
        "/a/hidden": page("Hidden"),
        "/img/": page("Index of img"),
    }
    site = serve(pages)
    assert "not found" not in scavo.crawl(site.url + "a/b/start", strategy="ascend")
    assert scavo.everything() == pages.keys()
    assert set(site.paths) - pages.keys() == {"/", "/a/b/", "/img/x/"}


def tree(path="/", levels=5):
    below = [f"{path}{name}/" for name in "abc"] * (levels > 0)
    pages = {path: page(path, prose(path), below)}
    for each in below:
        pages |= tree(each, levels - 1)
    return pages


def test_a_walk_is_repeatable_goes_deep_and_gets_out_of_dead_ends(scavo, serve):
    walks = []
    for seed in (1, 1, 2):
        site = serve(tree())
        scavo.crawl(site.url, strategy="walk", seed=seed, max_pages=25)
        walks.append(site.paths)
    assert walks[0] == walks[1] != walks[2]
    assert len(set(walks[0])) == 25
    assert Counter(path.count("/") for path in walks[0])[6] >= 2  # breadth would not get past the third level


@pytest.fixture
def volcanoes(serve):
    pages = star(60) | {f"/v{n}": page(f"Volcanoes {n}", prose(f"v{n}"), [f"/v{n + 1}"]) for n in range(5)}
    pages["/"] += '<a href="/v0">About volcanoes</a>'
    pages |= {f"/off{n}": page("Other", prose(f"o{n}"), [f"/off{n + 1}"]) for n in range(9)}
    pages["/v5"] = page("Other", "", ["/off0", "/beyond"])
    pages["/beyond"] = page("Etna", "a volcano")
    return serve(pages)


def test_focused_follows_promising_links_first(scavo, volcanoes):
    scavo.crawl(volcanoes.url, strategy="focused", topic="the volcano", max_pages=28)
    assert {f"/v{n}" for n in range(5)} <= scavo.everything()


def test_focused_crosses_a_few_pages_and_indexes_only_its_topic(scavo, volcanoes):
    scavo.crawl(volcanoes.url, strategy="focused", topic="the volcano")
    assert scavo.everything() == {"/beyond", *(f"/v{n}" for n in range(5))}
    assert {path for path in volcanoes.paths if "off" in path} == {"/off0", "/off1", "/off2"}


def test_exploring_lists_pages_and_indexes_none(scavo, serve):
    site = serve(star(3))
    scavo.crawl(site.url, explore=1, _job="look")
    assert crawls.explored(scavo.store, "look") == [site.origin + path for path in sorted(star(3))]
    progress = crawls.progress(scavo.store, "look")
    assert (progress.levels[0], progress.outcomes["kept"]) == ((0, 1, 1), 3)
    assert progress.crawl.finished_at <= time.time()
    assert scavo.everything() == set()


def test_crawl_alone_crawls_the_sites_of_the_settings(scavo, serve):
    site = serve(
        {"/docs/en/": page("En", "", ["/docs/a", "/out"]), "/docs/a": page("A"), "/docs/it/": page("It")}
    )
    scavo.configure(
        f'[[site]]\nurl = "{site.url}docs"\ncrawl.start = ["{site.url}docs/en/", "{site.url}docs/it/"]'
    )
    scavo.scavo("crawl")
    assert sorted(site.paths) == sorted(site.pages)
