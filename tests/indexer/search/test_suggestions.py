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


@pytest.mark.parametrize("mode", ["best", "all"])
@pytest.mark.parametrize("q", ["fafsa", "phd", "where can I park", "park"])
def test_a_word_that_is_meant_is_not_taken_for_one_that_looks_like_it(scavo, q, mode):
    scavo.index({"/": page("Study", "Where can I learn Farsi, PHP or Spark? Parking for Ph.D. students.")})
    assert scavo.search(q, mode=mode).suggestion is None


def test_an_acronym_is_corrected_only_for_a_plain_slip(scavo):
    scavo.index({"/": page("Network", "Sign out of the VPN.")})
    assert [scavo.search(q).suggestion for q in ("OPT", "VNP")] == [None, "vpn"]


def test_completion_offers_words_that_go_with_the_rest(scavo):
    scavo.index(
        {"/a": page("Exams", "examiner fees"), "/b": page("Éxito", "exchange rooms; exams; os.path, pasta")}
    )

    def complete(q):
        return scavo.searcher.complete(Request(q))

    assert complete("Ex")[:2] == ["Exams", "Éxito"]
    assert complete("fees ex") == ["fees exams", "fees examiner"]
    assert complete("os.pa") == ["os.path"]
    assert complete("fees ") == complete("zz") == complete("") == []


@pytest.fixture
def complete(scavo):
    headings = "<h2>5.4. Foreign Keys</h2><h2>Dropping foreign keys:</h2><h2>Locks (advanced) and you</h2>"
    scavo.index(
        {
            "/table": page("CREATE TABLE | The Manual", f"{headings}create the table and analyze it"),
            "/type": page("CREATE TYPE | The Manual", "See also", ["/table"]),
            "/de/": page("Ärger mit Übergrößen", "Die Straße ist breit.", lang="de"),
            "/el": page("Λίστα", "Ρύθμιση του συστήματος", lang="el"),
            "/zh": page("软件包管理", "内容", lang="zh"),
        }
    )
    return lambda q, **parameters: scavo.searcher.complete(
        Request.from_parameters({name: [value] for name, value in {"q": q, **parameters}.items()})
    )


def test_completion_offers_titles_and_headings_as_they_are_spelled(complete):
    expected = {
        "create t": ["CREATE TABLE", "CREATE TYPE", "create the"],
        "foreign k": ["Foreign Keys", "Dropping foreign keys"],
        '"foreign k': ['"Foreign Keys"', '"Dropping foreign keys"'],
        "lang:de arger m": ["lang:de Ärger mit Übergrößen", "lang:de arger mit"],
        "lang:en arger m": [],
        "软件": ["软件包管理", "软件"],
        "stra": ["straße"],
        "συστ": ["συστήματος"],
    }
    assert {q: complete(q) for q in expected} == expected


def test_completion_keeps_to_the_filters(complete):
    assert complete("create t", under=ORIGIN + "/type") == ["CREATE TYPE", "create the"]


def test_no_completion_is_a_syntax_error_in_boolean_mode(complete):
    assert complete("table an", mode="boolean") == ["table analyze"]
    assert complete("table and for", mode="boolean")[0] == "table and Foreign Keys"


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
