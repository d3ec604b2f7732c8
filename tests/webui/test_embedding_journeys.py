"""The dialog, the results and the box on another origin, in Chromium and in Firefox.

That site is crawled, and has no settings, a strict content security policy and hostile styles.
"""

import json
import re
import threading
from html import escape
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from indexer.admin import query_log
from tests.support.browsers import NARROW, WIDE, serious_violations, tab_of
from tests.support.counting import clicks, searches
from tests.support.images import give_thumbnail
from tests.support.loopback import Reply, Site, page
from tests.support.pages import MARKUP
from tests.support.product import Product, wait_for
from webui import create_app

pytestmark = pytest.mark.slow

STYLES = """
html { font-size: 62.5% } body { font: 16px Georgia, serif; color: #222; background: #fff } a { color: #8c1515 }
.dark { color: #eee; background: #101820 } .dark a { color: #ffb000 } .branded { --scavo-accent: rgb(0, 100, 0) }
body * { letter-spacing: 3px !important; text-transform: uppercase !important }
:not(html, body, main, a, input, button, script) { display: none !important; opacity: 0.1 !important }
"""
FILLER = "<p>" + "Other matters are dealt with elsewhere. " * 120
GUIDE = (
    f"<h1>Parking</h1>{FILLER}<h2 id=due>When are permits sold?</h2>"
    "<p>Permits are sold from the first of May each year."
    f"<h2 id=lost>Lost permits</h2><p>Lost permits are replaced.{FILLER}"
)


def person(name):
    facts = json.dumps(
        {"@context": "https://schema.org", "@type": "Person", "name": name, "jobTitle": "Bursar"}
    )
    return page(
        name,
        f"<h1>{name}</h1>Ask me about tuition",
        head=f"<script type=application/ld+json>{facts}</script>",
    )


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """A site, and Scavo behind a relay that can hold an answer back or be away."""
    site, relay, stranger = Site(), Site(), Site()
    site.otherwise = Reply(page("A page", "Arrived"))
    scavo = Product(tmp_path_factory.mktemp("embedding"))
    scavo.configure(f'[[pin]]\nquery = "lab"\nurls = ["{site.url}safety"]')
    dated = '<meta name="date" content="2024-03-05">'
    pages = {
        "fees": page("Tuition fees", "Tuition is due in May"),
        "safety": page("Safety", "Goggles and gloves"),
        "parking": page("Parking", GUIDE, head=f'<meta property="og:image" content="{site.url}lot.png">'),
        "labs": page("Labs", "Our labs"),
        "hostile": page(escape(MARKUP), f"Hostile {escape(MARKUP)}"),
        "library/hours": page("Library hours", "Open late"),
        **{f"staff/{n}": person(name) for n, name in enumerate(["Ada King", "Alan Moor", "Grace Hill"])},
        **{
            f"notes/{n}": page(f"Note {n}", f"Tuition of kind{n} costs sum{n}", head=dated) for n in range(11)
        },
    }
    scavo.index({site.url + path: html for path, html in pages.items()})
    give_thumbnail(scavo, f"{site.url}lot.png")
    app = create_app(scavo.home.path)
    world = SimpleNamespace(site=site, relay=relay, stranger=stranger, scavo=scavo, held={}, is_away=False)

    def pass_on(asked):
        if gate := world.held.get(query_of(asked)):
            gate.wait(60)
        if world.is_away and "/embed/" in asked.path:
            # A proxy sends no CORS header, but without one Firefox's driver reports an error of the page.
            is_firefox = "Firefox" in asked.headers["User-Agent"]
            return Reply("Bad gateway", 502, {"Access-Control-Allow-Origin": "*"} if is_firefox else {})
        with app.test_client().open(asked.path, method=asked.method, headers=dict(asked.headers)) as answer:
            return Reply(answer.data, answer.status_code, dict(answer.headers))

    relay.otherwise = pass_on
    yield world
    for server in (site, relay, stranger):
        server.stop()


