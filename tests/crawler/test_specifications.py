"""What HTTP, HTML, robots.txt, sitemaps and feeds provide for, beyond the common cases."""

import socket
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from crawler.discovery.robots_txt import Robots
from crawler.discovery.sitemaps import read_listing
from indexer.admin import reports
from indexer.config.reading import Converter, ReadingSettings
from indexer.extract.extractor import extract
from indexer.extract.headers import stated_name
from indexer.extract.source import Source
from indexer.indexing.update import rebuild
from indexer.model.content import unpack_content
from tests.crawler.world import World
from tests.support.loopback import Reply, page, prose, redirect, urlset
from tests.support.product import ORIGIN


def read(html, content_type="text/html", **headers):
    body = html if isinstance(html, bytes) else html.encode()
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return extract(Source(f"{ORIGIN}/a/", body, content_type, headers=headers))


def targets(visit):
    return [link.url.removeprefix(ORIGIN) for link in visit.links]


@pytest.mark.parametrize(
    ("head", "body", "expected"),
    [
        ("", '<embed src="week.pdf#toolbar=0">', ["/a/week.pdf"]),
        ("", '<object data="routes.pdf"></object>', ["/a/routes.pdf"]),
        ('<meta http-equiv="Refresh" content="30;URL=\'new/\'">', "", ["/a/new/"]),
        ('<meta http-equiv="refresh" content="300">', "", []),
        ('<link rel="Next" href="?page=2"><link rel="prev" href="/0">', "", ["/a/?page=2", "/0"]),
        ('<link rel="alternate" hreflang="x-default" href="/it/">', "", ["/it/"]),
        ('<link rel="alternate" type="application/json" href="/1"><link rel="preload" href="/2">', "", []),
    ],
)
def test_links_that_are_no_anchors(head, body, expected):
    visit = read(page("A", f"<p>Text{body}", head=head))
    assert (targets(visit), visit.redirect) == (expected, None)


def test_an_objects_fallback_does_not_name_its_file():
    (link,) = read('<object data="a.pdf" title="Routes">Your browser cannot show it</object>').links
    assert link.text == "Routes"


@pytest.mark.parametrize(
    ("encoding", "href", "expected"),
    [
        ("windows-1252", "é?town=Besançon", "/a/%C3%A9?town=Besan%E7on"),
        ("iso-8859-1", "?q=&#1078;", "/a/?q=%26%231078%3B"),
        ("shift_jis", "?q=本", "/a/?q=%96%7B"),
        ("utf-16", "?q=ç", "/a/?q=%C3%A7"),
    ],
)
def test_a_query_is_sent_in_the_pages_encoding(encoding, href, expected):
    assert targets(read(f'<a href="{href}">x</a>'.encode(encoding), f"text/html; charset={encoding}")) == [
        expected
    ]


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("attachment; filename=fees.csv", "fees.csv"),
        ('inline; FILENAME="fees; 2021.csv"', "fees; 2021.csv"),
        ("attachment; filename*=UTF-8''geb%C3%BChr.csv; filename=gebuhr.csv", "gebühr.csv"),
        ('attachment; filename="../../etc/a%20b.csv"', "a b.csv"),
        ("attachment; filename*=nonsense''a.csv", "a.csv"),
        ("attachment", ""),
    ],
)
def test_a_files_stated_name(header, name):
    assert stated_name({"Content-Disposition": header}) == name


def test_a_converter_is_chosen_by_the_stated_name():
    reading = ReadingSettings(converters=(Converter(("note",), ("cat",)),))
    headers = {"Content-Disposition": "attachment; filename=a.note"}
    visit = extract(
        Source(f"{ORIGIN}/get", b"welding", "application/octet-stream", reading=reading, headers=headers)
    )
    assert unpack_content(visit.copy.content).passages[0].text == "welding"


def test_a_link_header_gives_the_canonical_address_the_next_page_and_translations():
    header = (
        '</x,y>; title="a, <b>"; rel=canonical, </2>; rel="next", </de>; rel=alternate; hreflang=de, </s>'
    )
    visit = read(page("A", "Text"), Link=header)
    assert (visit.hints.canonical, targets(visit)) == (f"{ORIGIN}/x,y", ["/2", "/de"])
    assert unpack_content(visit.copy.content).alternates == (("de", f"{ORIGIN}/de"),)


