"""Pages that need JavaScript: what is rendered, what their scripts may reach, and what a failure costs."""

import json
import re
import shutil
from types import SimpleNamespace

import pytest

from indexer.admin.why import why
from tests.crawler.world import World
from tests.support.loopback import Reply, page, prose, redirect
from tests.support.product import outside_data
from tests.support.scripted_sites import pages_of

pytestmark = pytest.mark.slow

SHOW = "const show = (html) => document.querySelector('#app').innerHTML += html;"
LOAD = "const load = (url, options) => fetch(url, options).then((r) => r.text()).then(show, () => {});"
ROUTER = """
const name = location.hash.slice(2) || "home";
fetch(name + ".txt").then((r) => r.ok ? r.text() : "<h1>Not found</h1>").then(show);
"""
COMPONENT = """
customElements.define("x-card", class extends HTMLElement {
  connectedCallback() { this.attachShadow({mode: "closed"}).innerHTML = "<p>shadowed <slot></slot> afterwards</p>"; }
});
show("<x-card>slotted</x-card>");
"""


def app(script, text="", title="App"):
    return page(title, f"{text}<div id=app></div><script>{SHOW}{LOAD}{script}</script>")


def code(script):
    return Reply(script, headers={"Content-Type": "text/javascript"})


def explained(scavo, url):
    explanation = why(scavo.store, scavo.searcher, url)
    return f"{explanation.verdict} {explanation.sections}"


def add_drawn_sites(world):
    links = "<a href='#/fees'>Fees</a> <a href='#/lost'>Lost</a> <a href='#/fees?id=late'>Late</a>"
    fees = f"<h1 id=late>Fees</h1> overdue {prose(1)} <a href='#/fees?id=late'>Late</a>"
    home = f"welcome {prose(2)} {links.rpartition('<a')[0]}"
    world.add("routes", {"/": app(ROUTER), "/home.txt": home, "/fees.txt": fees})
    pages = {
        "/shadow": app(COMPONENT),
        "/late": app("setTimeout(() => load('/list'), 3000)", prose(3)),
        "/list": "<p>belated keepers of the garden</p>",
        "/pushed": app("history.pushState({}, '', '/deep/er'); show('pushed <a href=sibling>on</a>')"),
        "/deep/sibling": page("Sibling", "neighbouring"),
        "/leaving": app("location.href = '/arrival'"),
        "/arrival": page("Arrival", "arrived"),
        "/posting": app("load('/graphql', {method: 'POST', body: 'question'})"),
        "/graphql": lambda asked: f"answering {asked.body.decode()}",
        "/moved": app("load('/old')"),
        "/old": redirect("/new"),
        "/new": "relocated",
        "/latin": Reply(app("show('naïveté')").replace("utf-8", "iso-8859-1").encode("latin-1")),
    }
    starts = ["/shadow", "/late", "/pushed", "/leaving", "/posting", "/moved", "/latin"]
    world.add("drawn", pages | {"/": page("Home", "", starts)})


def add_prying_site(world):
    """Each page tries one way to a server that the operator did not name."""
    secret = world.add("secret", {}, start=None)
    secret.otherwise = Reply("classified", headers={"Access-Control-Allow-Origin": "*"})
    url = secret.url
    attempts = [
        f"load('{url}'); load('http://localhost:{secret.port}/'); import('{url}m.js').catch(() => {{}})",
        f"new WebSocket('ws://{secret.host}/'); new EventSource('{url}'); navigator.sendBeacon('{url}', 'x')",
        f"new Worker(URL.createObjectURL(new Blob([`fetch('{url}')`]))); new Image().src = '{url}'",
        f"show(`<iframe src={url}></iframe><link rel=stylesheet href={url}><link rel=prefetch href={url}>`)",
        "load('/hop'); document.body.append(Object.assign(document.createElement('script'), {src: '/hop'}))",
        "load('/forbidden'); load('/excluded'); load('/written', {method: 'DELETE'})",
        f"location.href = '{url}'",
    ]
    pages = {f"/{n}": app(f"show('prying{n} '); {attempt}") for n, attempt in enumerate(attempts)}
    pages["/"] = page("Home", "", pages)
    pages |= {"/hop": redirect(url), "/robots.txt": "User-agent: *\nDisallow: /forbidden"}
    return world.add("prying", pages)


def add_guarded_site(world):
    def guarded(text):
        return lambda asked: text if asked.headers["X-Key"] == "sesame" else Reply(status=401)

    pages = {
        "/": app("show('lobby <a href=/staff/>Staff</a>'); load('/staff/pay')"),
        "/staff/": guarded(app("show('office '); load('/staff/pay')")),
        "/staff/pay": guarded(" salaries"),
    }
    return world.add("guarded", pages)


