"""The `site` spider: where it goes, what it keeps, and how it ends."""

import os
import pty
import ssl
import subprocess
import sys
import threading

import pytest
import trustme

from indexer.admin.crawls import crawls
from tests.crawler.servers import frontier_of
from tests.support.loopback import Reply, page, redirect
from tests.support.product import PROJECT, free_port, wait_for


def chain(length):
    return {
        f"/{n or ''}": page(f"Page {n}", f"word{n}", [f"/{n + 1}"] * (n + 1 < length)) for n in range(length)
    }


def test_it_stays_on_its_origin_and_inside_its_folder(scavo, serve):
    other = serve({"/docs/": page("Elsewhere")})
    links = [
        "a.html",
        "/docs-old/",
        "../top.html",
        other.url + "docs/",
        "file:///etc/passwd",
        "out",
        "logo.png",
    ]
    site = serve(
        {"/docs/intro.html": page("Intro", "x", links), "/docs/a.html": page("A"), "/docs/out": redirect("/")}
    )
    scavo.crawl(site.url + "docs/intro.html")
    assert scavo.everything() == {"/docs/intro.html", "/docs/a.html"}
    assert sorted(site.paths) == ["/docs/a.html", "/docs/intro.html", "/docs/out"]
    assert other.requests == []


def test_it_follows_the_start_urls_own_redirect(scavo, serve):
    new = serve(
        {"/": redirect("/en/home"), "/en/home": page("Home", "", ["/it/casa"]), "/it/casa": page("Casa")}
    )
    old = serve({"/": redirect(f"http://localhost:{new.port}/", 301)})
    scavo.crawl(old.url)
    assert scavo.everything() == {"/en/home", "/it/casa"}


def test_an_address_without_its_scheme_works(scavo, serve):
    site = serve({"/docs": redirect("/docs/"), "/docs/": page("Docs", "", ["a", "/b"]), "/docs/a": page("A")})
    report = scavo.crawl(f"{site.host}/docs")
    assert scavo.everything() == {"/docs/", "/docs/a"}
    assert "failed" not in report
    (crawl,) = crawls(scavo.store)
    assert (crawl.start, crawl.failed) == (site.url + "docs", 0)


def test_depth_counts_the_shortest_way_even_if_it_is_slow(scavo, serve):
    def states_of_b():
        return [row.state for row in frontier_of(scavo) if row.url.endswith("/b")]

    def slow(_):
        """Answers only when the crawl could have gone on by the long way."""
        meanwhile.extend(wait_for(states_of_b))
        return page("Slow", "", ["/x"])

    meanwhile = []
    pages = {"/": page("Top", "", ["/slow", "/a"]), "/slow": slow, "/a": page("A", "", ["/b"])}
    pages |= {
        "/b": page("B", "", ["/x"]),
        "/x": page("X", "", ["/y"]),
        "/y": page("Y", "", ["/z"]),
        "/z": page("Z"),
    }
    scavo.crawl(serve(pages).url, depth=3)
    assert scavo.everything() == pages.keys() - {"/z"}
    assert meanwhile == ["queued"]


def test_the_page_budget_is_exact(scavo, serve):
    pages = {f"/{n}": page(f"Page {n}") for n in range(30)}
    site = serve(pages | {"/": page("Top", "", ["/missing", *pages])})
    scavo.crawl(site.url, max_pages=7)
    assert len(scavo.everything()) == 7
    assert len(site.paths) == 8


def test_include_and_exclude(scavo, serve):
    paths = ["/news/a", "/news/old/b", "/news/c?print=1", "/shop/d", "/faq"]
    site = serve({path: page(path) for path in paths} | {"/": page("Top", "", paths)})
    scavo.crawl(site.url, include="/news/, FAQ", exclude="/old/,?print=*")
    assert scavo.everything() == {"/", "/news/a", "/faq"}