@pytest.mark.parametrize(
    ("lang", "header", "text", "expected"),
    [
        ("", "it-CH", "Orari", "it"),
        ("fr", "it", "Horaires", "fr"),
        (
            "",
            "en-US",
            "Die Bibliothek ist an allen Tagen der Woche geöffnet, und sie hat auch einen Saal. " * 5,
            "de",
        ),
    ],
)
def test_content_language_counts_unless_the_page_knows_better(lang, header, text, expected):
    visit = read(page("", text, lang=lang), Content_Language=header)
    assert unpack_content(visit.copy.content).language == expected


def test_a_refresh_header_redirects_at_once_or_else_links():
    assert read(page("A", "Moved"), Refresh="0; url=/new").redirect == f"{ORIGIN}/new"
    waiting = read(page("A", "Moved"), Refresh="5;URL='/new'")
    assert (waiting.redirect, targets(waiting)) == (None, ["/new"])
    assert not read(page("A", "Scores"), Refresh="60").links


def listed(body, content_type=""):
    body = body if isinstance(body, bytes) else body.encode()
    return read_listing(body, f"{ORIGIN}/feed", False, content_type)


def test_rss_gives_permalinks_and_dates():
    items = [
        f"<guid>{ORIGIN}/1</guid><pubDate>Tue, 02 Mar 2021 10:00:00 +0100</pubDate>",
        f'<guid isPermaLink="false">{ORIGIN}/2</guid>',
        "<guid>3</guid>",
        f"<guid>{ORIGIN}/?p=4</guid><link>{ORIGIN}/4</link><dc:date>2021-03-02T09:00:00Z</dc:date>",
        "<link>/5</link><pubDate>soon</pubDate>",
    ]
    entries = listed(f"<rss><channel><item>{'</item><item>'.join(items)}</item></channel></rss>")
    moment = datetime(2021, 3, 2, 9, tzinfo=UTC).timestamp()
    assert [(entry.url, entry.changed_at) for entry in entries] == [
        (f"{ORIGIN}/1", moment),
        (f"{ORIGIN}/4", moment),
        (f"{ORIGIN}/5", None),
    ]


def test_atom_links_follow_xml_base():
    feed = (
        '<feed xml:base="/blog/"><entry xml:base="2021/"><link href="a"/></entry>'
        '<entry><link href="b"/></entry><entry><link xml:base="/news/" href="c"/></entry></feed>'
    )
    assert [entry.url.removeprefix(ORIGIN) for entry in listed(feed)] == [
        "/blog/2021/a",
        "/blog/b",
        "/news/c",
    ]


@pytest.mark.parametrize("encoding", ["Shift_JIS", "EUC-JP", "GB2312", "Big5", "EUC-KR", "UTF-16"])
@pytest.mark.parametrize("is_declared", [True, False])
def test_a_feed_may_be_in_any_encoding(encoding, is_declared):
    declaration = f'<?xml version="1.0" encoding="{encoding}"?>' if is_declared else ""
    feed = f"{declaration}<rss><item><title>日本</title><link>/本</link></item></rss>".encode(encoding)
    (entry,) = listed(feed, "" if is_declared else f"text/xml; charset={encoding}")
    assert entry.url == f"{ORIGIN}/%E6%9C%AC"


