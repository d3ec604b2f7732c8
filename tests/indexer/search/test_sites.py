"""Sites in results: their names, their counts, and hiding them; and the pages that a hit stands for."""

import pytest

from indexer.indexing import documents
from tests.support.loopback import page
from tests.support.product import Product, outside_data

_TEXT = " ".join(f"word{n}" for n in range(120))


@pytest.fixture(scope="module")
def _indexed_sites(tmp_path_factory):
    product = Product(tmp_path_factory.mktemp("sites"))
    shared = page("Code of conduct", "Be kind.")
    product.index(
        {f"https://uni.test/{n}": page(f"Fees {n} | Northfield", f"fees u{n}") for n in range(12)}
        | {f"https://law.uni.test/{n}": page(f"Fees {n} - Law School", f"fees l{n}") for n in range(7)}
        | {"https://a.test/conduct": shared, "https://b.test/conduct": shared}
    )
    return product


@pytest.fixture
def sites(_indexed_sites):
    _indexed_sites.configure("")
    return _indexed_sites


def test_a_host_is_counted_and_chosen_apart_from_its_subdomains(sites):
    facets = sites.search("fees", facets=1).facets
    assert facets["host"] == {"uni.test": 12, "law.uni.test": 7}
    assert facets["site"] == {"uni.test": 19, "law.uni.test": 7}
    assert (sites.search("fees", host="uni.test").total, sites.search("fees", site="uni.test").total) == (
        12,
        19,
    )


def test_hiding_a_host_leaves_its_subdomains(sites):
    assert sites.search("fees", not_host="uni.test", facets=1).facets["host"] == {"law.uni.test": 7}
    assert sites.search("fees", not_site="uni.test", facets=1).without == {"not_site": 19}


@pytest.mark.parametrize("parameter", ["not_site", "not_host"])
@pytest.mark.parametrize(("hidden", "other"), [("a.test", "b.test"), ("b.test", "a.test")])
def test_a_page_on_two_sites_shows_its_other_copy_when_one_is_hidden(sites, parameter, hidden, other):
    results = sites.search("conduct", facets=1, **{parameter: hidden})
    assert [hit.url for hit in results.hits] == [f"https://{other}/conduct"]
    assert results.facets["host"] == {other: 1}
    assert not sites.search("conduct", **{parameter: [hidden, other]}).total


def test_hits_and_the_facet_have_the_sites_names(sites):
    results = sites.search("u1 l1", mode="any", facets=1)
    assert {hit.site for hit in results.hits} == {"Northfield", "Law School"}
    assert results.labels["host"] == {"uni.test": "Northfield", "law.uni.test": "Law School"}


def test_the_operator_names_a_site_or_a_folder_with_no_rebuild(sites):
    sites.configure(
        "[[site]]\nurl = 'law.uni.test'\nname = 'Northfield'\n[[site]]\nurl = 'uni.test/1'\nname = 'Bursar'"
    )
    results = sites.search("u1 l1", mode="any", facets=1)
    assert {hit.site for hit in results.hits} == {"Bursar", "Northfield"}
    assert set(results.labels["host"].values()) == {"Northfield (uni.test)", "Northfield (law.uni.test)"}


def test_a_site_takes_the_first_name_that_it_offers(scavo):
    web_site = '<script type="application/ld+json">{"@type": "WebSite", "name": "Linked"}</script>'
    homes = {
        "Stated": page("Welcome | Suffix", "hello 1", head='<meta property="og:site_name" content="Stated">'),
        "Linked": page("Our front page", "hello 2", head=web_site),
        "Bird Club": page("Home - Bird Club", "hello 3"),
        "s3.test": page("Index of /", "hello 4"),
        "s4.test": page("Untitled document", "hello 5"),
    }
    scavo.index({f"https://s{n}.test/": html for n, html in enumerate(homes.values())})
    assert [hit.site for hit in sorted(scavo.search("hello").hits, key=lambda hit: hit.url)] == list(homes)


def test_a_large_site_is_named_by_a_home_page_that_no_link_leads_to(scavo, monkeypatch):
    monkeypatch.setattr(documents, "_SAMPLE", 5)
    chapters = {f"/docs/{n}.html": page(f"Chapter {n}", f"hello c{n}") for n in range(40)}
    scavo.index(chapters | {"/docs/": page("Walrus Manual", "Contents")})
    assert scavo.search("hello").hits[0].site == "Walrus Manual"


def test_a_private_page_gives_its_site_no_name_in_public(scavo):
    scavo.configure("[[site]]\nurl = 'example.org/staff'\ncrawl.public = false")
    named = '<meta property="og:site_name" content="Project Nightjar">'
    scavo.index({"/open": page("Open", "hello"), "/staff/plan": page("Plan", "hello you", head=named)})
    results = scavo.search("hello", facets=1)
    assert (results.hits[0].site, results.labels["host"]) == ("example.org", {"example.org": "example.org"})


def test_the_name_of_a_private_site_is_not_told_to_one_who_filters_by_it(scavo):
    scavo.configure("[[site]]\nurl = 'hr.test'\nname = 'Project Nightjar'\ncrawl.public = false")
    scavo.index({"/open": page("Open", "hello"), "https://hr.test/": page("Plan", "goodbye")})
    public, private = (scavo.search("zebra", each, site="hr.test", facets=1) for each in (False, True))
    assert public.labels["site"] == {"hr.test": "hr.test"}
    assert private.labels["site"] == {"hr.test": "Project Nightjar"}


def test_similar_to_lists_only_the_pages_that_one_hit_stands_for(scavo):
    copies = {f"/rules{n}": page("Rules", f"{_TEXT} parking {n}") for n in range(3)}
    others = {f"/map{n}": page("Map", f"{_TEXT[::-1]} parking {n}") for n in range(2)}
    scavo.index(copies | others)
    (hit,) = (each for each in scavo.search("parking").hits if each.title == "Rules")
    listed = scavo.search("parking", similar_to=hit.url, facets=1)
    assert hit.similar == listed.total == 2
    assert {hit.url, *(each.url for each in listed.hits)} == {f"https://example.org{path}" for path in copies}
    assert scavo.search("parking", similar_to="example.org/gone", closest=1).without == {"similar_to": 2}


@pytest.mark.slow
def test_each_type_of_the_sample_documents_is_offered_with_the_count_of_its_link(scavo):
    scavo.index_folder(outside_data("data/documents"), public=True)
    counts = scavo.search("sample", facets=1).facets["type"]
    assert {"docx", "xls"} <= counts.keys()
    assert counts == {name: scavo.search("sample", type=name).total for name in counts}
