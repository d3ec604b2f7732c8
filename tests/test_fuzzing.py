"""Our own parsers end in a result or in a message for the user, whatever they are given.

SCAVO_FUZZ_EXAMPLES=10000 makes it a longer search.
"""

import gzip
import os
import re
from contextlib import suppress
from urllib.parse import urlencode

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from crawler.discovery.robots_txt import Robots
from crawler.discovery.seed_lists import parse_list
from crawler.discovery.sitemaps import read_listing
from crawler.options import Options
from indexer.config.home import Home
from indexer.errors import InputError, UnreadableError
from indexer.extract import file_types
from indexer.htdig.importer import translate
from indexer.htdig.url_patterns import url_patterns
from indexer.query.wordlists import read_common_words, read_synonyms
from indexer.urls.identity import page_id, resolve, typed_url
from indexer.urls.scope import first_match
from indexer.urls.subtrees import sites_of, subtrees_of, typed_site, typed_subtree
from tests.support.loopback import page, urlset
from tests.support.product import Product
from webui import create_app

fuzz = settings(max_examples=int(os.environ.get("SCAVO_FUZZ_EXAMPLES", 100)))


def texts(pieces, *more, most=12):
    """A strategy for texts made of pieces of a syntax, with a little of anything between them."""
    piece = st.sampled_from([*pieces.split(), *more, " "])
    return st.lists(st.one_of(piece, piece, piece, st.text(max_size=2)), max_size=most).map("".join)


URL_PIECES = (
    "http:// https:// file:/// // a.test A.test é xn-- [::1] [ ] : :80 :99999 @"
    " / .. . ? & = ; # % %00 %2F %ff { } ^ $ * \\"
)
addresses = st.tuples(
    st.sampled_from(["", "http://", "http://a.test/"]), texts(URL_PIECES, "\0", "\udcff", "\t")
).map("".join)
queries = texts(
    '" “ ( ) - * : + # _ late fees l é 東 京 ß ﬁ ½ ׳ a.test site: under: type: title: url: language: year: 2024 http://',
    *(" and ", " or ", " not ", "\u0301", "\u05b0", "\u0640", "\0"),
)
values = st.one_of(
    addresses, queries, texts("0 1 9 99999 2024 - 02 12 31 ² ٣ W [ ] | .* true date title and rev", most=4)
)


@pytest.fixture(scope="module")
def visitor(tmp_path_factory):
    scavo = Product(tmp_path_factory.mktemp("fuzzed"))
    scavo.index(
        {"/a": page("Late fees", "late fees 東京 é straße"), "/b/c": page("Law", "fees", ["/a"], lang="it")}
    )
    scavo.home.synonyms_file.write_text("late fees, l\n東京 => é")
    app = create_app(scavo.home.path)
    app.testing = True
    return app.test_client()


def status_of(visitor, path, parameters):
    return visitor.get(f"{path}?{urlencode(parameters, errors='surrogateescape')}").status_code


@fuzz
@given(
    st.sampled_from(["/api/search", "/api/suggest", "/search", "/feed.atom"]),
    queries,
    st.sampled_from(["all", "any", "boolean"]),
    st.sampled_from(["word", "prefix", "part"]),
)
def test_any_query_is_answered_or_refused(visitor, path, q, mode, match):
    asked = {"q": q, "mode": mode, "match": match, "closest": 1, "facets": 1, "explain": 1}
    assert status_of(visitor, path, asked) in (200, 302, 400)


PARAMETERS = (
    "site not_site prefer_site under type language year since until sort reverse page per_page fold restrict exclude"
    " words keywords method matchesperpage format startyear startmonth startday endyear endmonth endday"
)


@fuzz
@given(
    st.sampled_from(["/api/search", "/search", "/feed.atom", "/cgi-bin/htsearch"]),
    st.dictionaries(st.sampled_from(PARAMETERS.split()), values, min_size=1, max_size=2),
)
def test_any_parameter_is_accepted_or_refused(visitor, path, parameters):
    assert status_of(visitor, path, {"q": "fees", "words": "fees"} | parameters) in (200, 400)


