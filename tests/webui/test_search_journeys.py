"""A visitor's journeys through the search page, in Chromium and in Firefox. The accessibility page reports them."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support.browsers import NARROW, WIDE, Browser, serious_violations, tab_of
from tests.support.loopback import Reply, Site, page
from tests.support.product import Product, wait_for
from tests.support.samples import pdf
from tests.support.university import FACETS, HANDBOOK, PAGES, PIN

pytestmark = pytest.mark.slow

# Playwright loses a tab whose page Firefox brings back from memory. A page with this listener is loaded anew.
NOT_KEPT_IN_MEMORY = "addEventListener('unload', () => {})"
SMALLEST = {"viewport": {"width": 320, "height": 640}}
FUNCTIONS = page(
    "Functions",
    "<h1 id=top>Functions</h1><p>Few people ever need trim_tail at all.<h2 id=all>All functions</h2><table>"
    + "".join(
        f"<tr><td><code>{'trim_tail' if n == 150 else f'helper_{n}'}</code> ( text )<td><p>Does job number {n}."
        for n in range(300)
    )
    + "</table>",
)


@pytest.fixture(scope="module")
def site():
    report = Reply(pdf("Budget", "Staff", "Heliostat"), headers={"Content-Type": "application/pdf"})
    served = Site(PAGES | {"/report.pdf": report, "/functions": FUNCTIONS})
    yield served
    served.stop()


@pytest.fixture(scope="module")
def address(tmp_path_factory, site):
    scavo = Product(tmp_path_factory.mktemp("university") / "data")
    scavo.configure(FACETS + PIN)
    scavo.index(
        {site.origin + path: html for path, html in (PAGES | HANDBOOK | {"/functions": FUNCTIONS}).items()}
    )
    scavo.index({"https://other.example/": page("Elsewhere", "Optics at another school")})
    scavo.index({site.origin + "/report.pdf": site.pages["/report.pdf"].body}, content_type="application/pdf")
    with scavo.serving("--no-worker") as served:
        yield served


@pytest.fixture
def firefox(playwright):
    with closing(Browser(playwright, "firefox")) as started:
        yield started


def titles(tab):
    return tab.locator(".hits h2")


def link(tab, name):
    return tab.get_by_role("link", name=name)


def tab_to(tab, target):
    """Presses Tab until the target has the focus, which must then be drawn."""
    expect(target).to_be_visible()
    for _ in range(80):
        tab.keyboard.press("Tab")
        if target.evaluate("(target) => target === document.activeElement"):
            expect(target).to_have_css("outline-style", "solid")
            return
    pytest.fail(f"Tab never reaches {target}")


def enter(tab, address):
    """Presses Enter, and waits for the page whose address matches."""
    tab.keyboard.press("Enter")
    tab.wait_for_url(re.compile(address))


def test_the_keyboard_alone_completes_narrows_sorts_and_opens_a_result(address, each_browser):
    with tab_of(each_browser, **WIDE) as tab:
        tab.goto(address)
        box = tab.get_by_role("combobox", name="Words")
        expect(box).to_be_focused()
        tab.keyboard.type("opt")
        expect(box).to_have_attribute("aria-expanded", "true")
        tab.keyboard.press("ArrowDown")
        expect(box).to_have_value("optics")
        tab.keyboard.press("Escape")
        expect(box).to_have_value("opt")
        tab.keyboard.type("ics")
        enter(tab, r"search\?q=optics$")

        tab_to(tab, link(tab, "Courses 2"))
        enter(tab, "collection=courses")
        tab_to(tab, link(tab, "Art 1"))
        enter(tab, "department=Art")
        expect(titles(tab)).to_have_text(["Colour"])
        tab_to(tab, tab.locator(".chip"))
        enter(tab, "courses$")

        tab_to(tab, tab.locator(".sort summary"))
        for key in ("ArrowDown", "ArrowUp", "ArrowUp"):
            tab.keyboard.press(key)
        expect(link(tab, "Faculty, descending")).to_be_focused()
        assert "sort" not in tab.url
        enter(tab, "reverse=1")
        expect(titles(tab)).to_have_text(["Lenses", "Colour"])

        for key in ("/", "ArrowDown", "ArrowDown", "ArrowUp"):
            tab.keyboard.press(key)
        enter(tab, "/courses/lenses")


def test_on_a_phone_the_keyboard_opens_and_closes_the_drawer_of_filters(address, each_browser):
    with tab_of(each_browser, **NARROW) as tab:
        tab.goto(address + "search?q=optics")
        filters = tab.get_by_role("button", name="Filters")
        expect(link(tab, "Art 1")).to_be_hidden()
        tab_to(tab, filters)
        tab.keyboard.press("Enter")
        tab.keyboard.press("Tab")
        expect(tab.get_by_role("button", name="Close")).to_be_focused()
        tab.keyboard.press("Escape")
        expect(filters).to_be_focused()
        tab.keyboard.press("Enter")
        tab_to(tab, link(tab, "Art 1"))
        enter(tab, "department=Art")
        expect(titles(tab)).to_have_text(["Colour"])


def test_without_javascript_a_visitor_narrows_sorts_hides_a_site_and_changes_the_language(
    address, each_browser
):
    # Playwright cannot drive a Firefox that has JavaScript off, so that one gets none of the page's scripts.
    with tab_of(each_browser, java_script_enabled=each_browser.name == "firefox", **NARROW) as tab:
        tab.route("**/*.js", lambda route: route.abort())
        tab.goto(address)
        tab.get_by_role("searchbox").fill("opt")
        tab.get_by_role("button", name="Search").click()
        tab.locator(".options summary").click()
        link(tab, "starts of words").click()
        tab.get_by_label("Options for Elsewhere").click()
        tab.get_by_role("button", name="Hide this site").click()
        expect(titles(tab)).to_have_count(6)
        tab.get_by_role("button", name="other.example and its subdomains show again").click()
        expect(titles(tab)).to_have_count(7)
        tab.get_by_role("button", name="Filters").click()
        link(tab, "Physics 2").click()
        expect(titles(tab)).to_have_count(2)
        tab.locator(".sort summary").click()
        link(tab, "Title, Z to A").click()
        expect(tab.locator(".sort summary")).to_contain_text("Z to A")
        expect(titles(tab)).to_have_text(["Lenses", "Dr. Ada Quill"])
        tab.get_by_role("button", name="עברית").click()
        expect(tab.get_by_role("status")).to_have_text("2 תוצאות")


def test_after_back_the_controls_match_the_results_and_the_next_search_sends_no_later_value(
    address, each_browser
):
    with tab_of(each_browser, **WIDE) as tab:
        tab.add_init_script(NOT_KEPT_IN_MEMORY)
        first = address + "search?q=optics"
        tab.goto(first)
        box = tab.get_by_role("combobox", name="Words")

        def go_back_from(later):
            tab.wait_for_url(re.compile(later))
            tab.go_back(wait_until="commit")
            expect(tab).to_have_url(first)

        for menu, choice, later in (
            (".options", "any word", "mode=any"),
            (".sort", "Newest first", "sort=date"),
        ):
            tab.locator(f"{menu} summary").click()
            link(tab, choice).click()
            go_back_from(later)
            expect(tab.locator(".menu[open]")).to_have_count(0)
        tab.locator(".dates summary").click()
        tab.get_by_label("From").fill("2025-01-01")
        tab.get_by_role("button", name="Apply").click()
        go_back_from("since=2025")
        expect(tab.get_by_label("From")).to_have_value("")
        box.fill("paint")
        tab.keyboard.press("Enter")
        go_back_from("paint$")
        expect(box).to_have_value("optics")
        expect(tab.locator(".toolbar [aria-current]")).to_contain_text(["Relevance", "best matches"])


def test_a_page_that_firefox_brings_back_from_memory_has_its_own_words_and_no_open_menu(address, firefox):
    report = """() => addEventListener("pageshow", (event) => event.persisted && (localStorage.shown =
        [document.forms.search.q.value, document.querySelectorAll(".menu[open]").length]))"""
    tab = firefox.new_page(**WIDE)
    tab.goto(address + "search?q=optics")
    tab.evaluate(report)
    tab.get_by_role("combobox", name="Words").fill("paint")
    tab.locator(".options summary").press("Enter")
    link(tab, "any word").click()
    tab.wait_for_url(re.compile("mode=any"))
    tab.evaluate("history.back()")
    witness = tab.context.new_page()
    witness.goto(address + "accessibility")
    assert wait_for(lambda: witness.evaluate("localStorage.shown")) == "optics,0"


def test_back_returns_to_the_results_of_a_posted_htsearch_form(address, serve, each_browser):
    form = f'<form method=post action="{address}cgi-bin/htsearch"><input name=words value=paint><button>Go</form>'
    with tab_of(each_browser) as tab:
        tab.add_init_script(NOT_KEPT_IN_MEMORY)
        tab.goto(serve({"/": page("Old form", form)}).url)
        tab.get_by_role("button").click()
        link(tab, "Colour").click()
        tab.wait_for_url(re.compile("/courses/colour"))
        tab.go_back(wait_until="commit")
        expect(titles(tab)).to_have_text(["Colour"])


def test_a_click_opens_a_long_table_at_the_row_that_matches(address, each_browser):
    with tab_of(each_browser, **WIDE) as tab:
        tab.goto(address + "search?q=trim_tail")
        link(tab, "Functions").first.click()
        expect(tab.get_by_text("Does job number 150.")).to_be_in_viewport()
        expect(tab.get_by_role("heading", name="All functions")).not_to_be_in_viewport()


def test_firefox_opens_a_pdf_at_the_page_that_matches(address, firefox):
    tab = firefox.new_page(**WIDE)
    tab.goto(address + "search?q=heliostat")
    titles(tab).get_by_role("link").click()
    expect(tab.locator("#pageNumber")).to_have_value("3")


def test_the_shortcut_can_be_turned_off(address, browser):
    with tab_of(browser) as tab:
        tab.goto(address + "preferences")
        with tab.expect_navigation():
            tab.get_by_role("button", name="Off").click()
        tab.keyboard.press("/")
        expect(tab.get_by_role("combobox", name="Words")).not_to_be_focused()


@pytest.mark.parametrize("language", ["en", "he"])
def test_a_hebrew_title_and_path_are_drawn_from_right_to_left(address, each_browser, language):
    lefts = "(all) => all.map((each) => each.getBoundingClientRect().left)"
    with tab_of(each_browser, **WIDE) as tab:
        tab.goto(f"{address}search?q=optics+האור&mode=all&lang={language}")
        for parts in ("h2 mark", ".snippet mark", ".address bdi"):
            places = tab.locator(f".hit {parts}").evaluate_all(lefts)
            assert len(places) > 1
            assert places == sorted(places, reverse=True), parts


@pytest.mark.parametrize(
    ("look", "language"),
    [(WIDE, "en"), (WIDE | {"color_scheme": "dark"}, "he"), (SMALLEST, "de")],
    ids=["wide", "dark and right to left", "narrow"],
)
def test_axe_finds_nothing_serious_and_the_pages_fit(address, each_browser, look, language):
    narrowed = "search?q=optics&type=html&collection=courses&mode=all"
    states = [
        ("?", None),
        ("search?q=where+can+I+park", None),
        ("search?q=permits", None),
        ("search?q=optics", ".person summary"),
        (narrowed, ".options summary"),
        (narrowed, ".sort summary"),
        ("search?q=optics", ".toolbar button" if look is SMALLEST else ".dates summary"),
        ("search?q=telescopes&collection=events", None),
        ("search?q=a+and&mode=boolean", None),
        ("preferences?", None),
        ("accessibility?", None),
    ]
    with tab_of(each_browser, **look) as tab:
        for path, opened in states:
            tab.goto(f"{address}{path}&lang={language}")
            if opened:
                tab.locator(opened).click()
            assert not serious_violations(tab), (path, opened)
            assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), (path, opened)
