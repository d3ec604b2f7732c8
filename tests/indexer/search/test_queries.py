"""What a typed query finds."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.errors import InputError
from indexer.scoring import variants
from tests.support.loopback import page
from tests.support.product import Product


def dated(title, body, date):
    return page(title, body, head=f'<meta name="date" content="{date}">')


@pytest.fixture(scope="module")
def campus(tmp_path_factory):
    product = Product(tmp_path_factory.mktemp("campus"))
    product.index(
        {
            "/docs/fees": dated("Tuition", "late fees for law students", "2024-03-01"),
            "/docs/exams": dated("exams", "late exams for medicine students", "2011-06-30"),
            "/docs-old/law": page("Ábaco", "fees, late or not: the school of law"),
            "https://www.example.org/news": dated("News", "medicine wins", "2020-12-31T23:00"),
            "http://other.test:8080/shop": page("Shop", "medicine for sale", lang="it"),
        }
    )
    return product


FEES, EXAMS, LAW, NEWS, SHOP = "/docs/fees", "/docs/exams", "/docs-old/law", "/news", "/shop"


@pytest.mark.parametrize(
    ("q", "parameters", "expected"),
    [
        ("late fees", {}, {FEES, LAW}),
        ("LATE Fées", {}, {FEES, LAW}),
        ('"late fees"', {}, {FEES}),
        ("“late fees”", {}, {FEES}),
        ("late -law", {}, {EXAMS}),
        ('late -"late fees"', {}, {EXAMS, LAW}),
        ("-late", {}, {NEWS, SHOP}),
        ("law wins", {"mode": "any"}, {FEES, LAW, NEWS}),
        ("law wins -school", {"mode": "any"}, {FEES, NEWS}),
        ("+law wins", {"mode": "any"}, {FEES, LAW}),
        ("law AND students", {"mode": "boolean"}, {FEES}),
        ("wins Or law and students", {"mode": "boolean"}, {FEES, NEWS}),
        ("(medicine or law)students", {"mode": "boolean"}, {FEES, EXAMS}),
        ("late !law", {"mode": "boolean"}, {EXAMS}),
        ('late !"late fees"', {"mode": "boolean"}, {EXAMS, LAW}),
        ("medicine !(late or wins)", {"mode": "boolean"}, {SHOP}),
        ("law OR wins", {"mode": "best"}, {FEES, LAW, NEWS}),
        ("law OR wins", {}, {FEES, LAW, NEWS}),
        ("late law OR medicine students", {}, {FEES, EXAMS}),
        ("sale OR wins", {"mode": "any"}, {NEWS, SHOP}),
        ("late not law", {"mode": "boolean"}, {EXAMS}),
        ("NOT (late or wins)", {"mode": "boolean"}, {SHOP}),
        ("sale or not medicine", {"mode": "boolean"}, {FEES, LAW, SHOP}),
        ('"or" and late', {"mode": "boolean"}, {LAW}),
        ("late", {"under": "https://example.org/docs"}, {FEES, EXAMS}),
        ("late", {"under": ["example.org/docs/fees", "http://example.org/docs-old/"]}, {FEES, LAW}),
        ("medicine", {"site": "Example.org"}, {EXAMS, NEWS}),
        ("medicine", {"site": ["www.example.org", "other.test:8080"]}, {NEWS, SHOP}),
        ("medicine", {"site": "ample.org"}, set()),
        ("medicine", {"not_site": "example.org"}, {SHOP}),
        ("medicine site:other.test:8080", {}, {SHOP}),
        ("medicine -site:www.example.org", {}, {EXAMS, SHOP}),
        ("site:example.org/docs", {}, {FEES, EXAMS}),
        ("https://example.org/docs/fees#late", {}, {FEES}),
        ("title:exams", {}, {EXAMS}),
        ("title:late", {}, set()),
        ("wins type:HTML", {}, {NEWS}),
        ("wins type:pdf", {}, set()),
        ("medicine lang:it", {}, {SHOP}),
        ("late", {"restrict": "/DOCS", "exclude": "fees$"}, {EXAMS, LAW}),
        ("medicine", {"since": "2012"}, {NEWS}),
        ("medicine", {"until": "2020-12"}, {EXAMS, NEWS}),
        ("medicine", {"since": "2011-06-30", "until": "2011-06-30"}, {EXAMS}),
        ("medi", {}, set()),
        ("medi*", {}, {EXAMS, NEWS, SHOP}),
        ("aba", {"match": "prefix"}, {LAW}),
        ("*dent*", {}, {FEES, EXAMS}),
        ("uit", {"match": "part"}, {FEES}),
        ("the fees of students", {}, {FEES}),
        ("the", {}, {LAW}),
        ('"school of law"', {}, {LAW}),
        ('"school for law"', {}, set()),
        ("", {}, set()),
        ("?!", {}, set()),
    ],
)
def test_what_a_query_finds(campus, q, parameters, expected):
    assert campus.found(q, **parameters) == expected
    assert campus.search(q, **parameters).total == len(expected)


@pytest.mark.parametrize(
    ("q", "message"),
    [
        ("law and", "“and” at character 5 needs a word after it"),
        ("or law", "“or” at character 1 needs a word before it"),
        ("law and or fees", "“and” at character 5 needs a word after it"),
        ("(law or fees", "“(” at character 1 is never closed"),
        ("law) fees", "“)” at character 4 closes nothing"),
        ("law ()", "“(” at character 5 needs a word after it"),
        ('law and "late', "quotation mark at character 9 is never closed"),
        ("(" * 500 + "law", "nested more than 20 deep"),
        ("not " * 100 + "law", "nested more than 20 deep"),
    ],
)
def test_a_malformed_boolean_query_is_pointed_at(campus, q, message):
    with pytest.raises(InputError) as raised:
        campus.search(q, mode="boolean")
    assert message in str(raised.value)
    campus.search(q)


syntax = st.sampled_from(
    [
        *'"()-+*: \\“”\x00\ud800',
        "site:",
        "title:",
        "type:",
        "and ",
        " or ",
        "not ",
        "late",
        "é",
        "図",
        "\u0301",
    ]
)


@settings(max_examples=300)
@given(
    st.lists(st.one_of(syntax, syntax, st.text(max_size=3)), max_size=10).map("".join),
    st.sampled_from(["all", "any", "boolean"]),
    st.sampled_from(["word", "prefix", "part"]),
)
def test_nothing_typed_is_an_error_outside_boolean_mode(campus, q, mode, match):
    try:
        results = campus.search(q, mode=mode, match=match, closest=1, facets=1, explain=1)
    except InputError:
        assert mode == "boolean"
    else:
        assert len(results.hits) == results.total


EVERYTHING = {"q": "late or medicine", "mode": "boolean"}


def test_results_sort_by_title(campus):
    assert campus.ranked(**EVERYTHING, sort="title") == [LAW, EXAMS, NEWS, SHOP, FEES]
    assert campus.ranked(**EVERYTHING, sort="title", reverse=1, per_page=2, page=2) == [NEWS, EXAMS]


def test_results_sort_by_date_with_undated_pages_last(campus):
    assert campus.ranked(**EVERYTHING, sort="date")[:3] == [FEES, NEWS, EXAMS]
    assert campus.ranked(**EVERYTHING, sort="date", reverse=1)[:3] == [EXAMS, NEWS, FEES]


def test_pages_of_results_join_up(campus):
    paged = [path for number in (1, 2, 3, 4) for path in campus.ranked(**EVERYTHING, per_page=2, page=number)]
    assert paged == campus.ranked(**EVERYTHING)


def test_facets_count_the_results(campus):
    assert campus.search("medicine", facets=1).facets == {
        "collection": {},
        "site": {"example.org": 2, "www.example.org": 1, "other.test:8080": 1},
        "host": {"example.org": 1, "other.test:8080": 1, "www.example.org": 1},
        "type": {"html": 3},
        "language": {"en": 2, "it": 1},
        "year": {"2011": 1, "2020": 1},
    }


@pytest.mark.parametrize(
    "parameters",
    [
        {"mode": "some"},
        {"page": 0},
        {"per_page": 101},
        {"page": "²"},
        {"sort": "size"},
        {"site": "a b"},
        {"since": "May"},
    ],
)
def test_a_bad_parameter_is_named(campus, parameters):
    with pytest.raises(InputError, match=next(iter(parameters))):
        campus.search("late", **parameters)


@pytest.mark.parametrize(
    ("q", "message"),
    [("x" * 2001, "the limit is 2,000"), ("a " * 301, "more than 300 words")],
    ids=["characters", "words"],
)
def test_a_query_that_is_too_long_is_refused(campus, q, message):
    with pytest.raises(InputError, match=message):
        campus.search(q)


def test_a_query_that_stands_for_too_many_words_is_refused(campus, monkeypatch):
    monkeypatch.setattr(variants, "MAX_VARIANTS", 3)
    with pytest.raises(InputError, match="stands for more than 3 words"):
        campus.search("*e*")


def test_an_empty_data_folder_finds_nothing(scavo):
    results = scavo.search('a "b c" -d', closest=1, facets=1, sort="title", since="2020")
    assert (results.total, results.hits, results.closest) == (0, [], [])
    assert not scavo.home.path.exists()
