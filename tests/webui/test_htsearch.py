from datetime import date
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from werkzeug.datastructures import MultiDict

from indexer.errors import InputError
from indexer.query.parse import QueryOptions
from tests.support.loopback import page
from tests.support.pages import MARKUP, assert_inert, hits, link, parsed, text_of
from webui.views.htsearch import search_parameters

HTSEARCH = "/cgi-bin/htsearch"
URL_ENCODED = "application/x-www-form-urlencoded"
PAGES = {
    "/docs/a.html": ("Cherry", "quince jam città", "2001-03-01"),
    "/docs/old/b.html": ("Apple", "quince jelly", "1999-12-31"),
    "/news/c.htm": ("Banana", "medlar jam", "2003-06-15"),
}
A, B, C = PAGES


@pytest.fixture(autouse=True)
def _pages(scavo):
    scavo.index(
        {
            path: page(title, text, head=f"<meta name=date content={day}>")
            for path, (title, text, day) in PAGES.items()
        }
    )


def test_forms_find_what_htsearch_would(visitor):
    both = "words=quince+medlar&method=or&"
    for form, expected in {
        "config=htdig&restrict=&exclude=&method=and&format=builtin-long&words=quince+jam": [A],
        "words=jam+not+quince&method=boolean": [C],
        "words=citt%E0": [A],
        "words=citt%C3%A0": [A],
        both + "sort=title": [B, C, A],
        both + "sort=revtitle": [A, C, B],
        both + "sort=time": [C, A, B],
        both + "sort=revdate&matchesperpage=500": [B, A, C],
        "words=jam;sort=title;matchesperpage=1;page=2": [A],
        both + "sort=title&keywords=jam": [C, A],
        "words=jelly+or+medlar&method=boolean&keywords=jam": [C],
        "keywords=quince&keywords=jam&method=or": [A],
        both + "sort=title&restrict=/old/|/news/": [B, C],
        both + "restrict=/docs/&exclude=old&exclude=none": [A],
        both + r"sort=title&restrict=[\.htm$|^https://.*/old]": [B, C],
        both + "sort=title&startyear=00": [C, A],
        both + "sort=title&startyear=99&endyear=2001&endmonth=3": [B, A],
    }.items():
        posted = visitor.post(HTSEARCH, data=form, content_type=URL_ENCODED, follow_redirects=True)
        assert hits(parsed(visitor.get(f"{HTSEARCH}?{form}"))) == hits(parsed(posted)) == expected, form


def test_the_next_page_keeps_the_search_and_short_has_no_excerpts(visitor):
    form = {
        "words": "quince",
        "restrict": "/docs/",
        "sort": "revtitle",
        "matchesperpage": 1,
        "format": "builtin-short",
    }
    first = parsed(visitor.post(HTSEARCH, data=form, follow_redirects=True))
    second = visitor.get(link(first, "Next"))
    assert (hits(first), hits(parsed(second))) == ([A], [B])
    assert "jelly" not in text_of(parsed(second))


def test_a_posted_form_leads_to_an_address_that_back_can_return_to(visitor):
    answer = visitor.post(HTSEARCH, data={"words": "medlar"})
    assert (answer.status_code, answer.location) == (303, "/search?q=medlar&mode=all&page=1")


def test_a_posted_form_too_long_for_an_address_is_answered_at_once(visitor):
    form = {"words": "medlar", "exclude": "|".join(f"/{'old' * 20}{n}/" for n in range(60))}
    assert hits(parsed(visitor.post(HTSEARCH, data=form))) == [C]


def test_the_worst_first_and_no_excerpts_are_shown_as_chosen_and_a_new_search_drops_them(visitor):
    found = parsed(visitor.get(HTSEARCH + "?words=quince&sort=revscore&format=short"))
    assert text_of(found, ".sort summary") == "Sort by Least relevant first"
    assert "Show titles only" in text_of(found, ".chip")
    by_relevance = hits(parsed(visitor.get(link(found, "Relevance"))))
    assert by_relevance == hits(found)[::-1]
    again = parsed(visitor.get("/search", query_string=dict(found.get_element_by_id("search").form_values())))
    assert hits(again) == by_relevance
    assert "jelly" in text_of(again, ".snippet")


@pytest.mark.parametrize("typed", ["cœur", "שלום", "città €5 שלום"])
def test_words_from_a_latin_1_page_arrive_as_typed(visitor, typed):
    sent = typed.encode("cp1252", "xmlcharrefreplace")
    parts = b'--b\r\nContent-Disposition: form-data; name="words"\r\n\r\n%s\r\n--b--\r\n' % sent
    for answer in (
        visitor.get(f"{HTSEARCH}?words={quote(sent)}"),
        visitor.post(
            HTSEARCH, data=parts, content_type="multipart/form-data; boundary=b", follow_redirects=True
        ),
    ):
        assert parsed(answer).get_element_by_id("search").fields["q"] == typed


@pytest.mark.parametrize(
    "words",
    [
        "quince -jelly",
        "medlar -quince",
        "+quince medlar",
        "the medlar",
        "jelly or (medlar)",
        '"medlar jam',
        "-jelly",
    ],
)
def test_keywords_only_narrow_what_any_of_the_words_find(scavo, visitor, words):
    scavo.index({"/d": page("Damson", "the jam, or not")})

    def found(**form):
        return set(hits(parsed(visitor.get(HTSEARCH, query_string={"method": "or", **form}))))

    assert found(words=words, keywords="jam") == found(words=words) & found(words="jam")


def test_bad_forms_are_refused_and_typed_text_stays_text(visitor):
    for name, value in [
        ("method", "x"),
        ("sort", "x"),
        ("page", "x"),
        ("restrict", "[(a+)+]"),
        ("endmonth", "13"),
    ]:
        answer = visitor.get(HTSEARCH, query_string={"words": "jam", "endyear": "2001", name: value})
        assert (answer.status_code, name in answer.text or value in answer.text) == (400, True)
    assert visitor.post(HTSEARCH, data={"words": "x" * 100_000}).status_code == 413
    assert visitor.post(HTSEARCH, data="x", content_type="multipart/form-data; boundary=b").status_code == 400
    assert_inert(parsed(visitor.get(HTSEARCH, query_string={"words": MARKUP, "restrict": MARKUP})))


def test_dates_may_count_back_from_today():
    def days(**form):
        found = search_parameters(MultiDict(form), date(2026, 3, 10), QueryOptions())
        return [*found.get("since", ()), *found.get("until", ())]

    assert days(startday="-90") == ["2025-12-10"]
    assert days(startmonth="-3", endmonth="-1") == ["2025-12-01", "2026-02-28"]
    assert days(startyear="-2", endyear="2025", endmonth="4", endday="31") == ["2024-01-01", "2025-04-30"]
    assert days(startmonth="4", endmonth="5") == []


NAMES = ["words", "keywords", "restrict", "page", "startyear", "startmonth", "endday", "endyear"]


@settings(max_examples=200)
@given(st.dictionaries(st.sampled_from(NAMES), st.text("[]|\\.*a( ") | st.integers(-(10**6), 10**6).map(str)))
def test_any_form_is_translated_or_refused(form):
    try:
        parameters = search_parameters(MultiDict(form), date(2026, 3, 10), QueryOptions())
    except InputError:
        return
    assert int(parameters["page"][0]) >= 1
    assert all(date.fromisoformat(day) for day in parameters.get("since", ()))
