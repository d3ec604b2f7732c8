"""Counts stay the totals of their links when pages match by their meaning."""

import pytest

from tests.support.faceted_pages import TOPICS, check_counts, declaring, fill_at_random
from tests.support.model import enrich, meaning_on  # noqa: F401

pytestmark = pytest.mark.slow
QUESTIONS = (
    "what does college cost",
    "dormitories",
    "where can I leave my automobile",
    "borrow novels",
    "fees",
)


def test_each_count_is_the_total_of_its_link(scavo):
    enrich(fill_at_random(scavo, seed=4), quick=True)
    assert scavo.search("dormitories", mode="best").total > scavo.search("dormitories").total
    assert check_counts(scavo, 4, 20, QUESTIONS, ["best"])[0] > 300

    scavo.index({"https://uni.test/new": declaring("Course", "New", TOPICS["fees"])})  # it has no vectors yet
    assert check_counts(scavo, 5, 5, QUESTIONS, ["best"])[0] > 50


def test_a_filter_that_leaves_none_of_the_nearest_pages_finds_its_own_and_counts_them(scavo):
    near = {
        f"/hall{n}": declaring("", f"Residence hall {n}", TOPICS["housing"] + f" Hall {n}.")
        for n in range(35)
    }
    text = "Rent an apartment near campus with other students."
    far = {
        f"https://other.test/{kind}": declaring(kind, f"Flats {kind}", text) for kind in ("Course", "Event")
    }
    scavo.index(near | far)
    enrich(scavo)
    assert "other.test" not in scavo.search("dormitories", mode="best", facets=1).facets["host"]
    within = scavo.search("dormitories", mode="best", host="other.test", facets=1)
    assert within.total
    assert sum(within.facets["language"].values()) == within.total
    for tab, count in within.facets["collection"].items():
        assert scavo.search("dormitories", mode="best", host="other.test", collection=tab).total == count
