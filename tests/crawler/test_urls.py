"""One site with every kind of awkward URL, crawled once: what is fetched, what is kept, and what `why` says."""

import gzip
import json
import secrets
from types import SimpleNamespace

import pytest
from ada_url import URL
from hypothesis import assume, given
from hypothesis import strategies as st
from w3lib.url import canonicalize_url, safe_url_string

from indexer.admin import reports
from indexer.admin.why import why
from indexer.urls import identity
from indexer.urls.subtrees import www_spellings
from tests.support.loopback import Reply, Site, page, prose, redirect, urlset
from tests.support.product import Product

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
SETTINGS = """
[crawl]
max_size_mb = 0.5
max_parameters = 3
[[site]]
url = "{url}"
crawl = {{ exclude = ["/print/"], exclude_extensions = [".CGI"], drop_parameters = ["sort*"] }}
"""


def course(number):
    token = secrets.token_hex(4)
    return page(
        f"Course {number}",
        f"syllabus {prose(number)}",
        [f"/course;jsessionid={token}.node2?id={n}" for n in (7, 8)],
    )


def otherwise(asked):
    if asked.path.startswith("/cal?y="):
        n = int(asked.path[7:])
        return page(f"{MONTHS[n % 12]} {n}", "No events", [f"/cal?y={n + 1}", f"/cal?y={n - 1}"])
    if asked.path.startswith("/deep/"):
        return page("Deep", "", ["more/"])
    return page(
        "Pagina non trovata", f"La pagina {asked.path} non è qui. Richiesta {secrets.randbelow(10**6)}."
    )


def pages_of(origin):
    def with_cookie(html, otherwise):
        return lambda asked: html if "ok=1" in asked.headers.get("Cookie", "") else otherwise

    def canonical(target):
        return f'<link rel=canonical href="{target}">'

    library, binary = page("Library", "borrowing"), {"Content-Type": "application/octet-stream"}
    linked = {
        "/fixing": page("Fixing 404 errors", "Why a page is not found, and what to do."),
        "/news/2024/a.html": page("News", "", ["staff.html"], '<base href="/dept/">'),
        "/rules": with_cookie(
            page("Rules", "regulations"), redirect("/rules", **{"Set-Cookie": "ok=1; Path=/rules"})
        ),
        "/terms": with_cookie(page("Terms", "conditions"), redirect("/consent")),
        "/loop": redirect("/loop"),
        "/ping": redirect("/pong"),
        "/away": redirect("https://elsewhere.invalid/"),
        "/v2/guide": page("Guide", "handbook", head=canonical("/guide")),
        "/c1": page("C1", "alike first", head=canonical("/")),
        "/c2": page("C2", "alike second", head=canonical("/")),
        "/s": page("Same", "chosen", head=canonical("/the-real-one")),
        "/library": library,
        "/library/": library,
        "/library/index.html": library,
        "/branch/library": library,
        "/map": page("Map", "cartography campus"),
        "/map/": page("Maps", "cartography collection"),
        "/article?id=0": page("Article", prose("a0"), ["/article?id=1"]),
        "/hr/jobs": page("Jobs"),
        "/hr/pay": page("Pay"),
        "/app": page("App", "<div id=root></div><script src=app.js></script>"),
        "/missing": Reply("", 404),
        "/video": Reply(
            gzip.compress(bytes(1000)), headers={"Content-Type": "video/mp4", "Content-Encoding": "gzip"}
        ),
        "/huge": page("Huge", "x " * 300_000),
        "/print/a": page("Print"),
        "/run.cgi": page("Script"),
    }
    links = [*linked, "/nowhere", "/dept/lost", "/cal?y=2026", "/deep/", "/course;jsessionid=9F3A.node2?id=7"]
    links += ["/shop?utm_source=x&item=1&sortby=a", "/shop?item=1&fbclid=y", "/q?a&b&c&d", "/" + "x" * 2000]
    feed = '<link rel=alternate type="application/atom+xml" href="/feed">'
    return linked | {
        "/": page("Home", "", links, feed),
        "/dept/staff.html": page("Staff"),
        "/consent": redirect("/terms", **{"Set-Cookie": "ok=1; Path=/terms"}),
        "/pong": redirect("/ping"),
        "/guide": redirect("/v2/guide"),
        "/the-real-one": linked["/s"],
        "/course?id=7": lambda _: course(7),
        "/course?id=8": lambda _: course(8),
        "/shop?item=1": page("Shop"),
        **{
            f"/article?id={n}": page("Article", f"essay {prose(n)}", [f"?id={n + 1}"] * (n < 99))
            for n in range(1, 100)
        },
        "/robots.txt": "User-agent: *\nDisallow:\nDisallow: /hr/\nAllow: /hr/jobs\n"
        f"Sitemap: {origin}/index.xml\nSitemap: {origin}/list.txt",
        "/index.xml": f"\n<sitemapindex><sitemap><loc>{origin}/a.gz</loc></sitemap>"
        f"<sitemap><loc>{origin}/b.xml.gz</loc></sitemap></sitemapindex>",
        "/a.gz": Reply(gzip.compress(urlset(f"{origin}/u1").encode()), headers=binary),
        "/b.xml.gz": Reply(urlset(f"{origin}/u2?a=1&b=2", "https://elsewhere.invalid/x"), headers=binary),
        "/list.txt": Reply(f"\ufeff{origin}/u3\r\n\r\n", headers={"Content-Type": "text/plain"}),
        "/feed": '<feed xmlns="http://www.w3.org/2005/Atom">'
        '<entry><link rel="edit" href="/no"/><link href="/u4"/></entry></feed>',
        **{
            path: page(f"Unlinked {prose(path, 2)}", "orphan")
            for path in ("/u1", "/u2?a=1&b=2", "/u3", "/u4")
        },
    }


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    scavo, site = Product(tmp_path_factory.mktemp("urls") / "data"), Site(validates=True)
    site.pages, site.otherwise = pages_of(site.origin), otherwise
    scavo.configure(SETTINGS.format(url=site.url))
    report = scavo.crawl(site.url)
    yield SimpleNamespace(
        scavo=scavo,
        site=site,
        report=report,
        why=lambda path, *q: why(scavo.store, scavo.searcher, site.origin + path, *q),
    )
    site.stop()


