"""An owner's first day, in Chromium, against the real server and its worker."""

import pytest
from playwright.sync_api import expect

from indexer.admin import accounts
from tests.support.browsers import NARROW, WIDE, serious_violations, tab_of
from tests.support.counting import clicks, searches
from tests.support.loopback import page
from tests.support.pages import PASSWORD
from tests.support.product import wait_for

pytestmark = pytest.mark.slow


def button(tab, name):
    return tab.get_by_role("button", name=name, exact=True)


def assert_usable(tab):
    for size in (NARROW, WIDE):
        tab.set_viewport_size(size["viewport"])
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert not serious_violations(tab)


def test_an_owner_adds_a_site_excludes_its_archive_and_mends_a_query_that_failed(scavo, serve, browser):
    years = [f"/law/archive/{year}" for year in (1998, 1999)]
    site = serve(
        {"/law/": page("Law", "The faculty", ["fees", *years, "/art/"]), "/art/": page("Art fees")}
        | {"/law/fees": page("Fees today", "What <b class=level>Master</b> students pay")}
        | {path: page(f"Fees of {path[-4:]}", "What students paid") for path in years}
    )
    scavo.configure("# Written by hand\n")
    accounts.add_account(scavo.home, "olga", "owner", [f"{site.origin}/law/"])
    with scavo.serving() as address, tab_of(browser, **WIDE) as tab:

        def found():
            return {
                hit["title"] for hit in tab.request.get(f"{address}api/search?q=fees&mode=all").json()["hits"]
            }

        tab.goto(address + accounts.password_link(scavo.home, "olga").lstrip("/"))
        tab.get_by_label("Password, of").fill(PASSWORD)
        tab.get_by_label("The same again").fill(PASSWORD)
        button(tab, "Save and sign in").click()
        tab.get_by_label("Address").fill(f"{site.origin}/law/")
        button(tab, "Crawl").click()
        expect(tab.get_by_role("status")).to_contain_text("done")
        assert found() >= {"Fees today", "Fees of 1998", "Fees of 1999"}
        tab.get_by_role("link", name="Health and settings").click()
        expect(tab.locator(".figures")).to_contain_text("4 searchable pages")
        assert_usable(tab)

        tab.get_by_role("link", name="Settings").click()
        tab.get_by_label("Exclude", exact=True).fill("/archive/")
        tab.get_by_label("Field name").fill("level")
        expect(tab.get_by_label("Field name")).to_have_count(2)
        tab.get_by_label("Selector", exact=True).first.fill(".level")
        tab.keyboard.press("Enter")
        preview = tab.get_by_role("region", name="Preview")
        expect(preview).to_contain_text("2 pages would be dropped")
        expect(preview).to_contain_text("law/archive/1998")
        expect(preview).to_contain_text("Master")
        assert "Fees of 1998" in found()
        assert_usable(tab)

        button(tab, "Save").click()
        expect(tab.get_by_role("status")).to_contain_text("Out of searches now: 2 pages")
        assert found().isdisjoint({"Fees of 1998", "Fees of 1999", "Art fees"})
        expect(tab.get_by_text("Apply the settings of")).to_have_count(0)
        assert scavo.found("level:master") == {"/law/fees"}

        with tab_of(browser) as visitor:

            def search(words):
                visitor.goto(f"{address}search?under={site.origin}/law/&q={words}")
                return visitor.locator(".hit h2")

            for words in ("tuition", "bursar"):
                expect(search(words)).to_have_count(0)
            wait_for(lambda: searches(scavo).keys() >= {"tuition", "bursar"})
            tab.get_by_role("link", name="Queries", exact=True).click()
            assert_usable(tab)
            tab.get_by_role("link", name="Synonym for tuition").click()
            tab.get_by_label("The words that your pages use").fill("fees")
            button(tab, "Add the synonym").click()
            expect(tab.locator("#now")).to_contain_text("Fees today")
            expect(search("tuition").first).to_have_text("Fees today")

            tab.get_by_role("link", name="Queries", exact=True).click()
            tab.get_by_role("link", name="Pin for bursar").click()
            tab.get_by_label("Find it by other words").fill("students")
            button(tab, "Find").click()
            assert_usable(tab)
            button(tab, "Pin Fees today").click()
            expect(tab.locator("#now")).to_contain_text("pinned")
            search("bursar").get_by_role("link", name="Fees today").click()
            wait_for(lambda: clicks(scavo))

        tab.get_by_role("link", name="Queries", exact=True).click()
        button(tab, "Make standing checks").click()
        tab.get_by_role("link", name="Checks", exact=True).click()
        expect(tab.get_by_role("row", name="bursar")).to_contain_text("no. 1")
        assert_usable(tab)
    assert scavo.home.settings_file.read_text().startswith("# Written by hand\n\n[[site]]")