@pytest.fixture
def world(running):
    running.is_away = False
    running.relay.requests.clear()
    query_log.forget_queries(running.scavo.store)
    return running


def query_of(asked):
    return parse_qs(urlsplit(asked.path).query).get("q", [""])[0]


def publish(world, script, attributes="", path="/", html='lang="en"', body="", before="", site=None):
    """Puts a page with one of the scripts on the site, and returns its address."""
    site, scavo = site or world.site, world.relay.origin
    policy = (
        f"default-src 'none'; style-src 'self'; script-src {scavo}; connect-src {scavo}; img-src 'self' {scavo}; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    )
    text = (
        f"<!doctype html><html {html}><meta charset=utf-8><meta name=viewport content='width=device-width'>"
        f"<title>Campus</title><link rel=stylesheet href=/site.css><body class='{body}'><main><a href=/fees>Fees</a>"
        f'{before}<script src="{scavo}/{script}.js" {attributes} defer></script></main>'
    )
    # Back then loads the page again. Firefox's driver loses a page that comes out of the browser's memory.
    reply = Reply(text, headers={"Content-Security-Policy": policy, "Cache-Control": "no-store"})
    site.pages["/site.css"] = Reply(STYLES, headers={"Content-Type": "text/css"})
    site.pages[path] = reply
    site.otherwise = lambda asked: reply if urlsplit(asked.path).path == path else page("A page", "Arrived")
    return site.origin + path


def expect_counted(world, expected):
    """Waits for these searches in the log, and checks that it has no others."""
    wait_for(lambda: searches(world.scavo).keys() >= expected.keys())
    assert searches(world.scavo) == expected


def expect_clicked(world, query, address):
    """Waits for this click, which must count for the site."""
    assert list(wait_for(lambda: clicks(world.scavo, world.site.url))) == [(query, address.partition("#")[0])]
    assert query in searches(world.scavo, world.site.url)


def titles(tab):
    return tab.locator("[role=option] .title")


def field(tab):
    return tab.get_by_role("combobox")


def test_the_dialog_is_used_by_keyboard_alone_and_counts_one_search(world, each_browser):
    with tab_of(each_browser, **WIDE) as tab:
        tab.goto(publish(world, "dialog"))
        opener = tab.get_by_role("button", name="Search")
        opener.focus()
        tab.keyboard.press("Enter")
        expect(field(tab)).to_be_focused()
        assert not serious_violations(tab)
        tab.keyboard.press("Escape")
        expect(opener).to_be_focused()
        tab.keyboard.press("Control+k")
        tab.keyboard.type("tuiti", delay=100)
        expect(tab.get_by_role("status")).to_have_text("15 results")
        expect(titles(tab).first).to_have_text("Tuition fees")
        expect(tab.get_by_role("tab")).to_have_text(["All 15", "People 3"])
        assert not serious_violations(tab)
        for key in ("Tab", "Tab", "ArrowRight"):
            tab.keyboard.press(key)
        expect(titles(tab)).to_have_count(3)
        expect(tab.get_by_role("tab", name="People")).to_be_focused()
        tab.keyboard.press("Tab")
        expect(field(tab)).to_be_focused()
        tab.keyboard.press("ArrowDown")
        chosen = tab.get_by_role("option", selected=True)
        expect(chosen).to_have_attribute("id", field(tab).get_attribute("aria-activedescendant"))
        expect(chosen).to_contain_text("Bursar")
        address = tab.get_by_role("option").nth(1).get_attribute("href")
        tab.keyboard.press("Enter")
        expect(tab).to_have_url(re.compile(re.escape(address.partition("#")[0])))
        expect_counted(world, {"tuition": 1})
        expect_clicked(world, "tuition", address)


def test_the_dialog_shows_a_quoted_answer_a_thumbnail_and_sections(world, each_browser):
    with tab_of(each_browser, **WIDE) as tab:
        tab.goto(publish(world, "dialog"))
        tab.keyboard.type("/when are permits sold")
        expect(tab.get_by_role("option", selected=True)).to_contain_text("sold from the first of May")
        expect(tab.locator("[role=option] img")).to_have_js_property("naturalWidth", 64)
        assert not serious_violations(tab)
        field(tab).fill("permi")
        expect(tab.locator(".reply")).to_have_attribute("data-q", "permits")
        tab.locator(".section", has_text="Lost permits").click()
        expect(tab).to_have_url(re.compile("/parking#lost"))


def test_a_tab_with_no_results_says_that_others_have_some_and_enter_leads_there(world, browser):
    with tab_of(browser, **WIDE) as tab:
        tab.goto(publish(world, "dialog"))
        tab.keyboard.type("/tuition")
        tab.get_by_role("tab", name="People").click()
        expect(titles(tab)).to_have_count(3)
        field(tab).fill("goggles")
        expect(tab.get_by_role("tabpanel")).to_contain_text("The filters leave out every page")
        assert not serious_violations(tab)
        field(tab).press("Enter")
        expect(titles(tab)).to_have_text(["Safety"])


def test_slash_opens_the_dialog_unless_a_field_has_the_focus(world, each_browser):
    with tab_of(each_browser) as tab:
        tab.goto(publish(world, "dialog", before="<input aria-label=Name>"))
        tab.get_by_label("Name").press_sequentially("a/b")
        expect(tab.get_by_label("Name")).to_have_value("a/b")
        tab.get_by_role("link").focus()
        tab.keyboard.type("/lab")
        expect(titles(tab)).to_have_text(["Safety", "Labs"])
        tab.keyboard.type("/")
        expect(field(tab)).to_have_value("lab/")


def test_the_site_s_own_button_and_box_open_the_dialog(world, each_browser):
    own = "<button id=find>Find</button><input id=words aria-label=Words>"
    with tab_of(each_browser) as tab:
        tab.goto(publish(world, "dialog", 'data-trigger="#find, #words"', before=own))
        tab.get_by_role("button").click()
        expect(field(tab)).to_be_focused()
        tab.mouse.click(2, 2)
        expect(tab.get_by_role("dialog")).to_be_hidden()
        tab.locator("#words").focus()
        expect(tab.get_by_role("dialog")).to_be_hidden()
        tab.keyboard.type("hostile")
        expect(field(tab)).to_have_value("hostile")
        expect(titles(tab)).to_have_text([MARKUP])
        tab.keyboard.press("Escape")
        expect(tab.locator("#words")).to_be_focused()


def test_a_tag_in_the_head_gives_a_floating_button(world, browser):
    world.site.pages["/head"] = page(
        "Head", "Text", head=f'<script src="{world.relay.url}dialog.js"></script>'
    )
    with tab_of(browser) as tab:
        tab.goto(f"{world.site.url}head")
        expect(tab.get_by_role("button", name="Search")).to_have_css("position", "fixed")


def test_a_late_answer_overtakes_no_newer_one_and_enter_waits_for_its_own(world, each_browser):
    world.held = {"goggles": threading.Event(), "labs": threading.Event()}
    with tab_of(each_browser) as tab:
        tab.goto(publish(world, "dialog"))
        tab.keyboard.press("Control+k")
        field(tab).fill("goggles")
        late = wait_for(lambda: [asked for asked in world.relay.requests if query_of(asked) == "goggles"])[0]
        field(tab).fill("library")
        expect(titles(tab)).to_have_text(["Library hours"])
        world.held["goggles"].set()
        wait_for(lambda: late.status)
        expect(titles(tab)).to_have_text(["Library hours"])
        field(tab).fill("labs")
        tab.keyboard.press("Enter")
        world.held["labs"].set()
        expect(tab).to_have_url(re.compile("/labs"))


def test_keys_that_an_ime_takes_do_nothing_else(world, browser):
    with tab_of(browser) as tab:
        tab.goto(publish(world, "dialog"))
        tab.keyboard.press("Control+k")
        field(tab).fill("labs ")
        expect(titles(tab)).to_have_text(["Labs"])
        ime = tab.context.new_cdp_session(tab)
        ime.send("Input.imeSetComposition", {"text": "とし", "selectionStart": 2, "selectionEnd": 2})
        for key in ("ArrowDown", "Enter", "Escape"):
            ime.send(
                "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": 229}
            )
        ime.send("Input.insertText", {"text": "都市"})
        expect(tab.locator(".reply")).to_have_attribute("data-q", "labs 都市")
        expect(field(tab)).to_be_focused()
        assert {query_of(asked) for asked in world.relay.requests} == {"", "labs ", "labs 都市"}