@fuzz
@given(addresses)
def test_any_address_is_normalized_or_refused(typed):
    for read in (typed_site, typed_subtree, typed_url):
        with suppress(InputError):
            assert isinstance(read(typed), str)
    if url := resolve(typed, "http://a.test/b/"):
        assert page_id(resolve(url)) == page_id(url)
        assert subtrees_of(url)[0] == sites_of(url)[0]
        assert "/" not in file_types.extension(url)


@fuzz
@given(texts("[ ] | \\ . .* .+ ^ $ ( ) ? * a / -"), addresses)
def test_any_url_pattern_is_translated_or_refused(pattern, url):
    with suppress(InputError):
        patterns = url_patterns(pattern) + url_patterns(f"[{pattern}]")
        assert first_match(url, patterns) in (None, *patterns)


@fuzz
@given(texts(URL_PIECES + ' , " < > ( ) ]( - 1.', "\n", "\r\n", "\t", "\ufeff", most=20))
def test_any_list_yields_only_usable_addresses(text):
    for url in parse_list(text).urls:
        assert isinstance(page_id(url), int)


@fuzz
@given(st.sampled_from(["start", "depth", "max_pages", "max_time", "seed", "topic", "include"]), values)
def test_any_argument_of_a_spider_is_accepted_or_refused(name, value):
    with suppress(InputError):
        assert Options.read("site", {"start": "a.test", name: value}).start.startswith("http")


@fuzz
@given(texts(", ; => = # a b é 東 C++", "\n", "\t", "\r\n", "\ufeff", "\u0301"))
def test_no_word_list_yields_an_empty_entry(text):
    assert all(read_common_words(text))
    assert all(words and all(map(all, synonyms)) for words, synonyms in read_synonyms(text).items())


ATTRIBUTES = (
    "start_url limit_urls_to exclude_urls bad_querystr bad_extensions max_doc_size max_hop_count server_max_docs"
    " timeout server_wait_time authorization user_agent http_proxy local_urls external_parsers title_factor"
    " backlink_factor date_factor search_algorithm bad_word_list synonym_dictionary include a"
)
# With no slash at its start, a file that the text names lies in the test's own folder.
conf_values = texts(
    "http://a.test/ http://b.test:99999/x a . : , = -> - 0 1 99999999999 ${a} $(start_url) ` \" ' [ ] | exact é",
    *("\\\n", "\0", "\x7f", " # ", "\n<server a.test>\n", "\n</server>\n"),
    most=5,
).filter(lambda text: not re.search(r"(?<![:/t9<])/", text))


@fuzz
@given(st.lists(st.tuples(st.sampled_from(ATTRIBUTES.split()), conf_values), max_size=3))
@example([("include", "\0")])
def test_any_htdig_conf_is_imported_or_refused(tmp_path_factory, attributes):
    conf = tmp_path_factory.getbasetemp() / "fuzzed.conf"
    lines = [("start_url", "http://a.test/"), ("common_dir", "."), *attributes]
    conf.write_text("".join(f"{name}: {value}\n" for name, value in lines))
    with suppress(InputError):
        home = Home(conf.parent / "unused")
        assert "[[site]]" in translate(home, conf).files[home.settings_file]


@fuzz
@given(
    texts(
        "User-agent: Disallow: Allow: Crawl-delay: Sitemap: * scavo / a $ % %2 é # 1e9 nan -1 ? //",
        "\n",
        "\n",
        "\r",
        most=20,
    ),
    addresses,
)
def test_any_robots_txt_gives_a_bounded_delay_and_quotes_its_refusals(text, typed):
    robots = Robots.parse(f"User-agent: *\n{text}".encode())
    assert 0 <= robots.delay <= 60
    if refusal := robots.refusal(resolve(typed, "http://a.test/") or "http://a.test/"):
        assert "“Disallow: " in refusal


@fuzz
@given(
    st.integers(0, 200),
    texts("< > </ & &a; <url> </url> <loc> <![CDATA[ ]]> 0000- 9999-12-31 \" encoding='x'", most=3),
    st.booleans(),
)
def test_a_damaged_sitemap_yields_web_addresses_or_a_reason(place, damage, is_zipped):
    body = urlset(("/a", "2020-01-01"), "/b").encode()
    body = gzip.compress(body, mtime=0) if is_zipped else body
    with suppress(UnreadableError):
        entries = read_listing(body[:place] + damage.encode() + body[place:], "https://example.org/", True)
        assert all(entry.url.startswith("http") for entry in entries or ())