@pytest.fixture(scope="module", params=["lightpanda", "chromium"])
def crawled(request, tmp_path_factory):
    if request.param == "chromium" and not shutil.which("chromium"):
        pytest.skip("Chromium is not on the PATH")
    with World(tmp_path_factory.mktemp("rendering")) as world:
        add_drawn_sites(world)
        prying, guarded = add_prying_site(world), add_guarded_site(world)
        greedy = {
            "/loop": app("for (;;) {}", "looping " + prose(4)),
            "/hog": app(
                "const all = []; for (;;) all.push(new Uint8Array(1e8).fill(1))", "hogging " + prose(5)
            ),
            "/sound": app("show('unharmed by the others')", prose(6)),
        }
        world.add("greedy", greedy | {"/": page("Home", "", greedy)})
        world.scavo.environment["KEY"] = "sesame"
        world.scavo.configure(
            f"[crawl]\nbrowser = '{'chromium' if request.param == 'chromium' else ''}'\n"
            f"[[site]]\nurl = '{prying.url}'\ncrawl.exclude = ['/excluded']\n"
            f"[[site]]\nurl = '{guarded.url}staff/'\ncrawl.headers_env = {{X-Key = 'KEY'}}\n"
        )
        summary = world.scavo.run(*world.command()).stderr
        yield SimpleNamespace(scavo=world.scavo, summary=summary, **world.sites)


def test_a_route_is_a_page_with_its_own_link(crawled):
    assert [hit.link for hit in crawled.scavo.search("overdue").hits] == [crawled.routes.url + "#/fees"]


def test_headings_and_unknown_routes_are_no_pages(crawled):
    assert crawled.scavo.everything(site=crawled.routes.host) == {"/", "/#/fees"}
    assert "no crawled page" in explained(crawled.scavo, crawled.routes.url + "#/fees?id=late")


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ('"shadowed slotted afterwards"', "/shadow"),
        ("belated", "/late"),
        ("neighbouring", "/deep/sibling"),
        ("arrived", "/arrival"),
        ('"answering question"', "/posting"),
        ("relocated", "/moved"),
        ("naïveté", "/latin"),
    ],
)
def test_what_scripts_draw_or_lead_to_is_found(crawled, query, path):
    assert crawled.scavo.found(query) == {path}


def test_the_summary_and_why_tell_of_rendering(crawled):
    assert "17 rendered with JavaScript" in crawled.summary
    assert "Its copy was rendered" in explained(crawled.scavo, crawled.routes.url + "#/fees")


def test_no_script_redirect_or_websocket_reaches_a_server_that_was_not_named(crawled):
    assert all(crawled.scavo.found(f"prying{n}") == {f"/{n}"} for n in range(6))
    assert "/hop" in crawled.prying.paths
    assert crawled.secret.requests == []


def test_scripts_obey_robots_txt_and_exclusions_and_delete_nothing(crawled):
    assert not {"/forbidden", "/excluded", "/written"} & set(crawled.prying.paths)


def test_only_a_private_pages_scripts_get_credentials(crawled):
    assert crawled.scavo.found("lobby") == {"/"}
    assert crawled.scavo.found("salaries") == set()
    assert crawled.scavo.found("salaries", private=True) == {"/staff/"}


@pytest.mark.parametrize(
    ("word", "path", "cause"),
    [("looping", "loop", "ran for|stopped answering"), ("hogging", "hog", "memory")],
)
def test_a_loop_or_a_memory_hog_costs_only_its_own_scripts(crawled, word, path, cause):
    assert crawled.scavo.found(word) == {f"/{path}"}
    assert re.search(cause, explained(crawled.scavo, crawled.greedy.url + path))
    assert crawled.scavo.found("unharmed") == {"/sound"}


def test_a_rendered_page_follows_its_data_and_outlives_its_failures(scavo, serve):
    site = serve({"/": app("load('/data')", prose(1)), "/data": "former " + prose(2)}, validates=True)
    scavo.crawl(site.url)
    site.pages["/data"] = "latter " + prose(2)
    scavo.crawl(site.url)
    assert (scavo.found("former"), scavo.found("latter")) == (set(), {"/"})

    site.pages["/data"] = Reply(status=500)
    assert "/data answered HTTP 500" in scavo.crawl(site.url, status=1)
    scavo.configure("[crawl]\nbrowser = 'false'")
    assert "does not start" in scavo.crawl(site.url, status=1)
    assert scavo.found("latter") == {"/"}


