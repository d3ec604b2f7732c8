"""Pins that go by words and dates or lead out of the index; and places that are raised or lowered."""

from datetime import UTC, datetime, timedelta

import pytest

from indexer.errors import ScavoError
from indexer.model.filters import under_label
from indexer.search.request import Request
from tests.support.loopback import page
from tests.support.product import ORIGIN, Product

AID = "https://aid.test/apply?from=search#form"
LAW = "https://law.example.org"
STAFF = (under_label("example.org/hr"),)


def pin(query, *urls, **more):
    keys = "".join(
        f"{name} = {value!r}\n" for name, value in {"query": query, "urls": list(urls), **more}.items()
    )
    return f"[[pin]]\n{keys}"


@pytest.fixture(scope="module")
def school(tmp_path_factory):
    """Each test gives it its own settings."""
    product = Product(tmp_path_factory.mktemp("school"))
    product.index(
        {
            "/fees": page("Fees", "Tuition fees are due in May."),
            "/news/fees": page("News", "The fees have risen, and so has the salsa club's rent."),
            "/news-old": page("Old news", "Long ago the fees were paid in eggs and in butter, at the gate."),
            f"{LAW}/fees": page("Law", "Law has its own fees, which the faculty sets in each year of study."),
            "/grants": page("Grants", "Money for students."),
            "/labs": page("Labs", "Research labs."),
            "/ada": page(
                "Ada",
                "She asks about fees when she is not teaching or writing.",
                head='<meta property="og:type" content="profile">',
            ),
            "/zh": page("图书馆", "开门", lang="zh"),
        }
    )
    product.index({"/hr/pay": page("Pay scales", "Salaries")}, private=True)
    return product


def _pinned(product, q, **parameters):
    return [hit.url.removeprefix(ORIGIN) for hit in product.search(q, **parameters).hits if hit.pinned]


def test_a_pin_is_for_the_whole_query_unless_it_says_otherwise(school):
    school.configure(pin("tuition", f"{ORIGIN}/grants"))
    assert (_pinned(school, "Tuition"), _pinned(school, "tuition fees")) == (["/grants"], [])


@pytest.mark.parametrize("mode", ["best", "all"])
def test_a_pin_of_words_is_for_any_query_that_has_them_all(school, mode):
    school.configure(pin("tuition fee", f"{ORIGIN}/grants", match="words"))
    shown = {
        "tuition fee": True,
        "FEES for the tuition in 2027": True,
        "tuition": False,
        "intuition fee": False,
    }
    assert {q: bool(_pinned(school, q, mode=mode)) for q in shown} == shown


@pytest.mark.parametrize(
    ("q", "mode"),
    [
        ("law -fees", "best"),
        ("fees site:law.example.org", "all"),
        ("law not fees", "boolean"),
        ("law !fees", "boolean"),
    ],
)
def test_a_pin_of_words_does_not_pass_by_what_the_query_rules_out(school, q, mode):
    school.configure(pin("fees", f"{ORIGIN}/grants", match="words"))
    assert _pinned(school, q, mode=mode) == []


def test_the_characters_of_a_chinese_pin_must_follow_each_other(school):
    school.configure(pin("学费", f"{ORIGIN}/fees", match="words"))
    assert (_pinned(school, "学费是多少"), _pinned(school, "大学免费")) == (["/fees"], [])


def test_the_pin_with_more_words_comes_first_and_no_page_twice(school):
    school.configure(
        pin("fees", f"{ORIGIN}/fees", f"{ORIGIN}/grants", match="words")
        + pin("law fees", f"{LAW}/fees", f"{ORIGIN}/grants", match="words")
    )
    assert _pinned(school, "fees at the law school") == [f"{LAW}/fees", "/grants", "/fees"]