@pytest.mark.parametrize(
    ("rules", "path", "is_allowed"),
    [
        ("Disallow: /a/\nAllow: /a/index.html", "/a/", False),
        ("Disallow: /a/\nAllow: /a/index.html", "/a/index.html", True),
        ("Disallow: /\nAllow: /*/index%2Ehtml", "/a/", False),
        ("Disallow: /a/\nAllow: /a/index.html\nAllow: /a/$", "/a/", True),
        ("Allow: /a/index.html\nDisallow: /a/index.html?", "/a/index.html?b", False),
        ("Disallow: /*a%2Fb", "/a/b", True),
        ("Disallow: /*a%2Fb", "/a%2Fb", False),
        ("Disallow: /go?to=https://b.test", "/go?to=https%3A%2F%2Fb.test", False),
        ("Disallow: /go?to=https%3A%2F%2Fb.test", "/go?to=https://b.test", False),
        ("Disallow: /*to=%2f", "/go?to=/x", False),
        ("Disallow: /\nAllow: /go?to=/x$", "/go?to=%2Fx", True),
        ("Disallow: /a/b", "/a%2Fb", True),
        ("Disallow: /a%2A", "/ab", True),
        ("Disallow: /*ab$", "/abab", False),
        ("Disallow: /ab*b$", "/ab", True),
    ],
)
def test_robots_rules_match_as_rfc_9309_says(rules, path, is_allowed):
    assert (not Robots.parse(f"User-agent: *\n{rules}".encode()).refusal(ORIGIN + path)) == is_allowed


def sitemap_index(*urls):
    return f"<sitemapindex>{''.join(f'<sitemap><loc>{url}</loc></sitemap>' for url in urls)}</sitemapindex>"


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    with World(tmp_path_factory.mktemp("specifications")) as world:
        download = {
            "Content-Type": "application/octet-stream",
            "Content-Disposition": "attachment; filename=Fees.csv",
        }
        pages = {
            "/download.php?id=1": Reply("course,fee\nwelding,300\n", headers=download),
            "/long": Reply(page("Long", prose(1)), headers={"Content-Security-Policy": "x" * 100_000}),
            "/too-long": Reply(
                page("Too long", prose(2)), headers={"Content-Security-Policy": "x" * 300_000}
            ),
        }
        site = world.add("site", pages | {"/": page("Home", prose(3), pages)})
        cdn = world.add("cdn", {}, start=None)
        cdn_url = cdn.url.replace("127.0.0.1", "localhost")
        world.scavo.configure('[crawl]\nallow_networks = ["127.0.0.1/32"]\nstranger_delay = 0')
        site.pages |= {f"/{name}": page(name, prose(name)) for name in ("own", "far", "farther")}
        site.pages["/sitemap.xml"] = redirect(f"{cdn_url}index.xml")
        cdn.pages["/index.xml"] = sitemap_index(f"{site.url}own.xml", f"{cdn_url}far.xml")
        site.pages["/own.xml"] = sitemap_index(f"{site.url}pages.xml", f"{cdn_url}farther.xml")
        site.pages["/pages.xml"] = urlset(f"{site.url}own")
        cdn.pages |= {f"/{name}.xml": urlset(site.url + name) for name in ("far", "farther")}
        yield SimpleNamespace(paths=world.crawl().paths["site"], scavo=world.scavo, site=site)


def test_sitemaps_may_lie_on_other_hosts(crawled):
    assert crawled.paths >= {"/own", "/far", "/farther"}


def test_a_download_has_its_stated_name_and_type_also_when_it_is_read_again(crawled):
    scavo = crawled.scavo
    assert [(hit.title, hit.type) for hit in scavo.search("welding").hits] == [("Fees.csv", "csv")]
    scavo.configure(f'[[site]]\nurl = "{crawled.site.url}"\ntext.drop = "aside"')
    rebuild(scavo.store, scavo.settings)
    assert [(hit.title, hit.type) for hit in scavo.search("welding fees").hits] == [("Fees.csv", "csv")]


def test_one_header_may_take_up_the_limit_of_all(crawled):
    assert "/long" in crawled.paths
    (failure,) = reports.failures(crawled.scavo.store, crawled.site.url)
    assert (failure.url, failure.reason) == (
        f"{crawled.site.url}too-long",
        "its headers are longer than 256 KB",
    )


def test_a_dead_proxy_is_named(scavo, serve):
    scavo.environment = {
        name: value for name, value in scavo.environment.items() if "proxy" not in name.lower()
    }
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        proxy = f"127.0.0.1:{unused.getsockname()[1]}"
        scavo.configure(f'[crawl]\nproxy = "http://{proxy}"')
        assert f"the proxy {proxy} refused the connection" in scavo.crawl(serve().url, status=1)
