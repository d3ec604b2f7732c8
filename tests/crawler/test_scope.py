"""What a crawl could see: redirects of its start, and sitemaps that break. Several sites share each crawl."""

import socket
import ssl
from types import SimpleNamespace

import pytest
import trustme
from msgspec.structs import replace

from indexer.admin import removals
from indexer.jobs import schedules
from indexer.jobs.dispatcher import Dispatcher
from indexer.store import jobs
from tests.crawler.world import World
from tests.support.loopback import Reply, Site, page, prose, redirect, star, urlset
from tests.support.product import wait_for

pytestmark = pytest.mark.slow

DOCS = star(6, "/docs/")
HOST = {"/": page("Top", "outside", ["/shop"]), "/shop": page("Shop", "outside")}


def edited(folder="/"):
    pages = {f"{folder}p{n}": page(f"New {n}", f"edited {prose(100 + n)}") for n in range(1, 12)}
    return pages | {folder: page("Home", f"welcome edited {prose(0)}", pages)}


def send_away(site, to, status, folder="/"):
    """Has each page in the folder redirect to its place under `to`."""
    site.pages = {path: reply for path, reply in site.pages.items() if not path.startswith(folder)}
    site.otherwise = lambda asked: (
        redirect(to + asked.path.removeprefix(folder), status)
        if asked.path.startswith(folder)
        else Reply("", 404)
    )


def behind_a_cookie(asked):
    return DOCS["/docs/"] if asked.headers["Cookie"] else redirect("/consent")


@pytest.fixture(scope="module")
def redirected(tmp_path_factory):
    """Three crawls. The redirects begin after the first, but for those of the sites that are called new."""
    with World(tmp_path_factory.mktemp("redirects")) as world:
        add, sites = world.add, world.sites
        for name in ("302", "303", "307", "301", "308", "given up", "moved up", "renamed"):
            add(name, DOCS | HOST, "docs/")
        add("no slash", DOCS | HOST | {"/docs": redirect("/docs/", 301)}, "docs")
        for name in ("moved", "twice", "diverted", "private", "private part", "excluded", "pattern", "kept"):
            add(name, star(12))
            add(f"{name} to", edited(), None)
        sites["moved"].pages |= {"/sitemap.xml": urlset("/orphan"), "/orphan": page("Orphan")}
        sites["moved to"].pages |= {"/sitemap.xml": urlset("/orphan"), "/orphan": page("Orphan", "edited")}
        add("on the way", {}, None)
        add("star", DOCS, "docs/")
        add("star to", DOCS, None)
        add("one folder", DOCS | HOST | {"/docs": redirect("/docs/", 301)}, "docs")
        add("one folder to", DOCS | HOST | {"/docs": redirect("/docs/", 301)}, None)
        send_away(add("new", {}, "docs/"), add("new to", DOCS | HOST, None).url, 302)
        add("elsewhere", DOCS, None)
        add("new deeper", star(3, "/en/") | {"/": redirect("/en/")})
        add("new language", star(3, "/en/docs/") | HOST | {"/docs/": redirect("/en/docs/")}, "docs/")
        for status in (301, 302):
            add(f"new {status}", HOST | {"/docs/": redirect("/", status)}, "docs/")
        consent = redirect("/docs/", **{"Set-Cookie": "a=1; Path=/"})
        add("cookie", DOCS | HOST | {"/docs/": behind_a_cookie, "/consent": consent}, "docs/")
        tables = {
            sites["private"].url: "public = false",
            sites["private part"].url + "p3": "public = false",
            sites["pattern"].url: 'exclude = ["p3"]',
            sites["kept"].url: "public = false",
            sites["kept to"].url: "public = false",
        }
        world.scavo.configure(
            'crawl.allow_networks = ["127.0.0.1/32"]\ncrawl.stranger_delay = 0\n'
            + "".join(f'[[site]]\nurl = "{url}"\ncrawl.{rule}\n' for url, rule in tables.items())
        )
        first = world.crawl()

        removals.exclude(world.scavo.store, world.scavo.settings, sites["excluded"].url + "p3")
        removals.exclude(world.scavo.store, world.scavo.settings, sites["star"].url + "*/p3")
        send_away(sites["star"], sites["star to"].url, 301)
        for status in (301, 302, 303, 307, 308):
            sites[str(status)].pages["/docs/"] = redirect("/", status)
        sites["no slash"].pages["/docs"] = redirect("/")
        sites["given up"].pages |= dict.fromkeys(DOCS, redirect("/", 301))
        send_away(sites["moved up"], "/", 301, "/docs/")
        sites["moved up"].pages = star(6)
        send_away(sites["renamed"], "/manual/", 308, "/docs/")
        sites["renamed"].pages |= edited("/manual/")
        for name in ("moved", "private", "private part", "excluded", "pattern", "kept", "one folder"):
            send_away(sites[name], sites[f"{name} to"].url, 301)
        send_away(sites["twice"], sites["on the way"].url, 301)
        send_away(sites["on the way"], sites["twice to"].url, 301)
        sites["diverted"].pages["/"] = redirect(sites["diverted to"].url)
        send_away(sites["new"], sites["elsewhere"].url, 302)
        yield SimpleNamespace(first=first, later=[world.crawl(), world.crawl()])