@pytest.mark.parametrize(
    ("since", "until", "is_shown"), [(0, 1, True), (-1, 0, True), (2, 3, False), (-2, -1, False)]
)
def test_a_pin_is_shown_from_its_first_day_to_its_last(school, since, until, is_shown):
    first, last = (datetime.now(UTC).date() + timedelta(days) for days in (since, until))
    school.configure(pin("fees", f"{ORIGIN}/grants") + f"since = {first}\nuntil = {last}\n")
    assert bool(_pinned(school, "fees")) == is_shown


@pytest.mark.parametrize("address", [AID, "mailto:aid@example.org", "tel:+1-555-0100"])
def test_an_address_that_is_not_indexed_is_shown_with_the_pins_title_and_text(school, address):
    school.configure(pin("fafsa", address, title="Apply for aid", text="By 1 March."))
    results = school.search("fafsa", mode="best", closest=1)
    (hit,) = results.hits
    assert (hit.link, hit.title, hit.snippet, hit.pinned) == (address, "Apply for aid", "By 1 March.", True)
    assert (results.total, results.suggestion) == (1, None)


def test_an_indexed_page_takes_the_pins_title_and_is_shown_once(school):
    school.configure(pin("fees", f"{ORIGIN}/fees", title="What it costs", text="All prices."))
    first, *others = school.search("fees").hits
    assert (first.title, first.snippet, first.type) == ("What it costs", "All prices.", "html")
    assert first.url not in [hit.url for hit in others]


@pytest.mark.parametrize(
    "table",
    [
        pin("a", "javascript:alert(1)", title="A"),
        pin("a", "data:text/html,a", title="A"),
        pin("a", "ftp://a.test/", title="A"),
        pin("a", "mailto:aid@example.org"),
        pin("a", "tel:soon", title="A"),
        pin("a", AID, ORIGIN, title="A"),
        pin("a", AID, since="2027-02-01", until="2027-01-01"),
    ],
)
def test_a_pin_that_could_not_be_shown_is_a_mistake(scavo, table):
    scavo.configure(table)
    with pytest.raises(ScavoError, match=r"in `pin\[0\]`"):
        scavo.search("a")


def test_links_keep_their_places_among_pinned_pages_on_every_page_of_results(school):
    school.configure(
        pin("fees", f"{ORIGIN}/grants")
        + pin("fees", AID, title="Aid")
        + pin("fees", "tel:1", title="Call")
        + pin("fees", f"{ORIGIN}/labs")
    )
    whole = school.search("fees")
    assert [hit.title for hit in whole.hits[:5]] == ["Grants", "Aid", "Call", "Labs", "Fees"]
    for size in (1, 2, 3):
        pages = [school.search("fees", per_page=size, page=number).hits for number in range(1, 11)]
        assert [hit.url for hits in pages for hit in hits] == [hit.url for hit in whole.hits]
        assert max(map(len, pages)) == size
    standing = school.searcher.standing(Request("fees"), f"{ORIGIN}/fees")
    assert (standing.rank, standing.total, whole.total) == (5, len(whole.hits), len(whole.hits))


def test_with_a_link_each_facets_count_is_still_the_total_of_its_filter(school):
    school.configure(pin("fees", f"{ORIGIN}/not-crawled", title="Aid") + pin("fees", f"{ORIGIN}/grants"))
    facets = school.search("fees", facets=1).facets
    totals = {
        name: {value: school.search("fees", **{name: value}).total for value in counts}
        for name, counts in facets.items()
    }
    assert totals == facets
    in_tab = school.search("fees", facets=1, collection="people")
    assert (in_tab.total, in_tab.total_in_all) == (1, school.search("fees").total)


@pytest.mark.parametrize(
    ("parameters", "is_shown"),
    [
        ({"under": "aid.test"}, True),
        ({"not_site": "example.org"}, True),
        ({"under": ORIGIN}, False),
        ({"not_site": "aid.test"}, False),
        ({"exclude": "apply"}, False),
        ({"type": "html"}, False),
        ({"since": "2020"}, False),
        ({"sort": "date"}, False),
    ],
)
def test_a_link_passes_filters_by_its_address_alone(school, parameters, is_shown):
    school.configure(pin("fees", AID, title="Aid"))
    assert (AID in _pinned(school, "fees", **parameters)) == is_shown


