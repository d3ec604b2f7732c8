"""Editing a site's settings in the admin: the preview, scavo.toml afterwards, and what saving sets off."""

import pytest

from indexer.admin import site_preview
from indexer.jobs import queue
from tests.support.commands import run
from tests.support.loopback import page
from tests.support.pages import MARKUP, assert_inert, text_of
from tests.support.people import owner_of, signed_in
from tests.support.product import ORIGIN

LAW = f"{ORIGIN}/law/"
FORM = f"/site/settings?url={LAW}"
BY_HAND = f"""\
# Our sites
[[site]]
url = "example.org/law/"  # the law school

[site.crawl]
# Be gentle
delay = 2
exclude = [
  "/print/",  # copies
]

# The art school
[[site]]
url = "{ORIGIN}/art/"
crawl.depth = 3
"""


@pytest.fixture(autouse=True)
def campus(scavo):
    def person(name, unit):
        return page(
            "Staff", f"<b class=name>{name}</b> teaches in <i class=unit>{unit}</i> <u>newsletter</u>"
        )

    scavo.configure(BY_HAND)
    scavo.index(
        {
            "/law/": page("Law", "The law school"),
            "/law/staff/ann": person("Ann Lee", "Torts"),
            "/law/staff/bo": person("Bo &lt;img src=x onerror=alert(1)&gt;", "Tax"),
            "/law/archive/1999": page("1999", "a" * 40 + "!"),
            "/law/archive/2000": page("2000", "Old news"),
            "/law/print/fees": page("Fees", "To print"),
            "/art/archive/1999": page("Art in 1999", "Old paint"),
        }
    )


def previewed(admin, status=200, **typed):
    shown = admin.press(FORM, "Preview", status, **typed)
    assert_inert(shown)
    return text_of(shown, "#preview [data-part]")


def row(table, **cells):
    return {f"{table}.{column}": cell for column, cell in cells.items()}


def queued(scavo):
    return [job.title for job in reversed(queue.recent_jobs(scavo.store))]


@pytest.mark.slow
def test_a_pattern_is_previewed_and_holds_as_soon_as_it_is_saved(scavo, admin, visitor):
    typed = {"exclude": "/print/\r\n/archive/\r\n/typo/"}
    shown = previewed(admin, **typed)
    assert "2 pages would be dropped Because each matches '/archive/' under Exclude" in shown
    assert "/law/archive/1999/law/archive/2000 /typo/ matches no stored page" in shown
    assert scavo.home.settings_file.read_text() == BY_HAND
    saved = admin.press(FORM, "Save", **typed)
    assert "Out of searches now: 2 pages" in text_of(saved, ".news")
    assert [hit["url"] for hit in visitor.get("/api/search?q=old").json["hits"]] == [
        f"{ORIGIN}/art/archive/1999"
    ]
    assert not queued(scavo)
    listed = 'exclude = [\n  "/print/",  # copies\n]'
    expected = BY_HAND.replace(listed, '# copies\nexclude = ["/print/", "/archive/", "/typo/"]')
    assert scavo.home.settings_file.read_text() == expected


@pytest.mark.slow
def test_the_preview_tells_which_pages_return_and_which_wait_for_a_crawl(scavo, admin):
    typed = {"exclude": "", "include": "/staff/\n/print/", "noindex": "/bo$"}
    shown = previewed(admin, **typed)
    assert "2 pages would be dropped Because each matches nothing under Include only. They go when" in shown
    assert "1 page would be dropped Because each matches '/bo$' under Follow only" in shown
    assert "Saving starts a crawl" in shown
    assert "No page of this site would be left" in previewed(admin, exclude="/law/")
    assert "Job 1 reads the stored pages again. Job 2 crawls" in text_of(admin.press(FORM, "Save", **typed))
    assert queued(scavo) == [f"Apply the settings of {LAW}", f"Crawl {LAW}"]
    admin.press(FORM, "Save", exclude="/archive/", include="")
    assert "2 pages would return Now each matches '/archive/'" in previewed(admin, exclude="")