def test_a_slow_typist_is_counted_once_and_a_miss_is_counted_too(world, browser):
    with tab_of(browser) as tab:
        tab.clock.install()
        tab.goto(publish(world, "dialog"))
        tab.keyboard.press("Control+k")
        for text in ("zzz", "zzzq", "zzz", "zz", "library", "library hours"):
            field(tab).fill(text)
            expect(tab.locator(".reply")).to_have_attribute("data-q", text)
            tab.clock.fast_forward(2000)
        tab.keyboard.press("Escape")
        expect_counted(world, {"zzzq": 1, "library hours": 1})


def test_the_dialog_says_when_nothing_is_found_the_server_is_away_or_the_site_is_not_allowed(
    world, each_browser
):
    with tab_of(each_browser) as tab:
        for site, q, is_away, message in [
            (world.site, "zzzq", False, "No page matches “zzzq”."),
            (world.stranger, "labs", False, "Search is not set up for this site."),
            (world.site, "labs", True, "Search is unavailable at the moment."),
        ]:
            world.is_away = is_away
            tab.goto(publish(world, "dialog", site=site))
            tab.keyboard.type(f"/{q}")
            expect(tab.locator(".state")).to_contain_text(message)
            assert not serious_violations(tab)
        world.is_away = False
        tab.keyboard.press("Enter")
        expect(titles(tab)).to_have_text(["Labs"])


