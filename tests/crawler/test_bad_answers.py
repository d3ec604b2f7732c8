"""Answers that only pass for a page: error pages with status 200, bodies that are cut short, and those that drip."""

import gzip
import secrets
import time
import zlib
from itertools import chain, repeat
from types import SimpleNamespace

import brotli
import pytest
import zstandard

from indexer.admin import crawls, reports
from tests.support.loopback import Raw, Reply, Site, page, prose, redirect, star
from tests.support.product import Product

OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
LONG = page("Long", f"{prose(1, 3000)} endword").encode() + b"</html>"
HALVES = LONG[:9000], LONG[9000:]
PACKED = {
    "gzip": ("gzip", gzip.compress(LONG)),
    "members": ("gzip", b"".join(map(gzip.compress, HALVES))),
    "trailing": ("x-gzip", gzip.compress(LONG) + b"\n"),
    "deflate": ("deflate", zlib.compress(LONG)),
    "raw": ("deflate", zlib.compress(LONG, wbits=-15)),
    "brotli": ("br", brotli.compress(LONG)),
    "zstd": ("zstd", zstandard.compress(LONG)),
    "frames": ("zstd", b"".join(map(zstandard.compress, HALVES))),
}
UNFINISHED = {
    "length": Raw([OK + b"Content-Length: %d\r\n\r\n" % len(LONG), HALVES[0]]),
    "close": Raw([OK + b"\r\n", HALVES[0]]),
    "chunks": Raw([OK + b"Transfer-Encoding: chunked\r\n\r\n%x\r\n" % 9000, HALVES[0], b"\r\n"]),
}
OOPS = page("Oops", "Sorry, we looked everywhere and came up empty.")
SHELL = page("App", "<div id=root></div><script src=/app.js></script>")
ERROR_PAGES = {
    "unknown wording": OOPS,
    "echo": lambda asked: page("Samahani", f"Ukurasa {asked.path} haupo."),
    "echo of the name": lambda asked: page("Samahani", f"Hakuna {asked.path.rpartition('/')[2]} hapa."),
    "echo without spaces": lambda asked: page("抱歉", f"页面{asked.path}已经走丢了"),
    "request id": lambda _: page("Oops", f"Quote 7{secrets.token_hex(8)} when you call."),
    "suggestions": lambda _: page("Oops", f"We came up empty. Try {prose(secrets.token_hex(), 6)}"),
    "redirect": redirect("/oops"),
    "one folder": lambda asked: OOPS if asked.path.startswith("/shop/") else Reply("", 404),
}
LINKED = star(4) | {"/shop/": page("Shop", prose("shop"), ["/shop/dead"])}
LINKED["/"] += "<a href=/dead>x</a> <a href=/shop/>x</a>"
CATCH_ALLS = {
    "shell": (
        SHELL,
        {"/p1": SHELL, "/p2": page("P2 App", "<div id=root></div><script src=/app.js></script>")},
    ),
    "home page": (LINKED["/"], {}),
    "redirect to a page": (redirect("/p1"), {}),
}


def encoded(encoding, body):
    return Reply(body, headers={"Content-Encoding": encoding})


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("answers")
    scavo = Product(folder / "data")
    sites = {name: Site(LINKED) for name in [*ERROR_PAGES, *CATCH_ALLS, "later", "maintenance"]}
    for name, reply in ERROR_PAGES.items():
        sites[name].otherwise = reply
    sites["redirect"].pages["/oops"] = OOPS
    for name, (reply, pages) in CATCH_ALLS.items():
        sites[name].otherwise = reply
        sites[name].pages |= pages
    whole = {f"/{name}": encoded(*packed) for name, packed in PACKED.items()}
    whole |= {f"/{name}": LONG for name in [*UNFINISHED, "empty"]}
    sites["cut"] = Site(whole | {"/": page("Home", "", whole)})
    (starts := folder / "urls").write_text("\n".join(site.url for site in sites.values()))
    command = *scavo.crawl_command(starts, "list", follow="site"), "-sRETRY_TIMES=0"
    scavo.run(*command)
    failures_at_first = reports.failures(scavo.store, sites["cut"].url)

    sites["cut"].pages |= {
        f"/{name}": encoded(encoding, body[:-2000]) for name, (encoding, body) in PACKED.items()
    }
    sites["cut"].pages |= {f"/{name}": raw for name, raw in UNFINISHED.items()} | {
        "/empty": encoded("gzip", b"")
    }
    del sites["later"].pages["/p1"]
    sites["later"].otherwise = OOPS
    sites["maintenance"].pages = {"/robots.txt": ""}
    sites["maintenance"].otherwise = lambda asked: page("Maintenance", f"{asked.path} is back soon.")
    scavo.run(*command, status=1)
    yield SimpleNamespace(scavo=scavo, sites=sites, failures_at_first=failures_at_first)
    for site in sites.values():
        site.stop()


def broken(world, name):
    site = world.sites[name]
    return {link.url.removeprefix(site.origin) for link in reports.broken_links(world.scavo.store, site.url)}


@pytest.mark.parametrize("name", ERROR_PAGES)
def test_an_error_page_is_no_result_whatever_it_says(world, name):
    assert world.scavo.everything(site=world.sites[name].host) == LINKED.keys()


def test_a_page_that_becomes_the_error_page_is_gone(world):
    assert world.scavo.everything(site=world.sites["later"].host) == LINKED.keys() - {"/p1"}
    assert "/p1" in broken(world, "later")


@pytest.mark.parametrize("name", CATCH_ALLS)
def test_a_site_that_answers_every_address_loses_no_real_page(world, name):
    assert broken(world, name) & LINKED.keys() == set()
    assert world.scavo.everything(site=world.sites[name].host) >= LINKED.keys() - {"/p1"}


def test_a_maintenance_page_at_every_address_is_held(world):
    host = world.sites["maintenance"].host
    assert [hold.site for hold in crawls.holds(world.scavo.store)] == [host]
    assert world.scavo.everything(site=host) == LINKED.keys()
    assert world.scavo.found("maintenance") - {"/dead", "/shop/dead"} == set()


def test_a_whole_body_is_read_in_every_encoding(world):
    assert world.failures_at_first == []


@pytest.mark.parametrize("name", [*PACKED, *UNFINISHED, "empty"])
def test_a_cut_body_fails_and_the_good_copy_stays(world, name):
    url = world.sites["cut"].url + name
    reasons = {found.url: found.reason for found in reports.failures(world.scavo.store)}
    assert ("before the end of its body" if name in UNFINISHED else "body is cut short") in reasons[url]
    assert world.scavo.search("endword", under=url).total == 1


def slowly(start, pieces):
    return Raw(chain([start], (time.sleep(0.05) or piece for piece in pieces)))


def test_what_drips_is_asked_for_once(scavo, serve):
    linked = {
        "/body": lambda _: slowly(OK + b"Content-Length: 99999\r\n\r\n", repeat(b" ")),
        "/headers": lambda _: slowly(OK, repeat(b"A: b\r\n")),
        "/stream": lambda _: slowly(OK + b"\r\n", repeat(b"filler " * 300)),
    }
    site = serve(linked | {"/": page("Home", "", linked)})
    scavo.configure("crawl.timeout = 2")
    scavo.crawl(site.url)
    assert sorted(site.paths) == sorted(["/", *linked])
    assert [found.reason for found in reports.failures(scavo.store)] == ["it timed out (crawl.timeout)"] * 3
