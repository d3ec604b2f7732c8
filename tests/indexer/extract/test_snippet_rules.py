"""`nosnippet`, `max-snippet`, `data-nosnippet` and `unavailable_after`."""

from datetime import UTC, datetime

import pytest
from msgspec import json

from indexer.extract.robots_rules import RobotsRules, robots_rules
from indexer.search.request import Request
from tests.support.loopback import Reply, page, prose
from tests.support.product import ORIGIN
from tests.support.samples import pdf

NOON = datetime(2030, 6, 25, 12, tzinfo=UTC).timestamp()


def meta(content, name="robots"):
    return f'<meta name="{name}" content="{content}">'


def completions(scavo, typed):
    return scavo.searcher.complete(Request.from_parameters({"q": [typed]}, False))


def assert_found_and_never_shown(scavo, path):
    """The page's secret is the word "marzipan"."""
    assert scavo.found("marzipan") == {path}
    for query in ("marzipan", "recipe", "marzipam"):
        assert b"marzipan" not in json.encode(scavo.search(query)).lower()
    assert completions(scavo, "marz") == []


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("NoSnippet", RobotsRules(max_snippet=0)),
        ("max-snippet:0", RobotsRules(max_snippet=0)),
        ("max-snippet:-1, max-image-preview:none", RobotsRules()),
        ("max-snippet: lots", RobotsRules()),
        ("max-snippet: 50, max-snippet:20, max-snippet:-1", RobotsRules(max_snippet=20)),
        ("max-snippet:50, nosnippet", RobotsRules(max_snippet=0)),
        ("unavailable_after: 25 Jun 2030 04:00:00 PST", RobotsRules(expires_at=NOON)),
        ("unavailable_after: Tue, 25 Jun 2030 12:00:00 GMT, nofollow", RobotsRules(False, True, None, NOON)),
        ("nosnippet, unavailable_after: Tuesday, 25-Jun-30 12:00:00 GMT", RobotsRules(False, False, 0, NOON)),
        ("unavailable_after: 2030-06-25T14:00:00+02:00", RobotsRules(expires_at=NOON)),
        (
            "unavailable_after:2030-06-25T12:00:00Z, unavailable_after: 2031-01-01",
            RobotsRules(expires_at=NOON),
        ),
        ("unavailable_after: 25 Jun 2030", RobotsRules(expires_at=NOON - 12 * 3600)),
        ("unavailable_after: June 25, 2030", RobotsRules(expires_at=NOON - 12 * 3600)),
        ("unavailable_after: soon, noindex", RobotsRules(noindex=True)),
    ],
)
def test_rules_read_alike_in_a_tag_and_in_a_header_for_us(rules, expected):
    assert robots_rules([rules]) == robots_rules(headers=rules) == expected
    assert robots_rules(headers=f"otherbot: noindex\nScavo: {rules}") == expected
    assert robots_rules(headers=f"otherbot: {rules}") == RobotsRules()


@pytest.mark.parametrize(
    ("head", "header"), [(meta("nosnippet"), ""), (meta("max-snippet:0", "Scavo"), ""), ("", "nosnippet")]
)
def test_a_page_without_snippets_is_found_and_only_its_title_is_shown(scavo, head, header):
    scavo.configure(f'[[site]]\nurl = "{ORIGIN}"\ntext.fields.dish = {{ selector = "h2" }}')
    body = "<h2 id=marzipan>Marzipan</h2><p>Knead the marzipan.<aside>marzipan</aside>"
    scavo.index({"/a": page("Recipe", body, head=head + meta("Of marzipan", "description"))}, robots=header)
    assert_found_and_never_shown(scavo, "/a")
    assert scavo.found("dish:marzipan") == {"/a"}
    assert completions(scavo, "rec") == ["Recipe"]
    assert scavo.search("recipee").suggestion == "recipe"


def test_a_header_keeps_a_pdfs_text_out_of_snippets(scavo):
    scavo.index({"/a.pdf": pdf("Knead the marzipan", title="Recipe")}, robots="scavo: nosnippet")
    assert_found_and_never_shown(scavo, "/a.pdf")


