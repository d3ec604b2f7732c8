"""What counts as the explanation of an acronym."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from indexer.analysis.acronyms import defined_acronyms, title_acronyms
from indexer.model.filters import acronym_label, acronym_labels, read_acronym_label


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ask Human Resources (HR) first.", {("hr", "human resources")}),
        ("Ask HR (Human Resources) first.", {("hr", "human resources")}),
        (
            "the Free Application for Federal Student Aid (FAFSA)",
            {("fafsa", "free application for federal student aid")},
        ),
        ("We use write-ahead logging (WAL).", {("wal", "write ahead logging")}),
        ("two teaching assistants (TAs)", {("ta", "teaching assistants")}),
        ("die Technische Universität (TU)", {("tu", "technische universität")}),
        ("Download the form (PDF).", set()),
        ("It is over. Resources (OR) follow.", set()),
        ("(HR) at the start, f(x) and A (b c)", set()),
    ],
)
def test_an_acronym_is_explained_by_words_that_spell_it(text, expected):
    assert {(letters, " ".join(words)) for letters, words in defined_acronyms(text)} == expected


def test_words_that_nearly_spell_it_in_countless_ways_are_passed_over():
    assert defined_acronyms(("aa " * 16 + "(AAAAAAAB) ") * 2000) == set()


def test_each_part_of_a_title_that_is_short_gives_initials():
    title = "Office of Student Life | What we can do for you – Multi-factor authentication"
    assert [letters for letters, _ in title_acronyms(title)] == ["oosl", "osl", "mfa"]


@given(st.text(st.sampled_from('AHRs ar(()) .\n-="简İßǅⓐﬁ1_'), max_size=40))
@example("缩写 (简称ABC)")
@settings(max_examples=500)
def test_any_text_gives_labels_that_read_back(text):
    for label in acronym_labels(text, text):
        assert acronym_label(label.split(":")[1], *read_acronym_label(label)) == label
