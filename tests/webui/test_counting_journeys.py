"""Searches and clicks on the search page, in real browsers, against the real server."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browsers import tab_of
from tests.support.counting import clicks, searches
from tests.support.loopback import page
from tests.support.product import wait_for

pytestmark = pytest.mark.slow


@pytest.fixture
def site(scavo, serve):
    pages = {"/visa": page("Visa", "Papers for research"), "/labs": page("Research", "Our research labs")}
    site = serve(pages)
    scavo.index({site.origin + path: html for path, html in pages.items()})
    return site


def search_for(tab, words):
    with tab.expect_navigation():
        tab.locator(".box input[name=q]").fill(words)
        tab.keyboard.press("Enter")


def sort_by(tab, number):
    tab.locator(".sort summary").click()
    with tab.expect_navigation():
        tab.locator(".sort a").nth(number).click()


def test_the_page_counts_searches_and_clicks_with_direct_links_and_no_cookie(scavo, site, each_browser):
    with scavo.serving() as address, tab_of(each_browser) as tab:
        tab.goto(address)
        for words in ("visa", "visa", "visa", "research"):
            search_for(tab, words)
        for number in (1, 2, 0):
            sort_by(tab, number)
        second = tab.locator(".hit h2 a").nth(1)
        assert second.get_attribute("href").startswith(f"{site.url}visa")
        second.click()
        expect(tab).to_have_url(re.compile(f"^{site.url}visa"))
        assert wait_for(lambda: clicks(scavo)) == {("research", f"{site.url}visa"): (1, 2)}
        assert searches(scavo) == {"visa": 3, "research": 1}
        assert not tab.context.cookies()


def test_a_page_out_of_a_proxys_cache_is_counted(scavo, site, browser):
    with scavo.serving() as address, tab_of(browser) as tab:
        kept = tab.request.get(f"{address}search?q=visa", headers={"Sec-Fetch-Dest": "document"})
        tab.route("**/search?q=visa", lambda route: route.fulfill(response=kept))
        for _ in range(2):
            tab.goto(f"{address}search?q=visa")
            tab.goto(site.url + "labs")
        wait_for(lambda: searches(scavo) == {"visa": 2})


@pytest.mark.usefixtures("site")
def test_searches_are_counted_without_javascript(scavo, browser):
    with scavo.serving() as address, tab_of(browser, java_script_enabled=False) as tab:
        tab.goto(address)
        search_for(tab, "research")
        sort_by(tab, 1)
        search_for(tab, "visa")
        wait_for(lambda: "visa" in searches(scavo))
        assert searches(scavo) == {"research": 1, "visa": 1}
