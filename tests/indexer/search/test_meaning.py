"""Mode `best` with the real model: what is found by meaning, and what never is."""

import pytest
from msgspec import json

from indexer.admin.why import why
from indexer.search.request import Request
from tests.support.loopback import page
from tests.support.model import enrich, meaning_on  # noqa: F401
from tests.support.product import ORIGIN, Product

_FILLER = "<p>The committee met in March and approved the minutes of its earlier meeting.</p>" * 12
_PAGES = {
    "/housing": page(
        "Residence halls", "First-year students live on campus in shared rooms with a roommate."
    ),
    "/tuition": page("Tuition", "Tuition for undergraduates is $12,000 a semester, plus fees."),
    "/parking": page("Parking", "Leave your vehicle in lot B with a permit."),
    "/gym": page("Recreation centre", "Weights, treadmills and a swimming pool for exercise."),
    "/minutes": page(
        "Minutes",
        f"{_FILLER}<h2>Rules</h2><p>Dogs, cats and other animals are forbidden in all buildings.</p>",
    ),
    "https://law.example.org/fees": page("Charges", "The price of a law degree is $20,000 a year."),
}
_PRIVATE = '[[site]]\nurl = "https://example.org/staff/"\ncrawl.public = false\n'


@pytest.fixture(scope="module")
def university(tmp_path_factory):
    product = Product(tmp_path_factory.mktemp("university"))
    product.index(_PAGES)
    enrich(product)
    return product


def _by_meaning(product, q, **parameters):
    return product.ranked(q, mode="best", **parameters)


@pytest.mark.parametrize(
    ("q", "expected"),
    [("dormitories", "/housing"), ("what does college cost", "/tuition"), ("fitness workout", "/gym")],
)
def test_a_page_is_found_without_any_of_the_words(university, q, expected):
    assert _by_meaning(university, q)[0] == expected


def test_a_passage_is_quoted_if_it_has_the_questions_words_and_its_meaning(university):
    quoted = {
        q: (answer := university.search(q, mode="best", answer=1).answer) and answer.url
        for q in ("how much is tuition", "what does college cost", "who repairs the treadmills")
    }
    assert list(quoted.values()) == [f"{ORIGIN}/tuition", None, None]


def test_a_whole_passage_is_given_by_its_meaning_alone(university):
    (passage,) = university.search("are pets allowed", mode="best", passages=3).hits[0].passages
    assert "Dogs, cats and other animals are forbidden in all buildings." in passage.text


def test_a_passage_deep_in_a_page_is_found(university):
    hit = university.search("are pets allowed", mode="best").hits[0]
    assert (hit.title, hit.lacks) == ("Minutes", ["pets", "allowed"])
    assert "Dogs, cats" in hit.snippet


@pytest.mark.parametrize("q", ["how do I bake sourdough bread", "volcano eruption in march"])
def test_a_query_on_another_subject_finds_nothing(university, q):
    assert _by_meaning(university, q) == []


@pytest.mark.parametrize("mode", ["all", "any", "boolean"])
def test_the_exact_modes_ignore_meaning(university, mode):
    assert university.found("dormitories", mode=mode) == set()


@pytest.mark.parametrize(
    "q", ["dormitories -roommate", '"dormitories"', "+dormitories", "dormitories type:pdf"]
)
def test_meaning_gets_past_no_operator(university, q):
    assert "/housing" not in _by_meaning(university, q)


def test_a_filter_applies_before_the_nearest_pages_are_taken(university):
    assert _by_meaning(university, "undergraduate tuition per semester", site="law.example.org") == ["/fees"]


@pytest.mark.parametrize(
    "q", ["what does college cost", "price of a degree", "where students live and exercise"]
)
def test_a_facets_count_is_the_total_of_its_filter(university, q):
    facets = university.search(q, mode="best", facets=1).facets
    assert facets["site"]
    for site, count in facets["site"].items():
        assert count == university.search(q, mode="best", site=site).total
    assert sum(facets["host"].values()) == university.search(q, mode="best", type="html").total


def test_a_real_word_that_the_site_lacks_is_not_corrected(university):
    assert not university.search("dripping parting", mode="best").corrected
    assert university.search("parkng", mode="best").corrected


