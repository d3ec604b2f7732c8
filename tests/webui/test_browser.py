"""Journeys in a browser, against the real server and its worker."""

import re
import threading

import pytest
from playwright.sync_api import expect

from indexer.admin import accounts, directory
from indexer.admin.checks import set_check
from indexer.admin.tuning import set_pin
from indexer.jobs import queue
from indexer.jobs.wakeup import has_worker
from tests.support.browsers import serious_violations, tab_of
from tests.support.commands import run
from tests.support.loopback import Reply, page
from tests.support.pages import PASSWORD
from tests.support.product import wait_for

pytestmark = pytest.mark.slow

PAGES = {
    "/": page(
        "Campus",
        "Welcome",
        ["/law/", "/art/fees", "/lost"],
        '<meta name=description content="A small school">',
    ),
    "/law/": page("Law", "The faculty of law", ["fees"]),
    "/law/fees": page("Law fees", "Tuition for lawyers"),
    "/art/fees": page("שכר לימוד", "Tuition for painters", lang="he"),
}


def titles(tab):
    return tab.locator(".hits h2")


def button(tab, name):
    return tab.get_by_role("button", name=name, exact=True)


def test_from_an_empty_install_to_searching_deleting_and_undoing(scavo, serve, browser):
    go_on = threading.Event()
    site = serve(PAGES | {"/law/fees": lambda _: go_on.wait(60) and PAGES["/law/fees"]})
    with scavo.start("webui", "--port", "0") as server, tab_of(browser) as tab:
        try:
            address = re.fullmatch(r"Search at (\S+)\n", server.stdout.readline())[1]
            tab.goto(address)
            expect(tab.get_by_text("There is nothing to search yet.")).to_be_visible()
            tab.goto(server.stdout.readline().split()[-1])
            tab.get_by_label("Password, of").fill(PASSWORD)
            tab.get_by_label("The same again").fill(PASSWORD)
            button(tab, "Save and sign in").click()
            button(tab, "Sign out").click()
            tab.get_by_label("Password").fill(PASSWORD)
            button(tab, "Sign in").click()

            tab.get_by_label("Address").fill(site.host)
            tab.get_by_label("Depth").fill("2")
            button(tab, "Crawl").click()
            expect(tab.locator(".levels li").last).to_have_text(re.compile(r"Level 2\s+0 of 1"))
            expect(button(tab, "Pause")).to_be_visible()
            go_on.set()
            expect(tab.get_by_role("status")).to_contain_text("done")
            tab.get_by_role("link", name="Browse the pages").click()
            tree = tab.url

            tab.get_by_role("link", name="Search page").click()
            tab.get_by_role("combobox", name="Words").press_sequentially("tuit")
            tab.get_by_role("option", name="tuition").click()
            expect(titles(tab)).to_have_count(2)
            results = tab.url
            tab.get_by_label("Options for Law fees").click()
            tab.get_by_role("link", name="Search only this folder").click()
            expect(titles(tab)).to_have_text(["Law fees"])

            tab.goto(tree)
            tab.get_by_label("Actions for law").click()
            tab.once("dialog", lambda question: question.accept())
            tab.locator(".menu[open]").get_by_text("Delete this branch").click()
            expect(tab.get_by_role("status")).to_contain_text("Deleted 2 pages")
            assert "Law fees" not in tab.request.get(results).text()
            button(tab, "Undo").click()
            expect(tab.get_by_role("status")).to_contain_text("Pages put back: 2")
            assert "Law fees" in tab.request.get(results).text()

            tab.get_by_role("link", name="Weights").click()
            tab.get_by_label("Preview with the query").fill("tuition")
            expect(tab.locator(".preview li")).to_have_count(2)
            tab.get_by_label("Body").fill("0")
            expect(tab.locator(".preview")).to_contain_text("No page matches")

            tab.get_by_role("link", name="Directory").click()
            tab.get_by_label("New category").fill("Faculties")
            button(tab, "Add the category").click()
            tab.get_by_role("link", name="Faculties").click()
            tab.get_by_label("Address of a site").fill(site.origin + "/law/")
            button(tab, "Add the site").click()
            button(tab, "Sign out").click()
            tab.goto(address)
            tab.get_by_role("link", name="Directory").click()
            tab.get_by_role("link", name="Faculties").click()
            expect(tab.locator(".hit")).to_contain_text("The faculty of law")
            tab.get_by_placeholder("Search in Faculties").fill("tuition")
            tab.keyboard.press("Enter")
            expect(titles(tab)).to_have_text(["Law fees"])
        finally:
            go_on.set()
            server.kill()
    wait_for(lambda: not has_worker(scavo.store))


