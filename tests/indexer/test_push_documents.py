"""What a pushed document may hold."""

import pytest
from msgspec import Raw, json

from indexer.config.crawl import CrawlSettings
from indexer.config.settings import Settings
from indexer.errors import InputError
from indexer.sources.push_batches import MAX_ITEMS, checked, documents_in

URL = "https://example.org/a"


def check(document):
    raw = Raw(document if isinstance(document, bytes) else json.encode(document))
    return checked(7, raw, Settings(CrawlSettings(max_size_mb=0.01)), lambda url: True)


@pytest.mark.parametrize(
    "url",
    [
        *("javascript:alert(1)", "data:text/html,x", "file:///etc/passwd", "ftp://example.org/", "/a", ""),
        *("//example.org/a", "example.org/a", "https://", "https://ann:secret@example.org/", "https://a b/"),
        *(
            "https://example.org\\@other.example/",
            "java\nscript:x",
            f"{URL}\0b",
            f"{URL}#3",
            URL + "a" * 9000,
        ),
    ],
    ids=lambda url: repr(url[:40]),
)
def test_an_address_that_is_no_safe_and_whole_link_is_refused(url):
    refusal = check({"url": url, "text": "x"})
    assert (refusal.index, refusal.url) == (7, url[:300])
    assert "address" in refusal.error


def test_an_address_is_stored_as_a_crawl_would_spell_it():
    source = check({"url": 'HTTPS://Example.org:443/x/../a "b"?utm_source=x#/item/1', "text": "x"})
    assert source.url == "https://example.org/a%20%22b%22#/item/1"


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"text": None}, "either `text` or `html`"),
        ({"html": "<p>x"}, "either `text` or `html`"),
        ({"text": " "}, "neither a title nor any text"),
        ({"text": "x" * 20_000}, "crawl.max_size_mb"),
        ({"privat": True}, "unknown field `privat`"),
        ({"private": "yes"}, "$.private"),
        ({"private": None}, "$.private"),
        ({"title": 3}, "$.title"),
        ({"language": "English"}, "`language`"),
        ({"date": "yesterday"}, "`date` must be a date"),
        ({"date": "2999-01-01"}, "give `starts`"),
        ({"expires": "0001-01-01"}, "`expires`"),
        ({"kind": "recipe"}, "article, person"),
        ({"kind": "course", "starts": "2027-01-01"}, "only for the kind event"),
        ({"starts": "2027-01-02", "ends": "2027-01-01"}, "`ends`"),
        ({"image": "javascript:alert(1)"}, "`image`"),
        ({"fields": {"Room number": "7"}}, "'Room number'"),
        ({"fields": {"room": {"floor": 7}}}, "$.fields"),
        ({"fields": {"room": "7" * 1001}}, "1000"),
    ],
)
def test_a_bad_document_is_named_with_its_cause(keys, cause):
    refusal = check({"url": URL, "text": "x"} | keys)
    assert refusal.url == URL
    assert cause in refusal.error


@pytest.mark.parametrize("raw", [b"3", b"null", b"{}", b'{"url": 3}', b'{"url": "\xff", "text": "x"}'])
def test_something_that_has_no_address_is_named_by_its_place(raw):
    assert (check(raw).index, check(raw).url) == (7, None)


@pytest.mark.parametrize(
    "body", [b"", b"[{}", b"url=x", b"[" * 100_000, json.encode([0] * (MAX_ITEMS + 1))], ids=len
)
def test_a_body_that_is_no_json_or_has_too_many_items_is_refused_whole(body):
    with pytest.raises(InputError):
        documents_in(body)


ONE = '{"url": "https://example.org/a", "text": "caf\u00e9"}'


def texts(body):
    """The text of each document, or None if it is refused."""
    return [getattr(check(bytes(raw)), "body", None) for raw in documents_in(body)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("shape", ["[{0}, {0}]", "{0}\n{0}", "\n{0}\r\n\r\n{0}\r\n"])
def test_a_batch_is_a_list_or_has_a_document_on_each_line(shape, encoding):
    assert texts(shape.format(ONE).encode(encoding)) == ["café".encode()] * 2


def test_a_broken_line_costs_only_itself():
    assert texts(f"{ONE[:-1]}\n{ONE}\nNaN".encode()) == [None, "café".encode(), None]


def test_a_mistake_in_a_document_of_several_lines_is_named_as_such():
    with pytest.raises(InputError, match="trailing comma"):
        documents_in(b'{\n"url": "https://example.org/a",\n"text": "x",\n}')


def test_too_many_lines_are_refused():
    with pytest.raises(InputError, match="may hold"):
        documents_in(b"{}\n" * (MAX_ITEMS + 1))


def test_half_of_an_emoji_is_dropped_and_costs_no_document():
    cut = rb'{"url": "https://example.org/b", "text": "\ud83d\ude00 \\ud83d cut\ud83d"}'
    assert texts(b"[%b, %b]" % (ONE.encode(), cut)) == ["café".encode(), "😀 \\ud83d cut".encode()]