@pytest.mark.parametrize(
    "markup",
    [
        "<p>Knead<span data-nosnippet>marzipan</span>well",
        "<main>Knead well<section data-nosnippet=false><h1>Marzipan</h1></section></main>",
        "<p>Knead well<div data-nosnippet><a href=/b.pdf>marzipan</a></div>",
        "<p>Knead well <a href=/b.pdf>now <span data-nosnippet>marzipan</span></a>",
        "<p>Knead well<footer><div data-nosnippet><img alt=marzipan></div></footer>",
        "<p>Knead well<h2>With <span data-nosnippet>marzipan</span></h2>",
    ],
)
def test_a_marked_part_is_found_and_only_the_rest_is_shown(scavo, markup):
    scavo.configure(f'[[site]]\nurl = "{ORIGIN}"\ntext.fields.dish = {{ selector = "h1, h2" }}')
    scavo.index({"/a": page("Recipe", markup), "/b.pdf": pdf("Another recipe")})
    assert_found_and_never_shown(scavo, "/a")
    assert scavo.search("knead").hits[0].snippet.startswith("Knead well")
    assert completions(scavo, "kne") == ["knead"]


def test_a_marked_notice_on_every_page_finds_one(scavo):
    scavo.index({f"/{n}": page(f"P{n}", f"{prose(n)}<div data-nosnippet>Cookies</div>") for n in range(6)})
    assert scavo.found("cookies") == {"/0"}


def test_a_snippet_keeps_to_its_limit_and_to_its_match(scavo):
    limits = (1, 8, 9, 12, 40, 100)
    text = f"{prose(1)} marzipan {prose(2)}"
    scavo.index({f"/{n}": page(f"P{n}", text, head=meta(f"max-snippet:{n}")) for n in limits})
    hits = {int(hit.title[1:]): hit for hit in scavo.search("marzipan", fold=0).hits}
    for limit in limits:
        snippet, highlights = hits[limit].snippet, hits[limit].highlights
        assert len(snippet) <= limit
        assert [snippet[start:stop] for start, stop in highlights] == ["marzipan"[:limit]]


def test_a_page_filled_from_its_links_quotes_no_page_without_snippets(scavo):
    scavo.configure(f'[[site]]\nurl = "{ORIGIN}"\ntext.meta_only = true\ntext.missing_meta = "links"')
    head = meta("nosnippet") + meta("marzipan", "description")
    scavo.index({"/": page("Recipe index", "All", ["/a"]), "/a": page("Recipe", "Knead", head=head)})
    assert_found_and_never_shown(scavo, "/a")


def test_a_page_is_hidden_after_its_date(scavo):
    days = {"/past": "Friday, 25-Jun-10 15:00:00 PST", "/future": "2999-01-01"}
    scavo.index(
        {path: page(path, "offer", head=meta(f"unavailable_after: {day}")) for path, day in days.items()}
    )
    scavo.index({"/past.pdf": pdf("offer")}, robots="unavailable_after: Fri, 25 Jun 2010 15:00:00 GMT")
    assert scavo.found("offer") == {"/future"}


@pytest.mark.parametrize("validates", [True, False])
def test_a_crawl_follows_headers_and_asides_that_change_while_the_text_does_not(scavo, serve, validates):
    def site_pages(day, **rules):
        pages = {
            f"/{name}": Reply(page(name, f"offer {name}"), headers={"X-Robots-Tag": rules.get(name, [])})
            for name in ("gains", "loses", "expires")
        }
        return pages | {"/": page("Home", f"Open<aside>{day}</aside>", pages)}

    site = serve(site_pages("monday", loses="nosnippet"), validates=validates)
    scavo.crawl(site.url)
    site.pages = site_pages("friday", gains="nosnippet", expires="unavailable_after: 2010-01-01")
    scavo.crawl(site.url)
    snippets = {hit.title: hit.snippet for hit in scavo.search("offer").hits}
    assert snippets == {"gains": "", "loses": "offer loses"}
    assert (scavo.found("monday"), scavo.found("friday")) == (set(), {"/"})


def test_stored_pages_are_read_again_for_an_index_of_another_format(scavo, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("indexer.extract.version.EXTRACTION_FORMAT", 1)
        earlier.setattr("indexer.index.toc.FORMAT", (1,))
        earlier.setattr("indexer.extract.extractor.robots_rules", lambda *_: RobotsRules())
        scavo.index({"/a": page("Recipe", "Knead the marzipan", head=meta("nosnippet"))})
    printed = scavo.scavo("search", "knead").stdout
    assert "Recipe" in printed
    assert "marzipan" not in printed
