"""Spelling, completion and the closest matches."""

import pytest

from indexer.model.filters import under_label
from indexer.search.request import Request
from tests.support.loopback import page
from tests.support.product import ORIGIN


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
