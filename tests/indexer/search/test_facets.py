"""Tabs, named fields as facets, filters and sorts, and listing with no words."""

from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from indexer.admin.boosts import empty_places
from indexer.errors import InputError
from indexer.search.request import Request
from tests.support.commands import run
from tests.support.faceted_pages import FACETS, declaring
from tests.support.loopback import page
from tests.support.product import ORIGIN, Product
from tests.support.pushing import push

_SETTINGS = f'{FACETS}[[site]]\nurl = "{ORIGIN}/staff/"\ncrawl.public = false\n'


def _in(days):
    return str((datetime.now(UTC) + timedelta(days)).date())


def _course(title, department, level):
    return declaring("Course", title, "Campus lectures.", fields={"dept": department, "level": level})


_PAGES = {
    "/people/zoe": declaring("Person", "Zoe Adams", "On campus.", jobTitle="Dean"),
    "/people/emile": declaring("Person", "Émile Zola", "On campus too.", jobTitle="Professor"),
    "/courses/10": _course("Optics 10", ["Physics"], ["1000"]),
    "/courses/2": _course("Optics 2", ["Physics", "Fine Arts"], ["200"]),
    "/courses/law": _course("Torts", ["Law"], ["30"]),
    "/courses/free": _course("Auditing", ["Law"], []),
    "/events/later": declaring("Event", "Concert", "On campus.", startDate=_in(40)),
    "/events/soon": declaring("Event", "Open day", "On campus.", startDate=_in(3)),
    "/events/running": declaring("Event", "Exhibition", "On campus.", startDate=_in(-90), endDate=_in(5)),
    "/events/over": declaring("Event", "Gala", "On campus.", startDate=_in(-4)),
    "/events/long-ago": declaring("Event", "Founding", "On campus.", startDate=_in(-400)),
    "/events/some-day": declaring("Event", "Alumni picnic", "On campus."),
    "/news/old": declaring("NewsArticle", "A prize", "Campus.", datePublished="2020-01-01", author="Li Wei"),
    "/news/new": declaring(
        "NewsArticle", "New dean", "Campus.", datePublished="2024-01-01", author=["Li Wei", "Anna Rossi"]
    ),
    "/about": page("About", "The campus."),
    "/staff/shop": declaring("Product", "Mug", "Campus.", brand="Secret", fields={"dept": ["Espionage"]}),
}


@pytest.fixture(scope="module")
def _indexed_college(tmp_path_factory):
    product = Product(tmp_path_factory.mktemp("college"))
    product.configure(_SETTINGS)
    paths = list(_PAGES)
    for share in (paths[:3] + paths[4:], paths[3:4]):  # two segments, which number their values differently
        product.index({path: _PAGES[path] for path in share})
    return product


@pytest.fixture
def college(_indexed_college):
    _indexed_college.configure(_SETTINGS)
    return _indexed_college


def _tabs(product, q="campus", **parameters):
    return list(product.search(q, facets=1, **parameters).facets["collection"].items())


def test_the_kinds_that_pages_declare_are_tabs(college):
    results = college.search("campus", facets=1)
    assert _tabs(college) == [("people", 2), ("courses", 4), ("events", 6), ("news", 2)]
    assert list(results.labels["collection"].values()) == ["People", "Courses", "Events", "News"]


def test_the_tabs_counts_ignore_the_chosen_tab(college):
    results = college.search("campus", collection="people", facets=1)
    assert (results.total, results.total_in_all) == (2, 15)
    assert _tabs(college, collection="people") == _tabs(college)


def test_a_lone_tab_that_holds_all_results_is_left_out_unless_it_is_chosen(college):
    assert _tabs(college, "lectures") == []
    assert _tabs(college, "lectures", collection="courses") == [("courses", 4)]
    assert _tabs(college, "lectures or about", mode="boolean") == [("courses", 4)]


def test_several_collections_are_choices(college):
    assert college.search("campus", collection=["People", "news"]).total == 4


