"""Pins, factors, word lists and weights, in the admin and at the terminal."""

import pytest

from tests.support.commands import run
from tests.support.loopback import page
from tests.support.pages import MARKUP, assert_inert, hits, link, parsed, text_of
from tests.support.product import ORIGIN

A, B = f"{ORIGIN}/a", f"{ORIGIN}/b"


@pytest.fixture(autouse=True)
def _pages(scavo):
    scavo.index({"/fees": page("Fees", "fees"), "/a": page("A", "late fees"), "/b": page("B", "grants")})


def test_pinning_a_second_page_for_a_query_keeps_the_first(scavo, admin):
    admin.press("/words", "Pin", query="fees", urls=B)
    admin.press("/words", "Pin", query="Fees", urls=A)
    assert scavo.ranked("fees") == ["/b", "/a", "/fees"]
    assert scavo.ranked("late fees") == ["/b", "/a"]


def test_a_pin_is_edited_in_a_form_that_has_its_values(scavo, admin):
    run(scavo, "pin", "aid", "tel:555", "--title", MARKUP, "--until", "2001-01-31")
    listed = admin.see("/words")
    assert text_of(listed, "td .state") == "link over"
    form = parsed(admin.client.get(link(listed, "Edit")))
    assert_inert(form)
    admin.press(form, "Save the pin", until="2999-01-31")
    assert [hit.title for hit in scavo.search("aid").hits] == [MARKUP]
    assert scavo.search("more aid").hits == []
    assert "until = 2999-01-31" in scavo.home.settings_file.read_text()


def test_a_form_from_before_another_edit_removes_no_other_pin(scavo, admin):
    run(scavo, "pin", "one", A)
    stale = admin.see("/words")
    run(scavo, "pin", "two", B)
    run(scavo, "pin", "one", "--remove")
    assert "changed or removed" in text_of(admin.press(stale, "Remove", 400), "[role=alert]")
    assert run(scavo, "pin") == f"two: {B}\n"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"urls": "javascript:alert(1)", "title": "A"}, "is not a web address"),
        ({"urls": "mailto:a@example.org"}, "needs a title"),
        ({"urls": A, "since": "2027-02-30"}, "since must be a day such as"),
        ({"urls": A, "title": "x" * 201}, "title must have at most 200 characters"),
        ({"urls": ""}, "needs an address"),
    ],
)
def test_a_refused_pin_comes_back_with_its_cause(scavo, admin, typed, cause):
    refusal = admin.press("/words", "Pin", 400, query="fees", **typed)
    assert cause in text_of(refusal, "[role=alert]")
    assert refusal.cssselect("#pin [name=query]")[0].value == "fees"
    assert not scavo.settings.pin


def test_the_terminal_adds_reorders_and_removes_a_querys_pages(scavo):
    run(scavo, "pin", "fees", A)
    assert run(scavo, "pin", "fees", B) == f"fees: {A} {B}\n"
    assert run(scavo, "pin", "fees", B, A) == f"fees: {B} {A}\n"
    assert run(scavo, "pin", "fees", B, "--remove") == f"fees: {A}\n"
    assert run(scavo, "pin", "fees", A, "--words") == f"fees: {A}  (any query with these words)\n"
    assert "1. A (pinned)" in run(scavo, "search", "my", "fees")


def test_a_promoted_link_is_drawn_on_the_search_page(scavo, visitor):
    run(scavo, "pin", "aid", "mailto:aid@example.org", "--title", MARKUP, "--text", MARKUP)
    found = parsed(visitor.get("/search?q=aid"))
    assert hits(found) == ["mailto:aid@example.org"]
    assert_inert(found)


def test_why_tells_of_a_pages_pins_and_its_factor(scavo):
    run(scavo, "pin", "aid", A, "--since", "2999-01-01")
    run(scavo, "weights", "--boost", f"{A}=0.5")
    said = run(scavo, "why", A, "fees")
    assert "from 2999-01-01: not yet" in said
    assert f"being lowered ({A}: × 0.5)" in said


def test_a_place_is_raised_and_put_back_in_the_admin(scavo, admin):
    raised = admin.press("/weights", "Set the factor", place="example.org/a", factor="10")
    assert scavo.ranked("fees") == ["/a", "/fees"]
    admin.press(raised, "Remove")
    assert scavo.ranked("fees") == ["/fees", "/a"]


def test_a_raised_place_with_no_pages_is_pointed_out(scavo, admin):
    assert "example.org/nwes (no page lies there)" in run(scavo, "weights", "--boost", "example.org/nwes=2")
    assert "no pages" in text_of(admin.see("/weights"), "td")


@pytest.mark.parametrize("boost", ["example.org=0", "example.org=nan", "/news/=2", "example.org"])
def test_a_bad_factor_changes_nothing(scavo, boost):
    run(scavo, "weights", "--boost", boost, status=2)
    assert not scavo.settings.ranking.boosts


def test_saving_the_synonyms_keeps_what_was_typed_in_common_words(scavo, admin):
    admin.press("/words", "Save the synonyms", synonyms="cost, fees", common="please")
    assert scavo.found("cost please") == {"/fees", "/a"}


def test_saving_one_list_leaves_anothers_edit_of_the_other(scavo, admin):
    opened = admin.see("/words")
    scavo.home.common_words_file.write_text("please\n")
    admin.press(opened, "Save the synonyms", synonyms="cost, fees")
    assert scavo.home.common_words_file.read_text() == "please\n"


def test_going_back_to_the_default_weights_can_be_undone(scavo, admin):
    run(scavo, "weights", "title=3.1234567", "date=0.5", "--boost", "example.org=2")
    before = scavo.settings
    reset = admin.press("/weights", "Back to the defaults")
    assert (scavo.settings.ranking.weights, scavo.settings.ranking.boosts) == ({}, {"example.org": 2})
    admin.press(reset, "Undo")
    assert scavo.settings == before


def test_the_preview_marks_private_pages(scavo, admin):
    scavo.index({"/hr": page("Staff fees", "fees")}, private=True)
    rows = admin.see("/weights", q="fees").cssselect(".preview li")
    assert [text_of(row, "a") for row in rows if text_of(row, ".state") == "private"] == ["Staff fees"]


def test_a_weight_out_of_its_range_is_refused_in_plain_words(admin):
    for button, status in (("Preview", 200), ("Save the weights", 400)):
        shown = admin.press("/weights", button, status, **{"ranking.saturation": "0"})
        assert text_of(shown, ".problem") == "ranking.saturation must be a number above 0."