def test_error_pages_with_status_200_are_not_indexed_but_an_article_on_them_is(world):
    assert world.scavo.found("trovata") == set()
    assert world.scavo.found("fixing") == {"/fixing"}


def test_base_href(world):
    assert "/dept/staff.html" in world.site.paths


def test_a_redirect_may_come_back_to_set_a_cookie(world):
    assert world.scavo.found("regulations or conditions", mode="boolean") == {"/rules", "/terms"}


def test_redirect_loops_stop_with_a_reason(world):
    assert "redirects in a circle" in world.why("/loop").verdict
    assert "circle" in str(world.why("/ping"))
    assert world.site.paths.count("/loop") < 6


def test_canonical_is_a_hint(world):
    assert world.scavo.ranked("handbook") == ["/v2/guide"]
    assert world.scavo.found("alike") == {"/c1", "/c2"}
    assert world.scavo.ranked("chosen") == ["/the-real-one"]


def test_sessions_campaigns_and_dropped_parameters_make_no_pages(world):
    assert world.scavo.found("syllabus") == {"/course?id=7", "/course?id=8"}
    assert [path for path in world.site.paths if path.startswith("/shop")] == ["/shop?item=1"]


def test_twins_are_one_result_and_are_found_in_each_subtree(world):
    assert world.scavo.ranked("borrowing") == ["/library"]
    assert world.scavo.found("cartography") == {"/map", "/map/"}
    assert world.scavo.ranked("borrowing", under=world.site.url + "branch") == ["/branch/library"]
    assert "All 4 are one result" in str(world.why("/library/"))


def test_traps_end_and_are_named_and_a_long_chain_is_none(world):
    assert world.scavo.search("essay", fold=0).total == 99
    patterns = {trap.pattern.removeprefix(world.site.origin) for trap in reports.traps(world.scavo.store)}
    assert patterns == {"/cal?y=*", "/deep/more/more/more/*"}
    assert "/cal?y=*" in world.report
    assert sum(path.startswith("/cal") for path in world.site.paths) < 120


def test_sitemaps_and_feeds_add_pages(world):
    assert world.scavo.found("orphan") == {"/u1", "/u2?a=1&b=2", "/u3", "/u4"}


def test_allow_beats_a_shorter_disallow(world):
    assert {"/hr/jobs", "/hr/pay"} & set(world.site.paths) == {"/hr/jobs"}


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/hr/pay", "“Disallow: /hr/” for “User-agent: *”"),
        ("/print/a", "'/print/' in the site's exclude"),
        ("/run.cgi", "exclude_extensions"),
        ("/q?a&b&c&d", "more than 3 parameters"),
        ("/" + "x" * 2000, "longer than 2,000"),
        ("/video", "does not read video/mp4"),
        ("/huge", "size limit"),
        ("/nowhere", "page for unknown addresses"),
        ("/never-linked", "no crawled page"),
        ("/app", "empty shell"),
        ("/away", "to https://elsewhere.invalid/, which was not fetched: it lies outside"),
    ],
    ids=lambda value: value[:20],
)
def test_why_names_the_cause(world, path, cause):
    assert cause in str(world.why(path))


def test_why_tells_of_links_text_and_rank(world):
    told = world.scavo.scavo("why", world.site.url + "map", "cartography", "campus").stdout
    for part in ("It is searchable.", f"{world.site.url}  “link”", "cartography campus", "It ranks 1 of"):
        assert part in told
    assert "it lacks collection" in str(world.why("/map", "collection"))


def test_the_reports(world):
    found = json.loads(world.scavo.scavo("report", "--json").stdout)
    broken = {link["url"].removeprefix(world.site.origin): link["sources"] for link in found["broken"]}
    assert broken.items() >= {"/missing": [world.site.url], "/nowhere": [world.site.url]}.items()
    assert reports.count_broken_links(world.scavo.store) == len(broken)
    assert [shell["url"] for shell in found["shells"]] == [world.site.url + "app"]
    assert world.site.url + "loop" in [failure["url"] for failure in found["failures"]]


def test_a_recrawl_goes_no_further_into_a_trap_and_loses_nothing_real(world):
    before = world.scavo.searcher.page_count(private=False)
    world.scavo.crawl(world.site.url)
    assert abs(world.scavo.searcher.page_count(private=False) - before) < 40
    assert world.scavo.search("essay or orphan", mode="boolean", fold=0).total == 103


@given(st.from_regex(identity._PLAIN, fullmatch=True))
def test_w3lib_leaves_plain_urls_as_they_are(url):
    assume(URL.can_parse(url) and URL(url).href == url)  # as every URL that has been resolved
    assert canonicalize_url(url) == safe_url_string(url) == url


@pytest.mark.parametrize(
    ("place", "other"),
    [
        ("example.org/news", ["www.example.org/news"]),
        ("www.example.org", ["example.org"]),
        ("example.org?v=1.2", ["www.example.org?v=1.2"]),
        ("192.0.2.7?page=home", []),
        ("[2001:db8::7]:8080/news", []),
    ],
)
def test_only_a_place_on_a_named_host_is_also_spelled_with_or_without_www(place, other):
    assert www_spellings(place) == [place, *other]