def test_collections_are_defined_relabelled_and_hidden_with_no_rebuild(college):
    state = college.searcher.index().state
    college.configure(
        f"""{_SETTINGS}
        [collections]
        people.label = "Staff"
        events.hidden = true
        news.under = ["{ORIGIN}/about"]
        natural-science = {{ fields.department = ["physics"], sort = "level" }}
        """
    )
    assert _tabs(college) == [("people", 2), ("courses", 4), ("news", 1), ("natural-science", 2)]
    labels = college.search("campus", facets=1).labels["collection"]
    assert (labels["people"], labels["natural-science"]) == ("Staff", "Natural science")
    assert college.ranked("", collection="natural-science") == ["/courses/2", "/courses/10"]
    assert college.search("campus", collection="events").total == 6
    assert college.searcher.index().state == state


def test_a_collection_is_raised_or_lowered(college):
    before = {hit.url: hit.score for hit in college.search("campus", per_page=100).hits}
    college.configure(
        f"""{_SETTINGS}
        [collections]
        law = {{ kind = ["course"], fields.department = ["Law"] }}
        [ranking.boosts]
        "collection:law" = 4
        "collection:People" = 0.5
        "collection:peple" = 9
        """
    )
    after = college.search("campus", per_page=100, explain=1).hits
    factors = {hit.title: round(hit.score / before[hit.url], 2) for hit in after}
    changed = {title: factor for title, factor in factors.items() if factor != 1}
    assert changed == {"Torts": 4, "Auditing": 4, "Zoe Adams": 0.5, "Émile Zola": 0.5}
    assert "being raised (collection:law: × 4)" in [part.name for part in after[0].explanation]
    assert empty_places(college.searcher.index(), college.settings) == ["collection:peple"]


def test_two_lines_of_settings_make_facets(college):
    results = college.search("campus", facets=1)
    assert results.facets["department"] == {"Law": 2, "Physics": 2, "Fine Arts": 1}
    assert results.facets["level"] == {"1000": 1, "200": 1, "30": 1}
    assert results.names == {"department": "Department", "level": "Level"}


def test_a_facet_ignores_its_own_filter_and_obeys_the_others(college):
    facets = college.search("campus", department="Law", facets=1).facets
    assert (facets["department"]["Physics"], facets["level"]) == (2, {"30": 1})


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"department": "Physics"}, {"/courses/2", "/courses/10"}),
        ({"field.department": "FINE  ARTS"}, {"/courses/2"}),
        ({"department": ["Law", "Fine Arts"], "level": ["30", "1000"]}, {"/courses/law"}),
        ({"department": "Phys"}, set()),
        ({"author": "Anna Rossi"}, {"/news/new"}),
        ({"job_title": "dean", "utm_source": "mail"}, {"/people/zoe"}),
    ],
)
def test_any_named_field_filters(college, parameters, expected):
    assert college.found("campus", **parameters) == expected


def test_counts_keep_within_the_filters_that_the_operators_page_fixes(college):
    within = Request.from_parameters({"department": ["Physics"], "collection": ["courses"], "type": ["html"]})
    asked = Request.from_parameters({"q": ["campus"], "department": ["Fine Arts"], "facets": ["1"]})
    results = college.searcher.search(replace(asked, within=within))
    assert (results.total, results.facets["department"]) == (1, {"Physics": 2, "Fine Arts": 1})


def test_what_pages_declare_is_counted_when_asked_for(college):
    assert college.search("campus", facet="Job_title").facets["job_title"] == {"Dean": 1, "Professor": 1}
    college.configure(_SETTINGS.replace("[facets]\n", "[facets]\nauthor = { label = 'Written by' }\n"))
    results = college.search("campus", facets=1)
    assert (results.facets["author"], results.names["author"]) == (
        {"Li Wei": 2, "Anna Rossi": 1},
        "Written by",
    )


def test_a_field_sorts_by_amount_and_pages_without_it_come_last(college):
    by_level = ["/courses/law", "/courses/2", "/courses/10"]
    assert college.ranked("lectures", sort="level") == [*by_level, "/courses/free"]
    assert college.ranked("lectures", sort="level", reverse=1) == [*by_level[::-1], "/courses/free"]


def test_a_page_sorts_by_its_least_value_and_a_listing_breaks_ties_by_title(college):
    expected = ["/courses/2", "/courses/free", "/courses/law", "/courses/10"]
    assert college.ranked("", collection="courses", sort="department") == expected
    paged = [
        college.ranked("", kind="course", sort="department", per_page=1, page=n)[0] for n in (1, 2, 3, 4)
    ]
    assert paged == expected


