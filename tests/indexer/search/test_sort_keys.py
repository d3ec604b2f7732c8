"""Titles and the values of fields sort as people expect."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.model.sort_keys import title_key, value_key


def test_titles_go_by_their_numbers_and_ignore_case_and_accents():
    titles = [
        "9 lives",
        "10 tips",
        "Éclair",
        "eel",
        "Rule",
        "rule 2",
        "Rule 2.9",
        "Rule 2.10",
        "RULE 010",
        "Rules",
    ]
    assert all(one < other for one, other in pairwise(map(title_key, titles)))


@pytest.mark.parametrize(
    "values",
    [
        ["-10", "-1.5", "-1", "0", "2.25", "2,5", "10", "100", "100A", "100.5", "101", "1,200", "none"],
        ["$5", "$19.99", "$1,200"],
        ["2 credits", "2.5 credits", "12 credits"],
        ["2026-02-01", "2026-10-01", "2027-01-01"],
    ],
)
def test_values_go_by_their_amount(values):
    assert all(one < other for one, other in pairwise(map(value_key, values)))


@given(st.lists(st.decimals(-(10**12), 10**12, places=2), unique=True))
def test_any_amounts_are_in_their_order(amounts):
    assert sorted(amounts, key=lambda amount: value_key(f"{amount:f}")) == sorted(amounts)