def test_a_pin_tells_the_public_nothing_of_a_private_page(school):
    def public_answers():
        return (
            school.search("salsas", mode="best"),
            school.search("salsaa", mode="best"),
            school.searcher.complete(Request("sal")),
        )

    school.configure("")
    before = public_answers()
    school.configure(
        pin("salsaa", f"{ORIGIN}/hr/pay", title="Pay") + pin("salsas", f"{ORIGIN}/hr/pay/", title="Pay")
    )
    assert public_answers() == before
    assert _pinned(school, "salsaa", private=STAFF) == ["/hr/pay"]


def test_an_address_that_would_be_private_is_no_link_for_the_public(school):
    private = "[[site]]\nurl = 'https://aid.test/'\ncrawl.public = false\n"
    school.configure(private + pin("aid", AID, title="Aid") + pin("aid", "file:///etc/hosts", title="File"))
    assert (_pinned(school, "aid"), _pinned(school, "aid", private=True)) == ([], [AID])


def test_other_words_beside_a_pinned_one_are_still_corrected(school):
    school.configure(pin("fees", f"{ORIGIN}/grants", match="words"))
    results = school.search("tuiton fees", mode="best")
    assert (results.suggestion, results.hits[0].title) == ("tuition fees", "Grants")


def test_a_pinned_word_that_only_begins_a_pages_word_is_its_own_completion(school):
    school.configure(pin("lab", f"{ORIGIN}/grants"))
    assert school.searcher.complete(Request("lab")) == ["lab", "Labs"]
    assert (school.ranked("lab"), school.ranked("labs")) == (["/grants", "/labs"], ["/labs"])


def _scores(product):
    return {hit.url.removeprefix(ORIGIN): hit.score for hit in product.search("fees").hits}


@pytest.mark.parametrize(
    ("boosts", "factors"),
    [
        ("'law.example.org' = 9", {f"{LAW}/fees": 9}),
        ("'https://example.org/news/' = 0.5", {"/news/fees": 0.5}),
        ("'collection:people' = 4", {"/ada": 4}),
        (f"'collection:law' = 3\n[collections.law]\nunder = ['{LAW}']\ntype = ['html']", {f"{LAW}/fees": 3}),
        (
            "'example.org' = 50\n'example.org/news' = 0.1\n'example.org/fees' = 3",
            {"/fees": 100, "/news/fees": 5, "/news-old": 50, "/ada": 50},
        ),
    ],
)
def test_a_place_is_raised_or_lowered_with_no_rebuild(school, boosts, factors):
    school.configure("")
    before = _scores(school)
    school.configure(f"[ranking.boosts]\n{boosts}")
    expected = {url: score * factors.get(url, 1) for url, score in before.items()}
    assert _scores(school) == pytest.approx(expected, rel=1e-4)
    assert list(_scores(school)) == sorted(expected, key=lambda url: -expected[url])


def test_a_raised_page_is_lifted_from_beyond_the_reranked_ones(scavo):
    scavo.index(
        {f"/{n}": page(f"Fees {n}", "fees") for n in range(210)} | {"/far/": page("Far", "some fees")}
    )
    scavo.configure("[ranking.boosts]\n'example.org/far' = 10")
    assert scavo.ranked("fees", per_page=1) == ["/far/"]


def test_the_explanation_names_the_place_that_raised_a_page(school):
    school.configure("[ranking.boosts]\n'law.example.org' = 9")
    hit = school.search("fees", explain=1).hits[0]
    assert hit.explanation[-1].name == "being raised (law.example.org: × 9)"
    assert sum(part.score for part in hit.explanation) == pytest.approx(hit.score, rel=1e-4)