@pytest.fixture(params=[0, 1], ids=["second crawl", "third crawl"])
def later(redirected, request):
    return redirected.later[request.param]


@pytest.mark.parametrize("name", ["302", "303", "307", "no slash"])
def test_a_temporary_redirect_of_a_folder_publishes_no_more_and_removes_nothing(later, name):
    assert later.paths[name] == DOCS.keys()
    assert "redirects temporarily" in later.failures[name]
    assert name not in later.held


@pytest.mark.parametrize("name", ["301", "308", "given up"])
def test_a_permanent_redirect_of_a_folder_to_the_top_does_not_publish_the_host(later, name):
    assert later.paths[name] == DOCS.keys()
    assert "have not moved there" in later.failures[name]
    assert (name in later.held) == (name == "given up")


def test_a_folder_whose_pages_have_moved_to_the_top_is_followed(later):
    assert later.paths["moved up"] == star(6).keys()
    assert (later.failures["moved up"], "moved up" in later.held) == ("[]", False)


def test_a_temporary_redirect_to_another_site_leaves_both_as_they_are(later):
    assert (later.paths["diverted"], later.paths["diverted to"]) == (star(12).keys(), set())


def test_a_start_that_always_redirected_temporarily_stays_with_its_site(later):
    assert (later.paths["new to"], later.paths["elsewhere"]) == (DOCS.keys(), set())


@pytest.mark.parametrize(
    ("name", "pages"),
    [("new to", DOCS), ("new deeper", star(3, "/en/")), ("new language", star(3, "/en/docs/"))],
)
def test_a_first_crawl_follows_a_temporary_redirect_that_keeps_its_folder(redirected, name, pages):
    assert redirected.first.paths[name] == pages.keys()


@pytest.mark.parametrize("name", ["new 301", "new 302"])
def test_a_first_crawl_of_a_folder_that_redirects_to_the_top_says_what_to_do(redirected, name):
    assert redirected.first.paths[name] == set()
    assert "crawl that address" in redirected.first.failures[name]


def test_a_start_may_make_a_detour_for_a_cookie(redirected, later):
    assert redirected.first.paths["cookie"] == later.paths["cookie"] == DOCS.keys()
    assert later.failures["cookie"] == "[]"


@pytest.mark.parametrize(("name", "unlinked"), [("moved", {"/orphan"}), ("twice", set())])
def test_a_site_that_moved_and_was_edited_leaves_no_old_copy_and_no_hold(later, name, unlinked):
    assert (later.paths[name], later.paths[f"{name} to"]) == (set(), edited().keys() | unlinked)
    assert name not in later.held


def test_a_renamed_folder_leaves_no_old_copy(later):
    assert later.paths["renamed"] == edited("/manual/").keys()
    assert "renamed" not in later.held


def test_a_folder_named_without_its_slash_moves_alone(later):
    assert (later.paths["one folder"], later.paths["one folder to"]) == (set(), DOCS.keys())


@pytest.mark.parametrize("name", ["private", "private part", "excluded", "pattern"])
def test_a_site_does_not_move_out_from_under_its_rules(later, name):
    assert later.paths[f"{name} to"] == set()
    assert later.paths[name] >= star(12).keys() - {"/p3"}
    assert "/p3" not in later.public[name]
    assert "would no longer hold" in later.failures[name]


def test_a_folder_does_not_move_out_from_under_a_pattern_for_its_host(later):
    assert (later.paths["star"], later.paths["star to"]) == (DOCS.keys() - {"/docs/p3"}, set())


def test_an_old_schedule_brings_no_removed_page_back_when_its_site_moves(scavo, serve):
    pages = star(8) | star(3, "/hr/")
    pages["/p1"] = page("Links", prose(1), ["/hr/"])
    old, new = serve(pages), serve(pages)
    scavo.configure('crawl.allow_networks = ["127.0.0.1/32"]\ncrawl.stranger_delay = 0')
    scavo.crawl(old.url)
    due = replace(schedules.set_schedule(scavo.store, old.url, "day"), next_at=0)
    with scavo.store.writing() as connection:
        jobs.save_schedule(connection, due)
    removals.remove(scavo.store, scavo.settings, old.url + "hr/", subtree=True)
    removals.remove(scavo.store, scavo.settings, old.url + "p3", subtree=False)
    send_away(old, new.url, 301)
    dispatcher = Dispatcher(scavo.home)
    wait_for(lambda: dispatcher.step() or not dispatcher.is_busy)
    assert scavo.everything(site=new.host) == star(8).keys() - {"/p3"}