@pytest.mark.slow
def test_selectors_fields_facets_and_tabs_are_previewed_saved_and_applied_by_a_job(scavo, admin, visitor):
    typed = {"name": "School of Law", "drop": "u", "facets": "unit"}
    typed |= row("selectors", match="/staff/", title="b.name") | row("fields", name="unit", selector="i.unit")
    typed |= row("collections", name="faculty", label="Faculty", under=f"{LAW}staff/")
    shown = previewed(admin, **typed)
    assert "staff/ann Staff Ann Lee" in shown
    assert "Field “unit” Found on 2 of 5 sample pages" in shown
    assert "The tab “Faculty” would have 2 pages" in shown
    admin.press(FORM, "Save", **typed)
    run(scavo, "worker", "--until-idle")
    found = visitor.get("/api/search?q=teaches&facets=1&unit=Torts").json
    assert [(hit["title"], hit["site"]) for hit in found["hits"]] == [("Ann Lee", "School of Law")]
    assert found["facets"]["unit"] == {"Tax": 1, "Torts": 1}
    assert visitor.get("/api/search?collection=faculty").json["total"] == 2
    assert not scavo.found("newsletter")
    text = scavo.home.settings_file.read_text()
    assert text.endswith(BY_HAND[BY_HAND.index("# The art") :])
    assert typed.items() <= set(admin.see(FORM).forms[-1].form_values())
    blank = dict.fromkeys(typed, "")
    admin.press(FORM, "Save", **blank)
    assert scavo.home.settings_file.read_text() == BY_HAND


@pytest.mark.slow
def test_a_start_or_a_tabs_folder_may_be_typed_as_a_path(scavo, admin):
    admin.press(FORM, "Save", start="/law/staff/", **row("collections", name="old", under="/law/archive/"))
    site = scavo.settings.site_of(LAW)
    assert (site.crawl.start, site.collections["old"].under) == ((f"{LAW}staff/",), (f"{LAW}archive/",))
    assert queued(scavo) == [f"Crawl {LAW}"]


@pytest.mark.slow
def test_a_selector_that_finds_nothing_is_named(admin):
    shown = previewed(admin, keep="#contnet", drop="u")
    assert "#contnet finds nothing on the 5 sample pages" in shown
    assert shown.count("finds nothing") == 1


@pytest.mark.slow
def test_a_chosen_page_is_shown_as_it_is_read(admin):
    assert "Title Found on 5 of 5 sample pages. It would not change. /law/staff/ann Staff" in previewed(
        admin, sample=f"{LAW}staff/ann"
    )
    assert "No copy of" in previewed(admin, 400, sample=f"{ORIGIN}/art/archive/1999")


@pytest.mark.slow
def test_a_site_without_a_table_gets_one_and_its_origin_may_call_the_api(scavo, app, visitor):
    owner = owner_of(app, "https://new.example/")
    owner.press("/site/settings?url=https://new.example/", "Save", origins="https://www.new.example")
    added = '\n[[site]]\nurl = "https://new.example/"\norigins = ["https://www.new.example"]\n'
    assert scavo.home.settings_file.read_text() == BY_HAND + added
    answer = visitor.get("/api/search?q=law", headers={"Origin": "https://www.new.example"})
    assert answer.access_control_allow_origin == "https://www.new.example"


@pytest.mark.slow
def test_two_editors_keep_each_others_changes_and_are_told_of_a_clash(scavo, app, admin):
    mine, theirs = admin.see(FORM), (other := signed_in(app, "other")).see(FORM)
    other.press(theirs, "Save", name="Theirs", drop="nav")
    clash = admin.press(mine, "Save", 409, name="Mine", keep="main")
    assert "someone else changed: Name. Their “Name” Theirs" in text_of(clash, "#preview")
    assert (scavo.settings.site_of(LAW).name, scavo.settings.site_of(LAW).text.keep) == ("Theirs", "")
    admin.press(clash, "Save")
    site = scavo.settings.site_of(LAW)
    assert (site.name, site.text.keep, site.text.drop) == ("Mine", "main", "nav")
    admin.press(mine, "Save", noindex="/tag/")
    assert scavo.settings.site_of(LAW).name == "Mine"


