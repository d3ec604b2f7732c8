"""Snippets, spelling, completion and the closest matches."""

import tempfile
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.model.filters import under_label
from indexer.search.request import Request
from tests.support.loopback import page
from tests.support.product import ORIGIN, Product

FILLER = "Nothing of note stands here. " * 200


def marks(hit):
    return [hit.snippet[start:stop] for start, stop in hit.highlights]


def test_the_snippet_is_the_best_passage_and_links_to_its_heading(scavo):
    body = f"""<h2 id="first">One</h2><p>An exam. {FILLER}<section id="due dates"><h2>Two</h2>
        <p>Some rules. {FILLER} Read on. Late exams follow the rules below. {FILLER}</section><h2 id=last>Three</h2>"""
    scavo.index({"/": page("The exam", body)})
    (hit,) = scavo.search("exam rules").hits
    assert hit.snippet.startswith("Late exams follow the rules below. Nothing")
    assert hit.snippet.endswith(" …")
    assert len(hit.snippet) < 240
    assert marks(hit) == ["exams", "rules"]
    assert (hit.url, hit.link) == (ORIGIN + "/", ORIGIN + "/#due%20dates")
    assert hit.title_highlights == [(4, 8)]


def test_a_phrase_is_marked_only_where_it_stands_whole(scavo):
    scavo.index({"/": page("A", "late or early, late fees and other fees")})
    assert marks(scavo.search('"late fees"').hits[0]) == ["late fees"]


def test_a_match_outside_the_body_shows_the_description_or_the_opening(scavo):
    described = page("Zebra", "Body text.", head='<meta name="description" content="All about the zebra.">')
    scavo.index({"/1": described, "/2": page("Zebra", "Opening words."), "/3": page("Zebra")})
    assert {(hit.snippet, *marks(hit)) for hit in scavo.search("zebra").hits} == {
        ("All about the zebra.", "zebra"),
        ("Opening words.",),
        ("",),
    }


noise = st.lists(
    st.sampled_from(
        ["word ", "é" * 90 + " ", "図書館" * 40, "=" * 900, ". ", "<p>", "😀", "a_b-c ", "x" * 3000 + " "]
    ),
    max_size=25,
).map("".join)


@settings(max_examples=25)
@given(st.lists(st.tuples(noise, noise), min_size=4, max_size=8))
def test_a_snippet_is_short_and_marks_its_match_whatever_surrounds_it(surroundings):
    with tempfile.TemporaryDirectory() as folder, patch("os.fsync"):
        scavo = Product(Path(folder))
        scavo.index(
            {f"/{n}": page(f"T{n}", f"<main>{a} Zébra {b}</main>") for n, (a, b) in enumerate(surroundings)}
        )
        hits = scavo.search("zebra", fold=0).hits
    assert [marks(hit) for hit in hits] == [["Zébra"]] * len(surroundings)
    assert all(len(hit.snippet) < 240 for hit in hits)


def test_did_you_mean_is_offered_only_if_it_finds_something(scavo):
    scavo.index(
        {"/a": page("Accommodation", "student rooms, talked about while walking"), "/b": page("Receive mail")}
    )
    expected = {
        "Student acomodation": "Student accommodation",
        '"studnet roms" -mail': '"student rooms" -mail',
        "recieve": "receive",
        "recieve rooms": None,
        "student": None,
        "walked": None,
        "qqqqqq": None,
    }
    assert {q: scavo.search(q).suggestion for q in expected} == expected
    assert scavo.search("recieve", under=ORIGIN + "/a").suggestion is None


def test_completion_offers_words_that_go_with_the_rest(scavo):
    scavo.index(
        {"/a": page("Exams", "examiner fees"), "/b": page("Éxito", "exchange rooms; exams; os.path, pasta")}
    )

    def complete(q):
        return scavo.searcher.complete(Request(q))

    assert complete("Ex")[:2] == ["exams", "éxito"]
    assert complete("fees ex") == ["fees exams", "fees examiner"]
    assert complete("os.pa") == ["os.path"]
    assert complete("fees ") == complete("zz") == complete("") == []


def test_the_closest_matches_leave_the_total_at_zero(scavo):
    scavo.index({"/a": page("A", "late fees"), "/b": page("B", "fees"), "/c": page("C", "図書館の案内")})
    results = scavo.search("late fees zebra", closest=1)
    assert (results.total, results.hits) == (0, [])
    assert [hit.title for hit in results.closest] == ["A", "B"]
    assert [hit.title for hit in scavo.search("図書館はどこですか", closest=1).closest] == ["C"]


def test_private_pages_leave_no_trace_in_public_answers(scavo):
    def public_answers():
        searches = [scavo.search(q, facets=1, closest=1) for q in ("salary", "salray", "fees", "sal*")]
        return searches, scavo.searcher.complete(Request("sa"))

    scavo.index({"/": page("Fees", "sale")})
    before = public_answers()
    scavo.index({"/hr": page("Salary", "fees")}, private=True)
    assert public_answers() == before


def test_a_private_page_is_found_by_those_who_may_see_its_subtree(scavo):
    scavo.index({"/hr": page("Salary", "fees")}, private=True)
    assert (
        scavo.found("salary", private=True)
        == scavo.found("salary", private=(under_label("example.org/hr"),))
        == {"/hr"}
    )
    assert scavo.found("salary", private=(under_label("example.org/other"),)) == set()


@pytest.fixture
def rank_of(scavo):
    scavo.index({"/a": page("Fees"), "/b": page("B", "late fees")})
    return lambda q, path: scavo.searcher.standing(Request(q), ORIGIN + path)


def test_a_matching_page_is_told_its_rank(rank_of):
    second = rank_of("fees", "/b")
    assert (second.rank, second.total, second.hit.title) == (2, 2, "B")


def test_a_page_that_does_not_match_is_told_the_words_it_lacks(rank_of):
    missing = rank_of("late fees", "/a")
    assert (missing.rank, missing.lacks) == (None, ["late"])


def test_a_page_that_is_not_indexed_has_no_rank(rank_of):
    assert rank_of("fees", "/") is None