def test_a_rendered_page_outlives_an_error_page_but_not_a_sign_in(scavo, serve):
    drawing = "fetch('/data' + location.pathname).then(async (r) => r.ok ? show(await r.text()) : %s)"
    otherwise = {"/leaving": "location = '/'", "/asking": "show('Members only')", "/blank": "0"}
    pages = {path: app(drawing % script) for path, script in otherwise.items()}
    data = {f"/data{path}": f"former {prose(path)}" for path in pages}
    site = serve(pages | data | {"/": page("Home", prose(1), pages)})
    scavo.crawl(site.url)
    assert scavo.found("former") == set(pages)
    site.pages |= dict.fromkeys(data, Reply(status=401)) | {"/data/leaving": Reply(status=500)}
    scavo.crawl(site.url)
    assert scavo.found("former") == {"/leaving"}


def test_a_rebuild_needs_no_browser(scavo, serve):
    site = serve({"/": app(ROUTER), "/home.txt": "<a href='#/a'>A</a>", "/a.txt": "kept <b>dropped</b>"})
    scavo.crawl(site.url)
    scavo.configure(f"[crawl]\nbrowser = 'false'\n[[site]]\nurl = '{site.url}'\ntext.drop = 'b'")
    scavo.scavo("rebuild")
    assert (scavo.found("kept"), scavo.found("dropped")) == ({"/#/a"}, set())
    assert "Its copy was rendered" in explained(scavo, site.url + "#/a")
    scavo.scavo("remove", site.url + "#/a")
    assert scavo.everything() == {"/"}


def scripted_star(count, script):
    pages = {f"/{n}": page(f"Page {n}", f"{prose(n)}<script src=/s.js></script>") for n in range(count)}
    return pages | {"/": page("Home", "", pages), "/s.js": code(script)}


def test_scripts_that_add_nothing_are_run_on_a_sample_only(scavo, serve):
    site = serve(scripted_star(30, "document.body.append('Copy')"), validates=True)
    assert "2 tried with JavaScript, which added nothing" in scavo.crawl(site.url)
    site.requests.clear()
    scavo.crawl(site.url)
    assert sum(asked.status == 304 for asked in site.requests) == 30


def test_a_setting_forces_rendering_on_or_off(scavo, serve):
    site = serve(scripted_star(3, "document.body.append(' Copy')"), validates=True)
    site.pages["/0"] = app("show('drawn')")
    scavo.configure(f"[[site]]\nurl = '{site.url}'\ncrawl.render = false")
    assert "JavaScript" not in scavo.crawl(site.url)
    assert "empty shell" in explained(scavo, site.url + "0")
    scavo.configure(f"[[site]]\nurl = '{site.url}'\ncrawl.render = true")
    scavo.crawl(site.url)
    assert (scavo.found("copy"), scavo.found("drawn")) == ({"/1", "/2"}, {"/0"})


def test_a_host_that_was_not_named_is_not_rendered(scavo, serve):
    stranger = serve({"/": app("show('drawn')", "served")})
    site = serve({"/": page("Home", "", [stranger.url])})
    scavo.configure("[crawl]\nstranger_delay = 0")
    scavo.crawl(site.url, spider="web")
    assert (scavo.found("served"), scavo.found("drawn")) == ({"/"}, set())


def test_the_browser_gets_none_of_the_crawlers_environment(scavo, serve, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text(f"#!/bin/sh\nenv > {tmp_path}/seen")
    browser.chmod(0o755)
    scavo.environment["KEY"] = "sesame"
    scavo.configure(f"[crawl]\nbrowser = {json.dumps(str(browser))}")
    assert "No JavaScript was run" in scavo.crawl(serve({"/": app("")}).url)
    assert "sesame" not in (seen := (tmp_path / "seen").read_text())
    assert "LIGHTPANDA_DISABLE_TELEMETRY=true" in seen


def test_a_browser_that_does_not_exist_is_refused(scavo, serve):
    scavo.configure("[crawl]\nbrowser = 'no-such-browser'")
    assert "crawl.browser: there is no program" in scavo.crawl(serve().url, status=1)


def test_docsify_react_and_late_lists_are_found(tmp_path):
    folder = outside_data("sites/rendered")
    with World(tmp_path) as world:
        docsify, react = (world.add(name, pages_of(folder / name)) for name in ("docsify", "react"))
        react.pages |= {f"/page/{n}": react.pages["/"] for n in range(10)}
        ways = ["index", "late", "poll", "observer"]
        staff = [world.add(way, pages_of(folder / "staff"), start=f"{way}.html") for way in ways]
        world.crawl()
        search = world.scavo.search
        for n in range(1, 10):
            assert [hit.link for hit in search(f"marker{n}x0", site=docsify.host).hits] == [
                f"{docsify.url}#/p{n}"
            ]
            assert world.scavo.found(f"marker{n}x0", site=react.host) == {f"/page/{n}"}
        assert search("marker3x0", site=react.host).hits[0].title == "About the tuition"
        assert all(search("Keeper7", site=site.host).hits for site in staff)
