"""Tabs, facets and orders on the search page, and what it says when they leave nothing."""

import pytest

from tests.support.loopback import page
from tests.support.pages import hits, link, parsed, text_of
from tests.support.university import FACETS, PAGES

LENSES, COLOUR = "/courses/lenses", "/courses/colour"


@pytest.fixture
def see(scavo, visitor):
    scavo.configure(FACETS)
    scavo.index(PAGES)
    return lambda address, status=200: parsed(visitor.get(address), status)


def next_search(found):
    return dict(found.get_element_by_id("search").form_values())


def test_each_tab_and_facet_shows_the_total_that_its_link_gives(see):
    found = see("/search?q=optics")
    assert text_of(found, ".tabs a") == "All 6 People 1 Courses 2 Events 1 News 1"
    assert text_of(found, ".facets h2, .facets li").startswith("Faculty Physics 2 Art 1")
    for each in found.cssselect(".tabs a, .facets li a"):
        assert text_of(see(each.get("href")), "[role=status]").split()[0] == text_of(each, "span")


def test_a_chosen_tab_with_no_results_keeps_its_place(see):
    assert text_of(see("/search?q=paint&collection=people"), ".tabs a") == "All 1 People 0 Courses 1"


def test_a_tab_and_a_facet_are_marked_kept_for_the_next_search_and_taken_back(see):
    courses = see(link(see("/search?q=optics"), "Courses 2"))
    art = see(link(courses, "Art 1"))
    assert hits(art) == [COLOUR]
    assert (
        text_of(art, ".tabs [aria-current], .facets [aria-current], .chip") == "Courses 1 Art 1 Faculty Art ✕"
    )
    assert next_search(art) == {"q": "optics", "collection": "courses", "department": "Art"}
    assert hits(see(link(art, "Art 1"))) == hits(see(link(art, "Faculty Art"))) == hits(courses)


def test_a_field_has_its_chip_under_its_long_name_too(see):
    assert len(hits(see(link(see("/search?q=optics&field.department=art"), "Faculty art")))) == 6


def test_a_tab_or_a_filter_with_no_words_lists_its_pages(see):
    welcome = see("/")
    assert not hits(welcome)
    assert hits(see(link(welcome, "Courses 2"))) == [COLOUR, LENSES]
    assert set(hits(see("/search?department=Physics"))) == {LENSES, "/people/ada"}


def test_built_in_tabs_are_translated_and_the_operators_are_not(scavo, see):
    scavo.configure(FACETS + '[collections.people]\nlabel = "Staff"')
    assert (
        text_of(see("/search?q=optics&lang=de"), ".tabs bdi")
        == "Alle Staff Kurse Veranstaltungen Nachrichten"
    )


def test_results_sort_by_a_named_field(see):
    found = see("/search?q=optics&collection=courses")
    assert hits(see(link(found, "Faculty, ascending"))) == [COLOUR, LENSES]
    backwards = see(link(found, "Faculty, descending"))
    assert hits(backwards) == [LENSES, COLOUR]
    assert text_of(backwards, ".sort summary") == "Sort by Faculty, descending"


def test_a_long_facet_folds_unless_a_folded_value_is_chosen(scavo, see):
    scavo.index({f"https://s{n}.example/": page(f"Site {n}", f"campus word{n}") for n in range(8)})
    (folded,) = see("/search?q=campus").cssselect(".facets section details:not([open])")
    assert text_of(folded, "summary") == "3 more"
    assert see(folded.cssselect("a")[0].get("href")).cssselect(".facets details[open] [aria-current]")


def test_a_sites_facet_has_its_name_and_leaves_out_its_subdomains(scavo, see):
    named = '<meta property="og:site_name" content="School of Law">'
    scavo.index({"https://law.example.org/": page("Torts", "The optics of a case", head=named)})
    found = see("/search?q=optics")
    assert len(hits(see(link(found, "example.org 6")))) == 6
    law = see(link(found, "School of Law 1"))
    assert text_of(law, ".chip, .path") == "Site School of Law ✕ School of Law"


@pytest.mark.parametrize(
    ("given", "way_out"),
    [
        ("under=example.org/news", "Folder"),
        ("collection=events", "all tabs"),
        ("department=Art&type=html", "Faculty"),
    ],
)
def test_an_empty_result_names_the_filter_and_links_to_the_search_without_it(see, given, way_out):
    (empty,) = see(f"/search?q=telescopes&{given}").cssselect(".empty")
    assert text_of(empty, "h2") == "The filters leave out every page that matches “telescopes”."
    assert "spelling" not in empty.text_content()
    assert hits(see(link(empty, way_out))) == ["/people/ada"]


def test_dates_the_wrong_way_round_are_named_as_the_cause(see):
    (empty,) = see("/search?q=optics&since=2025&until=2020").cssselect(".empty")
    assert text_of(empty, "h2") == "The dates end before they begin."
    assert len(hits(see(link(empty, "without the filters")))) == 6


def test_a_hidden_site_is_named_as_the_cause_unless_it_is_asked_for(see, visitor):
    visitor.post("/preferences", data={"hide": "example.org"})
    assert text_of(see("/search?q=optics"), ".empty") == "The sites that you have hidden have results."
    assert len(hits(see("/search?q=optics&host=example.org"))) == 6


@pytest.mark.parametrize("given", ["collection=nothing", "field.type=x", "sort=nothing", "facet=nothing"])
def test_a_refused_parameter_can_be_removed_or_is_not_kept(see, given):
    refusal = see(f"/search?q=optics&{given}", 400)
    chips = [chip.get("href") for chip in refusal.cssselect(".chip")]
    assert chips == ["/search?q=optics"] or next_search(refusal) == {"q": "optics"}


def test_near_identical_pages_are_listed_for_one_hit_and_for_one_search(scavo, see):
    for name in ("essay", "thesis"):
        text = " ".join(["prose", *(f"{name}{n}" for n in range(300))])
        scavo.index({f"/{name}": page(name, text), f"/{name}-print": page(name, text + " print")})
    found = see("/search?q=prose")
    versions = see(link(found.cssselect(".hit")[0], "1 near-identical page"))
    assert {path.removesuffix("-print") for path in hits(versions)} == {hits(found)[0].removesuffix("-print")}
    assert set(hits(versions)) - set(hits(found))
    assert next_search(versions) == {"q": "prose"}
    assert hits(see(link(versions, "Versions of"))) == hits(found)