def test_a_private_site_moves_to_an_address_that_is_private_too(later):
    assert (later.paths["kept"], later.paths["kept to"]) == (set(), edited().keys())
    assert later.public["kept to"] == set()


def move_to_https(site, authority, redirects=True):
    """Serves the edited pages over TLS on the site's own port, as if that were 80 and 443."""
    context, secure = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Site(edited())
    authority.issue_cert("127.0.0.1").configure_cert(context)
    server, serve_plainly = site._server, site._server.finish_request

    def serve_either(connection, address):
        if connection.recv(1, socket.MSG_PEEK) != b"\x16":  # the first byte of a handshake
            return serve_plainly(connection, address)
        with context.wrap_socket(connection, server_side=True) as wrapped:
            return secure._server.finish_request(wrapped, address)

    server.finish_request = serve_either
    secure.stop()
    if redirects:
        send_away(site, f"https://{site.host}/", 301)


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    """The schemes under which each site's pages are found, once it has moved to https with edits."""
    with World(tmp_path_factory.mktemp("https")) as world:
        scavo, authority = world.scavo, trustme.CA()
        for name in ("old address", "new address", "no scheme", "both served", "held by a refresh"):
            world.add(name, star(12))
        scavo.configure('crawl.ca_file = "ca.pem"')
        authority.cert_pem.write_to_path(scavo.home.path / "ca.pem")
        world.crawl()
        sites = world.sites
        for name, site in sites.items():
            move_to_https(site, authority, redirects=name != "both served")
        scavo.crawl(sites["held by a refresh"].url, spider="refresh", force=1, status=1)
        assert world.found().paths["held by a refresh"] == star(12).keys()
        world.starts = [sites["old address"].url, sites["held by a refresh"].url, sites["no scheme"].host]
        world.starts += [f"https://{sites[name].host}/" for name in ("new address", "both served")]
        assert not world.crawl().held
        query = {"q": "not nowordatall", "mode": "boolean", "fold": 0, "per_page": 100}
        yield {
            name: sorted(hit.url.partition(":")[0] for hit in scavo.search(**query, site=site.host).hits)
            for name, site in sites.items()
        }


@pytest.mark.parametrize("name", ["old address", "new address", "no scheme", "held by a refresh"])
def test_a_move_to_https_with_edits_shows_each_page_once(secured, name):
    assert secured[name] == ["https"] * 12


def test_a_site_that_still_answers_over_http_has_not_moved(secured):
    assert secured["both served"] == ["http"] * 12 + ["https"] * 12


LISTING = urlset("/orphan")
BROKEN = {
    "html": page("Error", "Something went wrong"),
    "500": Reply("", 500),
    "403": Reply("", 403),
    "empty": "",
    "cut": LISTING[:-20],
    "plain words": "http error",
    "to the home page": redirect("/"),
    "to an error page": redirect("/sorry", 301),
}
ENDED = {"404": Reply("", 404), "410": Reply("", 410), "replaced": redirect("/new.xml", 301)}


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    """The sites after the second and the third crawl. Their sitemaps worked at the first."""
    with World(tmp_path_factory.mktemp("sitemaps")) as world:
        rest = {"/orphan": page("Orphan"), "/sorry": page("Sorry"), "/new.xml": urlset("/p1")}
        for name in BROKEN | ENDED:
            world.add(name, star(4) | rest | {"/sitemap.xml": LISTING})
        assert all("/orphan" in paths for paths in world.crawl().paths.values())
        for name, reply in (BROKEN | ENDED).items():
            world.sites[name].pages["/sitemap.xml"] = reply
        yield [world.crawl(), world.crawl()]


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_sitemap_keeps_its_pages_at_every_crawl(mapped, name):
    assert [crawl.paths[name] for crawl in mapped] == [{*star(4), "/orphan"}] * 2


def test_a_sitemap_that_became_a_page_is_reported(mapped):
    assert "no longer a sitemap" in mapped[-1].failures["html"]


@pytest.mark.parametrize("name", ENDED)
def test_a_sitemap_that_is_gone_or_replaced_lets_its_pages_go(mapped, name):
    assert mapped[-1].paths[name] == star(4).keys()


def test_a_broken_sitemap_keeps_the_pages_that_a_partial_crawl_found_in_it(scavo, serve):
    site = serve(star(4) | {"/orphan": page("Orphan"), "/sitemap.xml": LISTING})
    scavo.crawl(site.url, max_pages=50)
    site.pages["/sitemap.xml"] = BROKEN["html"]
    scavo.crawl(site.url)
    assert "/orphan" in scavo.everything()
