"""An owner mends a query for their own site, and checks that it stays mended."""

import pytest

from indexer.admin import mends
from indexer.query.parse import read_clauses
from indexer.query.site_synonyms import MAX_SITE_WORDS
from tests.support.commands import run
from tests.support.counting import click, search
from tests.support.loopback import page
from tests.support.pages import link, parsed, text_of
from tests.support.people import owner_of
from tests.support.product import ORIGIN

LAW, ART = f"{ORIGIN}/law/", f"{ORIGIN}/art/"


@pytest.fixture
def owner(scavo, app):
    scavo.index(
        {
            "/law/fees": page("Fees", "What law students pay"),
            "/law/exams": page("Exams", "Papers are marked in June. No painting is needed"),
            "/art/fees": page("Studio fees", "What painters pay"),
            "/art/painting": page("Painting", "Brushes for painting"),
        }
    )
    return owner_of(app, LAW)


@pytest.mark.parametrize("mode", ["best", "all"])
def test_an_owners_pin_leads_on_their_site_and_moves_nobody_elsewhere(scavo, owner, mode):
    before = scavo.ranked("painting", mode=mode)
    owner.press(owner.see("/mend", q="painting", other="fees"), "Pin", where="/law/fees")
    assert scavo.ranked("painting", mode=mode, under=LAW) == ["/law/fees", "/law/exams"]
    assert scavo.ranked("painting", mode=mode) == [*before, "/law/fees"]
    assert not any(hit.pinned for hit in scavo.search("painting", mode=mode).hits)
    assert scavo.ranked("painting", mode=mode, under=ART) == ["/art/painting"]
    owner.press("/mend", "Remove")
    assert scavo.ranked("painting", mode=mode) == before


def test_an_owners_pin_changes_no_completion_no_correction_and_no_pin_of_the_admin(scavo, owner, visitor):
    run(scavo, "pin", "dues", f"{ART}fees", f"{LAW}fees")
    admins = scavo.settings.pin[0]
    for query in ("dues", "paintng", "paint your own"):
        owner.press(owner.see("/mend", q=query), "Pin this address", url=f"{LAW}fees")
    assert scavo.settings.pin[0] == admins
    assert scavo.ranked("dues") == ["/art/fees", "/law/fees"]
    assert scavo.search("paintng", mode="best").corrected
    assert "paint your own" not in visitor.get("/api/suggest?q=paint").json["suggestions"]


def test_a_synonym_is_one_click_from_the_miss_and_holds_for_the_owners_site(scavo, owner, visitor):
    search(visitor, f"/search?q=tuition&under={LAW}")
    form = parsed(owner.client.get(link(owner.see("/queries"), "Synonym").partition("#")[0]))
    mended = owner.press(form, "Add the synonym", meaning="Fees")
    assert "law/fees" in text_of(mended, "#now")
    assert scavo.found("tuition", under=LAW) == scavo.found("tuitions", under=f"{LAW}fees") == {"/law/fees"}
    assert not scavo.found("tuition", under=ART)
    owner.press(mended, "Remove")
    assert not scavo.found("tuition", under=LAW)


@pytest.mark.usefixtures("owner")
@pytest.mark.parametrize("mode", ["best", "all", "any", "boolean"])
def test_a_sites_synonym_finds_its_own_pages_in_any_search(scavo, mode):
    mends.add_synonym(scavo.home, "tuition", "fees", LAW)
    mends.add_synonym(scavo.home, "course costs", "painters pay", LAW)
    mends.add_synonym(scavo.home, "course costs", "students pay", LAW)
    for query in ("tuition", "tuitions", "course costs"):
        assert scavo.found(query, mode=mode) == scavo.found(query, mode=mode, under=LAW) == {"/law/fees"}
    mends.add_synonym(scavo.home, "tuition", "fees", ART)
    scavo.index({"/music/fees": page("Fees", "For lessons"), "/law/late": page("Late fees", "After May")})
    assert scavo.found("tuition", mode=mode) == {"/law/fees", "/law/late", "/art/fees"}


@pytest.mark.usefixtures("owner")
def test_a_sites_synonym_earns_nothing_and_marks_nothing_on_other_sites(scavo):
    def shown(url):
        (hit,) = (hit for hit in scavo.search("painting").hits if hit.url == url)
        return hit.score, hit.highlights

    before = shown(f"{ART}painting"), shown(f"{LAW}exams")
    for meaning in ("brushes", "papers"):
        mends.add_synonym(scavo.home, "painting", meaning, LAW)
    assert shown(f"{ART}painting") == before[0]
    assert shown(f"{LAW}exams")[0] > before[1][0]