def test_noindex_and_nofollow_by_tag_and_header(scavo, serve):
    def headed(title, links, value):
        return Reply(page(title, "", links), headers={"X-Robots-Tag": value})

    pages = {
        "/a": page("A", "", ["/a2"], '<meta name="ROBOTS" content="NOINDEX">'),
        "/b": page("B", "", ["/b2"], '<meta name="robots" content="index, nofollow">'),
        "/c": headed("C", ["/c2"], "noindex"),
        "/d": headed("D", ["/d2"], ["max-snippet: 5", "scavo: nofollow"]),
        "/e": headed("E", ["/e2"], "otherbot: noindex, nofollow"),
    }
    targets = {f"{path}2": page(f"{path}2") for path in pages}
    scavo.crawl(serve(pages | targets | {"/": page("Top", "", pages)}).url)
    assert scavo.everything() == {"/", "/a2", "/b", "/c2", "/d", "/e", "/e2"}


def test_robots_txt_holds_for_urls_that_arrive_together(scavo, serve):
    hidden = {f"/hr/{n}": page(f"Secret {n}") for n in range(20)}
    site = serve(hidden | {"/": page("Top", "", [*hidden, "/hr/jobs"]), "/hr/jobs": page("Jobs")})
    site.pages["/robots.txt"] = "\ufeffUser-agent: Scavo\nDisallow: /hr/\nAllow: /hr/jobs"
    assert "20 disallowed by robots.txt" in scavo.crawl(site.url)
    assert sorted(site.paths) == ["/", "/hr/jobs"]


def test_a_second_site_adds_and_a_second_crawl_duplicates_nothing(scavo, serve):
    first, second = serve(chain(3)), serve({"/": page("Other", "word1")})
    for site in (first, second, first):
        scavo.crawl(site.url)
    assert scavo.searcher.page_count(private=False) == 4
    assert scavo.search("word1").total == 2


def test_pages_are_searchable_while_the_crawl_runs(scavo, serve):
    release = threading.Event()
    site = serve({"/": page("Top", "early", ["/late"]), "/late": lambda _: release.wait(50) and page("Late")})
    with scavo.start(*scavo.crawl_command(site.url)) as crawler:
        wait_for(lambda: scavo.found("early"))
        assert crawler.poll() is None
        release.set()
    assert scavo.everything() == {"/", "/late"}


@pytest.mark.parametrize(
    ("pages", "cause"),
    [
        ({"/": Reply("", 503)}, "503"),
        ({}, "404"),
        ({"/": page("Top"), "/robots.txt": "User-agent: *\nDisallow: /"}, "robots.txt"),
        ({"/": page("Top"), "/robots.txt": Reply("", 500)}, "robots.txt answered HTTP 500"),
        ({"/": redirect("/")}, "redirects"),
    ],
)
def test_a_crawl_that_fetches_nothing_fails_and_names_the_cause(scavo, serve, pages, cause):
    assert cause in scavo.crawl(serve(pages).url, status=1)
    assert crawls(scavo.store)[0].state == "failed"


def test_a_server_that_is_down_is_named(scavo):
    assert "refused" in scavo.crawl(f"http://127.0.0.1:{free_port()}/", status=1)


def test_an_untrusted_certificate_is_refused(scavo, serve):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    site = serve({"/": page("Top")}, tls=context)
    assert "certificate" in scavo.crawl(site.url, status=1)
    assert site.requests == []


@pytest.mark.parametrize(
    ("name", "cause"), [("store.sqlite", "Cannot use the store"), ("index", "Cannot write the index")]
)
def test_a_store_or_index_that_cannot_be_written_fails_the_crawl(scavo, serve, name, cause):
    scavo.home.create()
    (scavo.home.path / name).write_text("neither a database nor a folder" * 10)
    assert cause in scavo.crawl(serve(chain(2)).url, status=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"start": None}, "start="),
        ({"start": "ftp://127.0.0.1/"}, "not a web address"),
        ({"start": "127.0.0.1", "depth": "two"}, "depth must be"),
        ({"start": "127.0.0.1", "maxpages": 3}, "no argument 'maxpages'"),
    ],
)
def test_bad_arguments_are_explained(scavo, arguments, message):
    assert message in scavo.crawl(**arguments, status=2)


def test_a_terminal_shows_progress(scavo, serve):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", *scavo.crawl_command(serve(chain(3)).url)]
    subprocess.run(
        command, cwd=PROJECT, env=scavo.environment | {"TERM": "xterm"}, stderr=terminal, check=True
    )
    os.close(terminal)
    shown = os.read(screen, 1 << 16).decode()
    os.close(screen)
    assert "Crawling" in shown
    assert "3/3" in shown
