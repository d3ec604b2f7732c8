from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from werkzeug.datastructures import MultiDict

from indexer.errors import InputError
from tests.support.loopback import page
from tests.support.pages import MARKUP, assert_inert, hits, link, parsed, text_of
from webui.views.htsearch import search_parameters

HTSEARCH = "/cgi-bin/htsearch"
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
        posted = visitor.post(HTSEARCH, data=form, content_type="application/x-www-form-urlencoded")
        assert hits(parsed(visitor.get(f"{HTSEARCH}?{form}"))) == hits(parsed(posted)) == expected, form


def test_the_next_page_keeps_the_search_and_short_has_no_excerpts(visitor):
    form = {
        "words": "quince",
        "restrict": "/docs/",
        "sort": "revtitle",
        "matchesperpage": 1,
        "format": "builtin-short",
    }
    first = parsed(visitor.post(HTSEARCH, data=form))
    second = visitor.get(link(first, "Next"))
    assert (hits(first), hits(parsed(second))) == ([A], [B])
    assert "jelly" not in text_of(parsed(second))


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
    assert_inert(parsed(visitor.get(HTSEARCH, query_string={"words": MARKUP, "restrict": MARKUP})))


def test_dates_may_count_back_from_today():
    def days(**form):
        found = search_parameters(MultiDict(form), date(2026, 3, 10))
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
        parameters = search_parameters(MultiDict(form), date(2026, 3, 10))
    except InputError:
        return
    assert int(parameters["page"][0]) >= 1
    assert all(date.fromisoformat(day) for day in parameters.get("since", ()))