def test_a_sites_facet_counts_what_its_synonym_finds(scavo):
    law, art = "http://law.example.org/", "http://art.example.org/"
    scavo.index({f"{site}fees": page("Fees", f"What is paid at {site}") for site in (law, art)})
    mends.add_synonym(scavo.home, "tuition", "fees", law)
    counts = scavo.search("tuition", mode="best", facets="1").facets["site"]
    assert counts == {"law.example.org": scavo.search("tuition", mode="best", site="law.example.org").total}


@pytest.mark.usefixtures("owner")
def test_many_synonyms_of_a_site_do_not_make_a_query_large(scavo):
    for meaning in ("fees", *(f"what law students pay {n}" for n in range(7))):
        mends.add_synonym(scavo.home, "tuition", meaning, LAW)
    (clause,) = read_clauses("tuition", "all", "word", scavo.searcher.query_options(False))
    assert MAX_SITE_WORDS - 5 < sum(len(form.words) for form in clause.node.forms[1:]) <= MAX_SITE_WORDS
    assert scavo.found("tuition") == {"/law/fees"}


@pytest.mark.usefixtures("owner")
def test_an_admin_mends_for_all_sites(scavo, admin):
    admin.press(admin.see("/mend", q="tuition"), "Add the synonym", meaning="fees")
    admin.press(admin.see("/mend", q="tuition"), "Pin this address", url=f"{ART}painting")
    assert run(scavo, "words", "synonyms") == "tuition => fees\n"
    first, *others = scavo.ranked("tuition")
    assert (first, set(others)) == ("/art/painting", {"/art/fees", "/law/fees"})


@pytest.mark.parametrize(
    ("button", "typed", "status", "cause"),
    [
        ("Pin this address", {"url": f"{ART}fees"}, 403, "not in one of your sites"),
        ("Pin this address", {"url": f"{LAW}fees", "site": f"{ORIGIN}/"}, 403, "not in one of your sites"),
        ("Pin this address", {"url": f"{LAW}lost"}, 400, "is not searchable"),
        ("Add the synonym", {"meaning": "?!"}, 400, "needs a query, and other words"),
        ("Add the synonym", {"meaning": "fees " * 99}, 400, "300 characters"),
        ("Add the synonym", {"meaning": "fees " * 31}, 400, "Use fewer words"),
    ],
)
def test_a_mend_that_cannot_be_made_says_why(scavo, owner, button, typed, status, cause):
    assert cause in text_of(owner.press(owner.see("/mend", q="dues"), button, status, **typed))
    assert (scavo.settings.pin, scavo.settings.synonym) == ((), ())


def test_a_query_that_nobody_could_search_for_is_not_saved(scavo, owner):
    typed = {"url": f"{LAW}fees"}
    check = owner.press("/checks", "Add the check", 400, query="dues" * 600, **typed)
    pin = owner.press(owner.see("/mend", q="dues"), "Pin this address", 400, q="dues" * 600, **typed)
    assert all("the limit is 2,000" in text_of(refusal) for refusal in (check, pin))
    assert (scavo.settings.pin, scavo.settings.mail.check) == ((), ())


def test_a_site_cannot_fill_the_settings(owner, monkeypatch):
    monkeypatch.setattr(mends, "MAX_OF_A_SITE", 1)
    form = owner.see("/mend", q="dues")
    owner.press(form, "Add the synonym", meaning="fees")
    assert "Remove one first" in text_of(owner.press(form, "Add the synonym", 400, meaning="exams"))


def test_checks_are_made_of_the_most_clicked_and_an_owner_has_only_their_own(scavo, owner, visitor):
    for query, url in [("pay", f"{LAW}fees"), ("painting", f"{ART}painting")]:
        click(visitor, query, url)
    assert "Added 1 check" in text_of(owner.press("/queries", "Make standing checks"))
    assert "No check was added" in text_of(owner.press("/queries", "Make standing checks"))
    assert run(scavo, "checks", "from-clicks").count("should show") == 2
    assert "FAILED" not in run(scavo, "checks")
    shown = owner.see("/checks")
    assert "painting" not in text_of(shown)
    assert (len(shown.cssselect("tbody tr")), len(shown.cssselect("tbody button"))) == (2, 1)
    owner.press(shown, "Remove")
    owner.press(shown, "Remove", 400, site="")
    assert [(check.query, check.site) for check in scavo.settings.mail.check] == [
        ("painting", ""),
        ("pay", ""),
    ]
    owner.press(shown, "Add the check", query="zebra", url=f"{LAW}fees")
    assert "“zebra”" in text_of(owner.see("/"), ".problem")