def test_the_dialog_takes_the_page_s_look_and_language_and_fits_a_phone(world, each_browser):
    with tab_of(each_browser, **NARROW) as tab:
        tab.goto(publish(world, "dialog", html="lang=he dir=rtl", body="dark"))
        tab.get_by_role("button", name="חיפוש").click()
        field(tab).fill("tuition")
        expect(tab.get_by_role("status")).to_have_text("15 תוצאות")
        dialog = tab.get_by_role("dialog")
        look = {
            "direction": "rtl",
            "color-scheme": "dark",
            "font-family": "Georgia, serif",
            "font-size": "16px",
        }
        for name, value in (look | {"letter-spacing": "normal", "text-transform": "none"}).items():
            expect(dialog).to_have_css(name, value)
        assert dialog.evaluate("box => [box.offsetWidth, box.scrollWidth]") == [360, 360]
        assert not serious_violations(tab)
        tab.goto(publish(world, "dialog", body="branded"))
        tab.keyboard.type("/labs")
        expect(tab.locator("mark").first).to_have_css("color", "rgb(0, 100, 0)")


def test_the_results_keep_their_search_in_the_page_s_address(world, each_browser):
    results = publish(world, "results", path="/find/") + "?page=7"
    with tab_of(each_browser, **WIDE) as tab:
        hits = tab.locator(".hits h2 a")
        tab.goto(results)
        field(tab).focus()
        tab.keyboard.type("tuition\n")
        expect(hits).to_have_count(10)
        expect(tab).to_have_url(f"{results}&q=tuition")
        expect(field(tab)).to_be_focused()
        assert not serious_violations(tab)
        tab.get_by_role("link", name="Next").press("Enter")
        expect(hits).to_have_count(5)
        expect(tab).to_have_url(f"{results}&q=tuition&q_page=2")
        expect(tab.locator("#results")).to_be_focused()
        tab.get_by_role("link", name="People").press("Enter")
        expect(hits).to_have_count(3)
        expect(tab.get_by_role("status")).to_have_text("3 results")
        tab.locator(".sort summary").press("ArrowDown")
        expect(tab.get_by_role("link", name="Relevance")).to_be_focused()
        tab.keyboard.press("Escape")
        expect(tab.get_by_role("link", name="Relevance")).to_be_hidden()
        address = hits.first.get_attribute("href")
        hits.first.press("Enter")
        expect(tab).to_have_url(re.compile("/staff/"))
        for count in (3, 5):
            tab.evaluate("history.back()")
            expect(hits).to_have_count(count)
        expect_counted(world, {"tuition": 1})
        expect_clicked(world, "tuition", address)


