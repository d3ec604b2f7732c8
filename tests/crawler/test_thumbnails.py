"""A crawl fetches its pages' images under its own rules, and none of them counts as a page."""

import signal
import threading

import pytest

from indexer.admin.why import why
from indexer.store import history, pages
from indexer.store.tables import thumbnails
from indexer.urls.identity import page_id
from tests.support.images import colour_of, picture, pictured, thumbnail_paths
from tests.support.loopback import Reply, page, redirect
from tests.support.product import wait_for
from webui import create_app

pytestmark = pytest.mark.slow


def gallery(images, folder="/"):
    """A start page, and a page for each name that has the given image."""
    people = {folder + name: pictured(name, url) for name, url in images.items()}
    return people | {folder: page("Home", "Welcome", people)}


def colours(scavo):
    """Of the thumbnails that the public gets, by their pages' titles."""
    visitor = create_app(scavo.home.path).test_client()
    return {name: colour_of(visitor.get(path).data) for name, path in thumbnail_paths(scavo, False).items()}


def images_asked(site):
    return sorted((asked.path, asked.status) for asked in site.requests if asked.path.endswith(".png"))


def make_due(scavo):
    with scavo.store.writing() as connection:
        connection.execute(thumbnails.update().values(due_at=0))


def test_images_obey_the_rules_of_the_crawl_and_never_fail_it(scavo, serve):
    unnamed = serve({"/inner.png": picture()})
    causes = {
        "blocked": "robots.txt",
        "detour": "robots.txt",
        "excluded": "exclude",
        "inward": "private address",
        "circle": "redirects more than",
        "tagged": "X-Robots-Tag",
        "missing": "404",
        "failing": "500",
        "drawing": "is no JPEG",
        "heavy": "size limit",
    }
    images = {name: f"/{name}.png" for name in ("plain", "moved", *causes)}
    site = serve(
        gallery(images | {"inside": unnamed.url + "inner.png"} | {f"logo{n}": "/logo.png" for n in range(3)})
        | dict.fromkeys(["/plain.png", "/blocked.png", "/excluded.png", "/logo.png"], picture())
        | {
            "/robots.txt": "User-agent: *\nDisallow: /blocked.png",
            "/moved.png": redirect("/new.png"),
            "/new.png": picture("blue"),
            "/detour.png": redirect("/blocked.png"),
            "/inward.png": redirect(unnamed.url + "inner.png"),
            "/circle.png": redirect("/circle.png"),
            "/tagged.png": Reply(picture(), headers={"X-Robots-Tag": "noindex"}),
            "/failing.png": Reply(status=500),
            "/drawing.png": "<svg/>",
            "/heavy.png": picture() + bytes(2 << 20),
        }
    )
    scavo.configure(
        f'[crawl]\nmax_size_mb = 1\n[[site]]\nurl = "{site.url}"\ncrawl.exclude = ["excluded.png"]'
    )
    printed = scavo.crawl(site.url)
    assert colours(scavo) == {"plain": "red", "moved": "blue"}
    assert not unnamed.requests
    assert {"/blocked.png", "/excluded.png", "/logo.png"}.isdisjoint(site.paths)
    assert "Fetched 17 pages" in printed
    assert "Thumbnails made: 2.\nImages that could not be used: 11." in printed
    with scavo.store.reading() as connection:
        (crawl,) = history.latest(connection, 5)
        assert (crawl.state, crawl.failed) == ("done", 0)
        assert not pages.states(connection, [page_id(site.origin + url) for url in images.values()])
    for name, cause in (causes | {"inside": "private address", "logo0": "many pages"}).items():
        assert cause in dict(why(scavo.store, scavo.searcher, site.url + name).sections)["Image"][1]