def test_no_other_word_is_suggested_for_one_that_finds_pages_by_its_meaning(university):
    found = university.search("cars", mode="best")
    assert (found.total > 0, found.suggestion) == (True, None)
    assert university.search("cars").suggestion


@pytest.mark.slow
def test_the_plural_of_a_real_word_is_no_slip_either(scavo):
    scavo.index({"/housing": _PAGES["/housing"], "/office": page("Office", "Hand in your forms here.")})
    enrich(scavo)
    found = scavo.search("dorms", mode="best")
    assert (found.hits[0].title, found.suggestion) == ("Residence halls", None)


def test_the_explanation_has_meaning_among_parts_that_add_up(university):
    hit = university.search("cost of tuition", mode="best", explain=1).hits[0]
    parts = {part.name: part.score for part in hit.explanation}
    assert parts["a passage with this meaning"] > 0
    assert sum(parts.values()) == pytest.approx(hit.score, rel=1e-4)


def test_why_tells_that_a_pages_meaning_is_too_far(university):
    sections = dict(why(university.store, university.searcher, ORIGIN + "/parking", "dormitories").sections)
    similarity, verdict = sections["For “dormitories”"]
    assert similarity.startswith("Its nearest passage has a similarity of")
    assert verdict.endswith("it lacks dormitories, and its meaning is not near enough.")


@pytest.mark.parametrize(
    ("path", "q", "cause"),
    [
        ("/housing", "dormitories -roommate", "a phrase, +word, filter or NOT rules it out."),
        (
            "/parking",
            "where are the dormitories",
            "it lacks dormitories, and its meaning is not near enough.",
        ),
    ],
)
def test_why_names_only_what_keeps_a_page_out(university, path, q, cause):
    sections = dict(why(university.store, university.searcher, ORIGIN + path, q).sections)
    assert sections[f"For “{q}”"][-1].endswith(f": {cause}")


def test_private_pages_change_no_answer_by_meaning(scavo):
    def answers():
        queries = ["dormitories", "what does college cost", "how do I bake sourdough bread"]
        return [json.encode(scavo.search(q, mode="best", explain=1, facets=1)) for q in queries]

    scavo.configure(_PRIVATE)
    scavo.index(_PAGES)
    enrich(scavo)
    before = answers()
    scavo.index(
        {
            "/staff/dorms": page("Dormitories", "Dormitories and what college costs."),
            "/staff/brot": page("Sourdough bread", "Bake sourdough bread.", lang="de"),
        }
    )
    assert enrich(scavo) == 2
    assert answers() == before
    assert _by_meaning(scavo, "student accommodation", private=True)[0] in ("/staff/dorms", "/housing")


def test_a_page_that_turns_private_is_no_longer_found_by_meaning(scavo):
    scavo.index({"/staff/housing": _PAGES["/housing"], "/gym": _PAGES["/gym"]})
    enrich(scavo)
    scavo.configure(_PRIVATE)
    scavo.index({})
    assert _by_meaning(scavo, "dormitories") == []


def test_an_edited_page_is_not_found_by_its_old_meaning(scavo):
    scavo.index(_PAGES)
    enrich(scavo)
    scavo.index({"/housing": page("Bus times", "The shuttle leaves every ten minutes.")})
    assert "/housing" not in _by_meaning(scavo, "dormitories")


@pytest.mark.parametrize(
    ("q", "is_asked"), [("छात्रावास", True), ("B104", False), ("12000", False), ("dorm*", False)]
)
def test_the_model_is_asked_about_words_of_any_script_and_not_about_codes(university, q, is_asked):
    standing = university.searcher.standing(Request(q), ORIGIN + "/housing")
    assert (standing.similarity is not None) == is_asked


@pytest.mark.parametrize("q", ["how often should I feed my parrot", "where do students feed parrots"])
def test_a_page_that_waits_for_its_vectors_is_found_by_its_words(scavo, q):
    scavo.index(_PAGES)
    enrich(scavo)
    scavo.index({"/parrots": page("Parrots", "Students may feed the parrots twice a day.")})
    assert _by_meaning(scavo, q)[0] == "/parrots"