def test_the_dialog_leads_to_the_site_s_own_results_within_its_scope(world, each_browser):
    shared = 'data-under="/staff/" data-parameter="s"'
    start = publish(world, "dialog", f'{shared} data-results="/find/"')
    results = publish(world, "results", shared, path="/find/", html="lang=he dir=rtl", body="dark")
    with tab_of(each_browser, **NARROW) as tab:
        tab.goto(start)
        tab.keyboard.type("/tuit")
        expect(titles(tab)).to_have_count(3)
        tab.keyboard.press("ArrowUp")
        tab.keyboard.press("Enter")
        expect(tab).to_have_url(f"{results}?s=tuition")
        expect(tab.locator(".hits h2")).to_have_count(3)
        expect(tab.locator(".chip")).to_have_count(0)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360
        assert not serious_violations(tab)
        expect_counted(world, {"tuition": 1})


def test_on_a_phone_the_results_are_filtered_in_a_drawer_and_back_finds_its_place(world, each_browser):
    results = publish(world, "results") + "?q=tuition"
    with tab_of(each_browser, **NARROW) as tab:
        tab.goto(results)
        tab.get_by_role("link", name="Next").focus()
        place = tab.evaluate("scrollY")
        tab.keyboard.press("Enter")
        expect(tab.locator(".hits h2")).to_have_count(5)
        tab.evaluate("history.back()")
        expect(tab.locator(".hits h2")).to_have_count(10)
        assert place > 0
        wait_for(lambda: abs(tab.evaluate("scrollY") - place) < 2)
        tab.get_by_role("button", name="Filters").press("Enter")
        tab.get_by_text("Dates").press("Enter")
        tab.get_by_label("From").fill("2099-01-01")
        tab.get_by_role("button", name="Apply").press("Enter")
        expect(tab).to_have_url(f"{results}&q_since=2099-01-01")
        expect(tab.get_by_role("status")).to_have_text("0 results")


def test_the_results_say_when_the_server_is_away_or_the_site_is_not_allowed(world, each_browser):
    with tab_of(each_browser) as tab:
        tab.goto(publish(world, "results", site=world.stranger) + "?q=labs")
        tab.get_by_role("link", name="Open the search page").click()
        expect(tab).to_have_url(re.compile(f"{world.relay.url}search"))
        world.is_away = True
        tab.goto(publish(world, "results") + "?q=labs")
        expect(tab.get_by_role("status")).to_have_text("Search is unavailable at the moment.")
        world.is_away = False
        tab.get_by_role("button", name="Try again").click()
        expect(tab.locator(".hits h2")).to_have_text(["Labs"])


def test_the_box_shows_the_hits_and_the_pin_of_a_whole_word(world, each_browser):
    address = publish(world, "widget")
    world.site.pages["/site.css"] = Reply(
        headers={"Content-Type": "text/css"}
    )  # the page styles the box's element
    with tab_of(each_browser) as tab:
        tab.goto(address)
        field(tab).press_sequentially("lab")
        expect(tab.locator("[role=option]:has(small) bdi")).to_have_text(["Safety", "Labs"])
        tab.get_by_role("option", name="Safety").click()
        expect(tab).to_have_url(re.compile("/safety"))
        expect_counted(world, {"lab": 1})