def test_an_image_is_fetched_again_only_when_it_is_due_and_has_changed(scavo, serve):
    images = {name: f"/{name}.png" for name in ("same", "changed", "failing", "gone")}
    site = serve(gallery(images) | dict.fromkeys(images.values(), picture()), validates=True)
    scavo.crawl(site.url)
    site.requests.clear()
    site.pages["/same"] = pictured("same", "/same.png") + "<p>She has news."
    scavo.crawl(site.url)
    assert images_asked(site) == []

    site.pages |= {"/changed.png": picture("blue"), "/failing.png": Reply(status=500)}
    del site.pages["/gone.png"]
    make_due(scavo)
    scavo.crawl(site.url)
    assert set(images_asked(site)) == {
        ("/same.png", 304),
        ("/changed.png", 200),
        ("/failing.png", 500),
        ("/gone.png", 404),
    }
    assert colours(scavo) == {"same": "red", "changed": "blue", "failing": "red"}

    site.requests.clear()
    scavo.crawl(site.url, force=1)
    assert ("/same.png", 200) in images_asked(site)


def test_pages_are_searchable_while_an_image_hangs_and_the_next_crawl_makes_up_for_a_kill(scavo, serve):
    is_asked, go_on = threading.Event(), threading.Event()
    site = serve(gallery({"ann": "/old.png"}) | {"/old.png": picture("blue")})
    scavo.crawl(site.url)
    site.pages["/ann"] = pictured("ann", "/ann.png") + "<p>Promoted."
    site.pages["/ann.png"] = lambda _: is_asked.set() or (go_on.wait(60) and picture())
    with scavo.start(*scavo.crawl_command(site.url)) as crawler:
        try:
            wait_for(is_asked.is_set)
            assert scavo.found("promoted") == {"/ann"}
        finally:
            crawler.kill()
            go_on.set()
    assert not thumbnail_paths(scavo)
    scavo.crawl(site.url)
    assert colours(scavo) == {"ann": "red"}


def test_a_crawl_that_is_stopped_among_its_images_has_succeeded_and_leaves_the_rest(scavo, serve):
    images = {f"p{n}": f"/{n}.png" for n in range(20)}
    cdn = serve(dict.fromkeys(images.values(), picture()), host="127.0.0.2")
    site = serve(gallery({name: cdn.origin + path for name, path in images.items()}))
    scavo.configure('[crawl]\nallow_networks = ["127.0.0.2/32"]\nstranger_delay = 2')
    with scavo.start(*scavo.crawl_command(site.url)) as crawler:
        try:
            wait_for(lambda: len(cdn.paths) > 1)
            crawler.send_signal(signal.SIGINT)
            _, printed = crawler.communicate(timeout=60)
        finally:
            crawler.kill()
    assert (crawler.returncode, "Traceback" in printed) == (0, False), printed
    assert "Images left for the next crawl" in printed
    assert 0 < len(thumbnail_paths(scavo)) < len(images)


def test_credentials_fetch_only_a_private_page_s_image_and_stay_at_their_origin(scavo, serve):
    cdn = serve({"/cdn.png": picture("blue")}, host="127.0.0.2")

    def guarded(reply):
        return lambda asked: reply if asked.headers["Authorization"] else Reply(status=401)

    public = {"thief": "/staff/secret.png", "sly": "/sly.png", "guest": cdn.url + "cdn.png"}
    staff = gallery({"ann": "ann.png", "bob": "bob.png"}, "/staff/") | {
        "/staff/ann.png": picture(),
        "/staff/bob.png": redirect(cdn.url + "cdn.png"),
        "/staff/secret.png": picture(),
    }
    site = serve(
        gallery(public)
        | {path: guarded(reply) for path, reply in staff.items()}
        | {"/sly.png": redirect("/staff/secret.png")}
    )
    site.pages["/"] += '<a href="/staff/">Staff</a>'
    scavo.environment["SECRET"] = "opensesame"
    scavo.configure(
        '[crawl]\nallow_networks = ["127.0.0.2/32"]\nstranger_delay = 0\n'
        f'[[site]]\nurl = "{site.url}staff/"\ncrawl.user = "scavo"\ncrawl.password_env = "SECRET"'
    )
    scavo.crawl(site.url)
    assert colours(scavo) == {"guest": "blue"}
    assert thumbnail_paths(scavo).keys() == {"guest", "ann", "bob"}
    assert "/staff/secret.png" not in site.paths
    assert [asked.path for asked in cdn.requests] == ["/robots.txt", "/cdn.png", "/cdn.png"]
    assert not any(asked.headers["Authorization"] for asked in cdn.requests)
