"""An owner's first day, in Chromium, against the real server and its worker."""

import pytest
from playwright.sync_api import expect

from indexer.admin import accounts
from tests.support.browsers import NARROW, WIDE, serious_violations, tab_of
from tests.support.loopback import page
from tests.support.pages import PASSWORD

pytestmark = pytest.mark.slow


def button(tab, name):
    return tab.get_by_role("button", name=name, exact=True)


def assert_usable(tab):
    for size in (NARROW, WIDE):
        tab.set_viewport_size(size["viewport"])
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert not serious_violations(tab)


def test_an_owner_adds_a_site_and_excludes_its_archive_with_the_preview(scavo, serve, browser):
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
    assert scavo.home.settings_file.read_text().startswith("# Written by hand\n\n[[site]]")