@pytest.mark.slow
def test_a_pattern_that_takes_for_ever_is_stopped_and_not_saved(scavo, admin, monkeypatch):
    monkeypatch.setattr(site_preview, "SECONDS", 3)
    refusal = admin.press(FORM, "Save", 400, **row("fields", name="slow", pattern="(a+)+$"))
    assert "longer than 3 seconds" in text_of(refusal, "[role=alert]")
    assert scavo.home.settings_file.read_text() == BY_HAND


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"exclude": r"\.pdf$"}, "Exclude: The pattern \\.pdf$ is a regular expression"),
        ({"include": "\n".join(map(str, range(101)))}, "Include only: There may be at most 100 entries"),
        ({"keep": "p" * 501}, "Main text: An entry may have at most 500 characters"),
        ({"start": "ftp://example.org/"}, "Start addresses: 'ftp://example.org/' is not a web address"),
        ({"origins": MARKUP}, "Allowed origins: origins must look like https://example.org"),
        ({"facets": "unit"}, "Facets: this site has no field unit"),
        (row("fields", name="unit", pattern="("), "Fields: ( is not a regular expression"),
        (row("fields", name="unit", pattern="a{99999999999}"), "is not a regular expression"),
        (row("fields", name="unit", pattern="(" * 500), "is not a regular expression"),
        (row("fields", selector="i"), "Fields: each row needs a name"),
        (row("fields", name="url", selector="i"), "may not name its field url"),
        (row("collections", name="news"), "is taken"),
        (row("collections", name="art", under=f"{ORIGIN}/art/"), "lies outside"),
        pytest.param({"drop": "p >"}, "p > is not valid CSS", marks=pytest.mark.slow),
    ],
)
def test_a_mistake_is_named_and_the_form_comes_back_as_typed(scavo, admin, typed, cause):
    refusal = admin.press(FORM, "Save", 400, **typed)
    assert_inert(refusal)
    assert cause in text_of(refusal, "[role=alert]")
    assert "scavo.toml" not in text_of(refusal)
    assert typed.items() <= set(refusal.forms[-1].form_values())
    assert scavo.home.settings_file.read_text() == BY_HAND


def test_an_exclusion_does_not_wait_for_the_rebuild_that_a_new_field_takes(scavo, visitor):
    staff = f'[[site]]\nurl = "{LAW}staff/"\ncrawl.exclude = ["/bo"]\ntext.fields.unit.selector = "i"'
    scavo.configure(BY_HAND + staff)
    assert visitor.get("/api/search?q=teaches").json["total"] == 1
    assert scavo.searcher.index().layout.named == ()


@pytest.mark.slow
def test_a_facet_may_be_a_field_that_the_sites_own_pages_declare(scavo, admin, visitor):
    signed = page("Notes", "Lecture notes").replace("<title>", '<meta name=author content="Ann Lee"><title>')
    scavo.index({"/law/notes": signed})
    refusal = admin.press(f"/site/settings?url={ORIGIN}/art/", "Save", 400, facets="author")
    assert "this site has no field author" in text_of(refusal, "[role=alert]")
    admin.press(FORM, "Save", facets="author")
    assert visitor.get("/api/search?q=notes&facets=1").json["facets"]["author"] == {"Ann Lee": 1}


def test_a_field_cannot_be_removed_while_it_is_a_facet(scavo, admin):
    scavo.configure(f'[[site]]\nurl = "{LAW}"\nfacets = ["unit"]\ntext.fields.unit.selector = "i"')
    refusal = admin.press(FORM, "Save", 400, **row("fields", name="", selector=""))
    assert "this site has no field unit" in text_of(refusal, "[role=alert]")


def test_the_form_names_the_facets_of_every_site(scavo, admin):
    scavo.configure(f"{BY_HAND}[facets]\nauthor = true\nlocation = false")
    assert "Every site has these facets already: author. " in text_of(admin.see(FORM))