def test_news_that_names_this_year_is_no_coming_event(scavo):
    news = declaring("NewsArticle", f"Fees for {_in(0)[:4]}", "Campus.", datePublished=_in(0))
    scavo.index({"/news": news, "/event": declaring("Event", "Open day", "Campus.", startDate=_in(3))})
    assert scavo.ranked("campus", sort="upcoming") == ["/event", "/news"]


def test_rule_2_sorts_before_rule_10(scavo):
    scavo.index({f"/{n}": page(f"Rule {n}", "text") for n in (10, 2, 1, 100)})
    assert scavo.ranked("rule", sort="title") == ["/1", "/2", "/10", "/100"]


@pytest.mark.parametrize("mode", ["best", "all", "boolean"])
@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"collection": "people"}, "emile zoe"),
        ({"collection": "courses"}, "free 2 10 law"),
        ({"collection": "events"}, "running soon later over long-ago some-day"),
        ({"kind": "event", "reverse": 1}, "long-ago over later soon running some-day"),
        ({"collection": "news"}, "new old"),
        ({"under": f"{ORIGIN}/news"}, "new old"),
        ({"department": "Physics"}, "2 10"),
        ({"collection": "news", "sort": "title"}, "old new"),
    ],
)
def test_a_filter_with_no_words_lists_its_pages_in_a_fitting_order(college, mode, parameters, expected):
    assert [
        path.rpartition("/")[2] for path in college.ranked("", mode=mode, **parameters)
    ] == expected.split()


def test_a_listing_says_that_it_is_one_and_shows_the_start_of_each_page(college):
    results = college.search("", collection="people")
    assert results.listing
    assert "On campus" in results.hits[0].snippet


@pytest.mark.parametrize("parameters", [{}, {"not_site": "other.test"}, {"utm_source": "mail"}])
def test_no_words_and_no_filter_find_nothing_but_offer_the_tabs(college, parameters):
    results = college.search("", facets=1, **parameters)
    assert (results.total, results.listing, results.total_in_all) == (0, False, None)
    assert results.facets["collection"]["people"] == 2


def test_completions_keep_to_the_tab(college):
    def completed(**parameters):
        return college.searcher.complete(Request.from_parameters({"q": ["op"], **parameters}))

    assert "Optics 2" in completed()
    assert completed(collection=["events"]) == ["Open day", "open"]


def test_a_private_page_adds_no_tab_no_value_and_no_field(college):
    public, private = (college.search("campus", private, facets=1).facets for private in (False, True))
    assert private["collection"].keys() - public["collection"].keys() == {"products"}
    assert private["department"].keys() - public["department"].keys() == {"Espionage"}
    assert college.search("campus", brand="Secret").total == college.search("campus", nothing="x").total == 15
    assert college.found("campus", private=True, brand="Secret") == {"/staff/shop"}
    with pytest.raises(InputError, match=r"\(author, department, job_title, level\)"):
        college.search("campus", sort="brand")


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"collection": "staff"}, "There is no collection 'staff'"),
        ({"sort": "levle"}, "sort must be one of score, date, title, upcoming or a named field"),
        ({"facet": "dept"}, "facet must be a named field"),
        ({"field.dept": "Law"}, "must be a named field"),
        ({"facet": [f"f{n}" for n in range(21)]}, "at most 20 times"),
        ({"host": "law school"}, "not a site"),
        ({"similar_to": "/about"}, "not a web address"),
    ],
)
def test_a_mistaken_parameter_is_refused_by_name(college, parameters, message):
    with pytest.raises(InputError, match=message):
        college.search("campus", **parameters)


def test_when_filters_rule_everything_out_it_tells_what_dropping_each_would_find(college):
    results = college.search("lectures", under=f"{ORIGIN}/news", department="Law", type="html", facets=1)
    assert (results.total, results.without) == (0, {"under": 2})
    assert college.search("lectures", collection="news", closest=1).without == {"collection": 4}
    assert college.search("zebra", collection="news", facets=1).without == {}


def test_since_later_than_until_offers_to_drop_either(college):
    results = college.search("campus", collection="news", since=2024, until=2020, facets=1)
    assert (results.total, results.without) == (0, {"since": 1, "until": 1})
    printed = run(college, "search", "campus", "--collection", "news", "--since", 2024, "--until", 2020)
    assert "--since is later than --until" in printed
    assert "Without --until: 1" in printed