@pytest.fixture
def address(scavo):
    scavo.index(PAGES | {"https://other.example/": page("Elsewhere", "Tuition elsewhere")})
    with scavo.serving("--no-worker") as served:
        yield served


def test_a_double_click_sends_a_form_once(scavo, address, browser):
    accounts.set_password(scavo.home, PASSWORD)
    with tab_of(browser) as tab:
        tab.goto(address + "admin/tree?url=example.org/law/")
        tab.get_by_label("Password").fill(PASSWORD)
        tab.keyboard.press("Enter")
        tab.once("dialog", lambda question: question.accept())
        stopped = button(tab, "Delete this branch").evaluate(
            """(button) => {
                const stopped = [];
                addEventListener("submit", (event) => stopped.push(event.defaultPrevented));
                button.click();
                button.click();
                return stopped;
            }"""
        )
        assert stopped == [False, True]
        expect(tab.get_by_role("status")).to_contain_text("Deleted 2 pages")


def test_the_widget_works_on_a_second_origin(scavo, address, serve, browser):
    script = f'<script src="{address}widget.js" data-under="example.org/law" defer></script>'
    policy = {"Content-Security-Policy": f"default-src 'self' {address}"}
    host = serve({"/": Reply(page("Biblioteca", script, lang="it"), headers=policy)})
    with tab_of(browser) as tab:
        for is_allowed in (False, True):
            scavo.configure(f'[web]\ncors_origins = ["{host.origin}"]' if is_allowed else "")
            tab.goto(host.url)
            tab.get_by_role("combobox", name="Cerca").press_sequentially("tuition")
            if is_allowed:
                expect(tab.get_by_role("option")).to_have_text(["tuition", "Law feesTuition for lawyers"])
                assert not serious_violations(tab)
            button(tab, "Cerca").click()
            expect(titles(tab)).to_have_text(["Law fees"])
            expect(tab.get_by_role("status")).to_have_text("1 risultato")


PUBLIC = [
    *("", "search?q=tuition&type=html&per_page=1", "search?q=tuitoin", "search?q=a+and&mode=boolean"),
    *("preferences", "accessibility", "directory", "directory/1", "missing"),
]
ADMIN = [
    *(
        "",
        "sites",
        "tree?url={url}",
        "jobs",
        "jobs/1",
        "crawls/1",
        "holds/1",
        "reports",
        "why?url={url}&q=campus",
    ),
    *(
        "queries",
        "queries?list=missed",
        "mend?q=campus&other=fees",
        "checks",
        "weights?q=campus",
        "words",
        "directory/1",
        "embed",
        "notices",
        "maintenance",
    ),
]


def test_every_page_is_accessible_and_fits_its_screen(scavo, serve, browser):
    fleeting = {f"/old/{n}": page(f"Old {n}", f"Notice{n}") for n in range(20)}
    site = serve(
        PAGES | fleeting | {"/art/fees": page("שכר לימוד", "Tuition for painters", fleeting, lang="he")}
    )
    queue.enqueue(scavo.store, "site", {"start": site.url, "explore": "1"})
    directory.list_site(scavo.store, directory.add_category(scavo.home, 0, "Schools"), site.url)
    run(scavo, "worker", "--until-idle")
    scavo.crawl(site.url)
    site.pages.update(dict.fromkeys(fleeting, Reply(status=404)))
    scavo.crawl(site.url, status=1)
    set_pin(scavo.home, "tuition", [site.url])
    set_check(scavo.home, "absent", site.url, 3)
    run(scavo, "backup")
    run(scavo, "schedule", site.url)
    accounts.set_password(scavo.home, PASSWORD)
    looks = [
        {"viewport": {"width": 1280, "height": 800}},
        {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark", "locale": "he"},
    ]
    with scavo.serving("--no-worker") as address:
        for look in looks:
            with tab_of(browser, **look) as tab:
                for path in [
                    *PUBLIC,
                    "admin/sign-in",
                    *(f"admin/{path.format(url=site.url)}" for path in ADMIN),
                ]:
                    status = tab.goto(address + path).status
                    assert status == 200 or path in PUBLIC, path
                    assert not serious_violations(tab), path
                    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
                    if path == "admin/sign-in":
                        tab.get_by_label("Password").fill(PASSWORD)
                        button(tab, "Sign in").click()
                        tab.wait_for_url(f"{address}admin/")
