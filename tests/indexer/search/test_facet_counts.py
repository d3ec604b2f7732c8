"""Every count of a facet or a tab is the total that its value gives as a filter."""

import pytest

from tests.support.faceted_pages import check_counts, fill_at_random
from tests.support.product import Product

QUERIES = ("", "fees", "parking", "library books", "fees housing permit", "tuition -library", "scholarshps")
MODES = ("best", "best", "all", "any")


@pytest.fixture(scope="module")
def random_university(tmp_path_factory):
    return fill_at_random(Product(tmp_path_factory.mktemp("university")), seed=1)


def test_each_count_is_the_total_of_its_link(random_university):
    compared, collapsing = check_counts(random_university, 1, 8, QUERIES, MODES)
    assert compared > 200
    assert collapsing


@pytest.mark.slow
@pytest.mark.parametrize("seed", [2, 3])
def test_each_count_is_the_total_of_its_link_on_other_pages(scavo, seed):
    fill_at_random(scavo, seed)
    assert check_counts(scavo, seed, 20, QUERIES, MODES)[0] > 400
    assert check_counts(scavo, seed, 4, ["fees or not library", "not parking"], ["boolean"])[0] > 50


def test_the_hits_of_a_link_are_as_many_as_its_count(random_university):
    for tab, count in random_university.search("fees", facets=1).facets["collection"].items():
        assert len(random_university.search("fees", collection=tab, per_page=100).hits) == count


def test_each_hit_lists_as_many_pages_as_it_says_that_it_stands_for(random_university):
    hits = random_university.search("library", per_page=100).hits
    assert any(hit.similar and hit.translations for hit in hits)
    for hit in hits:
        assert random_university.search("library", similar_to=hit.url).total == hit.similar
        assert random_university.search("library", translations_of=hit.url).total == hit.translations
