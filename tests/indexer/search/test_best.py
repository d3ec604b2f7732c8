"""Mode `best` by words alone: questions, missing words, strict parts, corrections and acronyms."""

import pytest

from indexer.search.request import Request
from tests.support.loopback import page
from tests.support.product import ORIGIN, Product

_PAGES = {
    "/password": page(
        "Passwords", "Change a password on the account page. A forgotten password can be reset."
    ),
    "/chat": page("Blog", "How do I feel? How do I look? I do wonder how my day will change. How do I know?"),
    "/tuition": page("Tuition", "Tuition and fees for each semester. Law students pay a higher tuition."),
    "/fees": page("Late fees", "The library charges late fees for overdue books."),
    "/parking": page("Parking", "A parking permit for one semester. Fees are paid online."),
    "/hr": page("Human Resources", "Contracts, payroll and leave for all employees."),
    "/memo": page("Memo", "Ask Counseling and Psychological Services (CAPS) about stress."),
    "/counseling": page("Counseling and Psychological Services", "Free appointments for students."),
    "/walk-in": page("Walk-in hours", "CAPS is open on Mondays."),
    "/circuits": page("Faculty of Electrical Engineering", "Circuits and motors."),
    "/it": page("IT desk", "The IT desk repairs laptops."),
    "/bikes": page("Bicycle desk", "This desk repairs bicycles and lends cakes of soap. Room B104."),
    "/zh": page("图书馆", "图书馆每天上午八点开门。", lang="zh"),
}


@pytest.fixture(scope="module")
def college(tmp_path_factory):
    product = Product(tmp_path_factory.mktemp("college"))
    product.index(_PAGES)
    return product


def _best(product, q, **parameters):
    return product.ranked(q, mode="best", **parameters)


def test_best_is_the_mode_when_none_is_given(college):
    assert college.ranked("late fees zeppelin", mode="")[0] == "/fees"


def test_question_words_do_not_outweigh_the_subject(college):
    assert _best(college, "how do I change my password")[0] == "/password"


def test_question_words_of_another_language_are_not_missed(college):
    assert college.search("wo kann ich parking permit", mode="best").hits[0].lacks == []


def test_a_question_word_in_capitals_is_a_name(college):
    assert _best(college, "where is the IT desk")[0] == "/it"


def test_a_chinese_question_finds_the_page_about_its_subject(college):
    assert _best(college, "图书馆什么时候开门") == ["/zh"]


def test_a_hit_names_the_words_that_it_lacks_as_they_were_typed(college):
    hits = college.search("the Parking permit for Zeppelins", mode="best").hits
    assert [hit.lacks for hit in hits] == [["Zeppelins"]]


def test_a_hit_with_one_of_two_choices_does_not_lack_the_other(college):
    q = "parking OR tuition zeppelins"
    assert [hit.lacks for hit in college.search(q, mode="best").hits] == [["zeppelins"]] * 2
    assert college.searcher.standing(Request(q), f"{ORIGIN}/parking").lacks == ["zeppelins"]


def test_one_word_of_many_is_not_enough(college):
    assert _best(college, "overdue volcano eruption forecast") == []


@pytest.mark.parametrize(
    ("q", "expected"),
    [
        ('"late fees" semester', {"/fees"}),
        ("+permit fees", {"/parking"}),
        ("fees -law -library", {"/parking"}),
        ("permit OR overdue fees", {"/parking", "/fees"}),
        ("title:fees semester", {"/fees"}),
        ("fees lang:zh", set()),
        ("lang:zh", {"/zh"}),
        ("+zeppelin fees", set()),
        ("?!", set()),
    ],
)
def test_operators_stay_strict(college, q, expected):
    assert set(_best(college, q)) == expected


def test_a_plain_slip_is_corrected_and_searched(college):
    results = college.search("tution", mode="best")
    assert (results.corrected, results.suggestion, results.hits[0].title) == (True, "tuition", "Tuition")


def test_a_query_can_be_searched_as_typed(college):
    results = college.search("tution", mode="best", correct=0)
    assert (results.corrected, results.suggestion, results.total) == (False, "tuition", 0)


@pytest.mark.parametrize("q", ["lakes", "B105", '"tution"', "+tution", "CAPZ"])
def test_another_word_a_code_or_a_strict_word_is_not_corrected_unasked(college, q):
    results = college.search(q, mode="best")
    assert (results.corrected, results.total) == (False, 0)


def test_an_acronym_that_a_page_explains_finds_its_words(college):
    assert set(_best(college, "caps")) == {"/memo", "/counseling", "/walk-in"}


def test_the_words_of_an_explained_acronym_find_it(college):
    assert "/walk-in" in _best(college, "counseling and psychological services")


def test_the_initials_of_a_title_find_it(college):
    assert _best(college, "hr") == ["/hr"]


def test_an_ordinary_word_is_not_taken_for_initials(college):
    assert "/circuits" not in _best(college, "fee")


def test_the_exact_modes_know_no_acronyms(college):
    assert college.found("caps", mode="any") == {"/memo", "/walk-in"}


def test_a_private_page_teaches_visitors_no_acronym(scavo):
    scavo.configure('[[site]]\nurl = "https://example.org/staff/"\ncrawl.public = false')
    scavo.index(
        {
            "/staff/plan": page("Plan", "The Big Layoff Round (BLR)."),
            "/news": page("News", "A big layoff round."),
        }
    )
    assert (_best(scavo, "BLR"), set(_best(scavo, "BLR", private=True))) == ([], {"/news", "/staff/plan"})
