"""A page's links: their addresses and texts, and the items that they make."""

from itertools import product

import pytest

from indexer.extract.extractor import extract
from indexer.extract.source import Source
from indexer.model.content import unpack_content
from indexer.urls.identity import MAX_URL_LENGTH, absolute
from indexer.urls.local_links import resolve_link

PAGE = "https://example.org/a/b/page"


def links_of(html, url=PAGE):
    return extract(Source(url, html.encode(), "text/html; charset=utf-8")).links


@pytest.mark.parametrize(
    ("url", "base"),
    [
        (PAGE, PAGE),
        (PAGE, "HTTP://Example.org:80/x%20y/z?q=a/b"),
        (PAGE, "https://example.org/(S(aaaaaaaaaaaaaaaaaaaaaaaa))/x;jsessionid=1/"),
        (PAGE, "file:///etc/"),
        (PAGE, "mailto:a@example.org"),
        ("file:///docs/a%20b/page.html", "file:///docs/a%20b/page.html"),
        ("file:///docs/page.html", "https://example.org/a/"),
    ],
)
def test_a_plain_link_leads_where_resolving_it_would(url, base):
    ways = ("", "/", "//", "./", "../", "../" * 5, "/../", "https://Other.example:443/")
    rests = (
        "x",
        "x/",
        "x/y-1.html",
        "~x/_y",
        "x//y",
        "x/../y",
        "x/.",
        ".x",
        "x:y",
        "x?y",
        "x" * MAX_URL_LENGTH,
    )
    for href in map("".join, product(ways, rests)):
        expected = resolve_link(href, base, url.startswith("file:"))
        found = links_of(f'<base href="{base}"><a href="{href}">text</a>', url)
        assert [link.url for link in found] == ([expected] if expected else []), href


def test_an_address_is_the_same_with_and_without_a_base():
    forms = (
        "https://example.org/a?b={0}c{0}",
        "https://example.org/a{0}",
        "https://a{0}b@example.org/",
        "ftp://a/{0}",
    )
    for form, code in product(forms, range(0x180)):
        address = form.format(chr(code))
        assert absolute(address, PAGE) == absolute(address, None)


@pytest.mark.parametrize(
    ("inner", "text"),
    [
        ("<code>os.<b>path</b></code>\n module", "os.path module"),
        ("two<br>lines", "two lines"),
        (" <img alt=Logo> ", "Logo"),
        ("&nbsp;<u></u><img alt=Logo>", "Logo"),
    ],
)
def test_a_link_has_the_text_that_is_shown(inner, text):
    assert [link.text for link in links_of(f"<a href=x>{inner}</a>")] == [text]


def test_only_a_page_that_can_be_rendered_is_grouped_by_its_scripts():
    body = b"<script src=app.js></script><p>text"
    assert extract(Source(PAGE, body, "text/html")).hints.script_group
    assert not extract(Source("file:///docs/page.html", body, "")).hints.script_group


def test_a_list_item_is_noted_once_for_each_target():
    rows = [("a", "More"), ("b", "More"), ("b", "Second"), ("c", "Third")]
    html = "".join(f"<p><a href={href}>{text}</a> on {href}" for href, text in rows)
    content = unpack_content(extract(Source(PAGE, html.encode(), "text/html")).copy.content)
    assert list(content.outline.items) == ["More on a", "More on b", "Third on c"]