def test_the_terminal_lists_filters_sorts_and_counts(college):
    printed = run(college, "search", "--field", "department=law", "--sort", "level", "--facet", "author")
    assert printed.index("Torts") < printed.index("Auditing")
    assert "department: Law (2), Physics (2)" in printed
    assert "Without --field level: 2" in run(college, "search", "--collection", "news", "--field", "level=30")
    assert "department=Physics" in run(college, "search", "--field", "department", status=2)


@pytest.mark.parametrize(
    "options", [(), ("--sort", "title"), ("--per-page", "5", "--json"), ("--not-site", "a.test")]
)
def test_the_terminal_needs_words_or_a_filter(college, options):
    assert "Give some words, or a filter" in run(college, "search", *options, status=2)


def test_why_shows_a_pages_tabs_and_fields(college):
    printed = run(college, "why", f"{ORIGIN}/courses/free")
    for line in (
        "It is in the collection courses.",
        "department: Law",
        "It has no value for the facet level.",
    ):
        assert line in printed


def test_a_changed_facet_takes_effect_at_the_next_search_in_the_terminal(scavo):
    scavo.index({"/a": _course("Optics", ["Physics"], ["200"])})
    for selector, value in ((".dept", "Physics"), (".level", "200")):
        scavo.configure(f'[facets]\nsubject = "{selector}"')
        assert f"subject: {value} (1)" in run(scavo, "search", "optics", "--facets")
    assert "Reading the stored pages again" not in run(scavo, "search", "optics")


@pytest.mark.slow
def test_the_worker_applies_a_changed_facet_unasked(scavo):
    scavo.index({"/a": _course("Optics", ["Physics"], ["200"])})
    scavo.configure(FACETS)
    run(scavo, "worker", "--until-idle")
    assert scavo.search("optics", facets=1).facets["department"] == {"Physics": 1}


def test_a_sites_own_rule_replaces_the_facets_selector(scavo):
    scavo.configure(f'{FACETS}[[site]]\nurl = "{ORIGIN}/b"\ntext.fields.department.selector = ".level"')
    scavo.index({"/a": _course("Optics", ["Physics"], ["100"]), "/b": _course("Torts", ["Law"], ["200"])})
    assert scavo.search("lectures", facets=1).facets["department"] == {"200": 1, "Physics": 1}


def test_a_field_with_the_name_of_a_parameter_goes_by_its_long_name(scavo):
    scavo.configure('[facets]\ncategory = ".dept"')
    scavo.index({"/a": _course("Optics", ["Physics"], []), "/b": _course("Torts", ["Law"], [])})
    assert scavo.search("lectures", facets=1).facets["field.category"] == {"Law": 1, "Physics": 1}
    assert scavo.found("lectures", **{"field.category": "Law"}) == {"/b"}


def test_the_fields_of_pushed_documents_need_no_rule_and_outlast_a_new_one(scavo):
    push(scavo, "/kettle", "For sale.", fields={"colour": ["Red", "Amber"], "price": 19.5})
    push(scavo, "/mug", "For sale too.", fields={"colour": "Red", "price": 4})
    push(scavo, "/stove", "Also for sale.", fields={"price": 120, "department": "Kitchen"})
    assert scavo.search("sale", facet="colour").facets["colour"] == {"Red": 2, "Amber": 1}
    assert scavo.ranked("", colour="red", sort="price") == ["/mug", "/kettle"]
    scavo.configure(f"{FACETS}colour = true")
    printed = run(scavo, "search", "sale", "--facets")
    assert "department: Kitchen (1)" in printed
    assert "colour: Red (2), Amber (1)" in printed


def test_a_facet_with_many_values_lists_the_commonest_and_any_value_filters(scavo):
    scavo.configure(FACETS)
    for numbers in (range(1, 4), [0]):
        values = {n: ["all", *(f"d{n}-{k:02}" for k in range(60))] for n in numbers}
        scavo.index({f"/{n}": _course(f"Course {n}", own, []) for n, own in values.items()})
    counts = list(scavo.search("lectures", facets=1).facets["department"].items())
    assert (len(counts), counts[:2], counts[-1]) == (100, [("all", 4), ("d0-00", 1)], ("d1-38", 1))
    assert scavo.found("", department="d3-59") == {"/3"}
