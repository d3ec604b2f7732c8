"""Whatever a server sends or a folder holds costs only itself, and its reason can be looked up."""

import gzip
import os
import time
from itertools import chain, repeat
from threading import Event

import pytest
import zstandard

from indexer.admin import reports
from indexer.admin.why import why
from indexer.sources import folder_listing
from tests.support.loopback import Raw, Reply, Site, page, redirect, urlset
from tests.support.product import Product, wait_for
from tests.support.samples import LAUGHS, bomb, docx, odt, pdf

SETTINGS = "[crawl]\nmax_size_mb = 2\n[reading]\nmemory_mb = 300\n"
OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
TOO_LARGE = "larger than the size limit"


def endless(start, piece):
    return lambda _: Raw(chain([start], repeat(piece)))


def dripping(_):
    """An answer that never ends, and is never silent for long."""
    return Raw(chain([OK + b"\r\n"], (time.sleep(0.05) or b" " for _ in repeat(None))))


def encoded(body, encoding):
    return Reply(body, headers={"Content-Encoding": encoding})


def claiming(package, size):
    """The package, whose last member is said to unpack to so many bytes."""
    field = package.rindex(b"PK\1\2") + 24
    return package[:field] + size.to_bytes(4, "little") + package[field + 4 :]


PARAGRAPH = "<w:p><w:r><w:t>Some words</w:t></w:r></w:p>"
FILES = {
    "links.html": ("".join(f"<a href={n}>x</a>" for n in range(60_000)), "links to more than 50,000 pages"),
    "deep.xml": ("<a>" * 50_000 + "</a>" * 50_000, "nested more than 256 deep"),
    "deep.odt": (odt("<text:h>x" * 50_000 + "</text:h>" * 50_000), "nested more than 256 deep"),
    "deep.md": (">" * 50_000 + " word", "nested more than 100 deep"),
    "links.md": (f"[a]: {'b' * 50_000}\n\n" + "[a] " * 1000, "links expand to more than 16 MB"),
    "laughs.xml": (LAUGHS + "<a>&e10;</a>", "entities expand"),
    "laughs.odt": (odt("", **{"meta.xml": LAUGHS + "<a>&e10;</a>"}), "entities expand"),
    "namespace.xml": (f"<a xmlns='{'x' * 50_000}'>{'<b/>' * 50_000}</a>", "XML namespace of more than"),
    "bomb.docx": (claiming(docx(PARAGRAPH), 2**31), "unpacks to more than 1024 MB"),
    "liar.docx": (claiming(docx(PARAGRAPH * 50_000), 100), "damaged"),
    "bomb.pdf": (pdf("x", packed=bomb(1000)), "300 MB of memory"),
    "short.pdf": (pdf("Some words")[:300], "damaged"),
    "short.docx": (docx(PARAGRAPH)[:300], "damaged"),
    "short.odt": (odt("<text:p>Some words</text:p>")[:300], "damaged"),
    "short.rtf": ("{\\rtf1 Some {\\b wor", "cut short"),
    "short.xml": ("<a><b>Some words</b>", "damaged"),
    "large.pdf": (pdf("x") + b" " * (3 << 20), TOO_LARGE),
}
READABLE = {
    "deep.html": "<div>" * 100_000 + "survivor html",
    "deep.rtf": "{\\rtf1" + "{" * 100_000 + "survivor rtf" + "}" * 100_000,
    "word.txt": "a" * 1_000_000 + " survivor",
    "laughs.docx": docx(PARAGRAPH.replace("Some", "&e10; survivor"), LAUGHS),
}
ANSWERS = {
    "endless": (endless(OK + b"\r\n", b"x" * 65536), TOO_LARGE),
    "headers": (endless(OK, b"A: b\r\n" * 1000), "headers are longer than 256 KB"),
    "continue": (
        endless(b"", b"HTTP/1.1 100 Continue\r\nA: " + b"b" * 9000 + b"\r\n\r\n"),
        "headers are longer",
    ),
    "short": (Raw([OK + b"Content-Length: 999\r\n\r\nabc"]), "the connection was lost"),
    "gzip": (encoded(bomb(1000, gzip=True), "gzip"), TOO_LARGE),
    "deflate": (encoded(bomb(1000), "deflate"), TOO_LARGE),
    "twice": (encoded(gzip.compress(bomb(1000, gzip=True)), "gzip, gzip"), "cannot be unpacked"),
    "zstd": (encoded(zstandard.compress(b" " * 2**24), "zstd"), TOO_LARGE),
    "mislabelled": (encoded("plain", "gzip"), "cannot be unpacked"),
    "nowhere": (redirect("/" + "a" * 9000), "not to a web address"),
}
SITEMAPS = {
    "bomb.gz": (bomb(1000, gzip=True), "unpacks to more than 52 MB"),
    "short.gz": (gzip.compress(urlset("/a").encode())[:-9], "cut short"),
    "short.map": (urlset("/a", "/b")[:-20], "damaged sitemap"),
    "laughs.map": (LAUGHS + "<urlset>&e10;</urlset>", "declares XML entities"),
    "deep.map": ("<urlset>" + "<a>" * 100_000, "nested more than 100 deep"),
    "long.map": ("http://a\n" * 200_001, "more than 200,000 addresses"),
    "endless.map": (endless(OK + b"\r\n<urlset>", b" " * 2**20), f"{TOO_LARGE} (52 MB)"),
}


def reasons(scavo):
    return {found.url.rpartition("/")[2]: found.reason for found in reports.failures(scavo.store)}


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    scavo = Product(tmp_path_factory.mktemp("crawled"))
    scavo.configure(SETTINGS)
    linked = {f"/{name}": body for name, (body, _) in (FILES | ANSWERS).items()}
    linked |= {f"/{name}": body for name, body in READABLE.items()}
    for name in (*FILES, *READABLE):
        linked[f"/{name}"] = Reply(linked[f"/{name}"], headers={"Content-Type": "application/octet-stream"})
    site = Site(linked | {f"/{name}": body for name, (body, _) in SITEMAPS.items()})
    cookies = {"Set-Cookie": [f"a{n}=b" for n in range(9000)]}
    site.pages["/"] = Reply(page("Home", "", linked), headers=cookies)
    site.pages["/robots.txt"] = "".join(f"Sitemap: {site.url}{name}\n" for name in [*SITEMAPS, "index0"])
    for n in range(9):
        site.pages[f"/index{n}"] = f"<sitemapindex><sitemap><loc>/index{n + 1}</loc></sitemap></sitemapindex>"
    summary = scavo.run(*scavo.crawl_command(site.url), "-sRETRY_TIMES=0").stderr
    yield scavo, site, summary
    site.stop()


def test_a_crawl_names_each_bad_answer(crawled):
    scavo, site, _ = crawled
    found = reasons(scavo)
    for name, (_, reason) in (FILES | ANSWERS | SITEMAPS).items():
        assert reason in found.pop(name), name
        assert reason in why(scavo.store, scavo.searcher, site.url + name).verdict
    assert found == {}


def test_a_crawl_goes_on_to_what_can_be_read(crawled):
    scavo, _, _ = crawled
    assert scavo.found("survivor") == {f"/{name}" for name in READABLE}


def test_the_summary_counts_the_bad_answers(crawled):
    _, _, summary = crawled
    assert f"{len(FILES) - 1} not read, or only in part" in summary
    assert f"{len(ANSWERS) + len(SITEMAPS) + 1} failed" in summary
    assert [line for line in summary.splitlines() if "WARNING" in line] == []


def test_a_chain_of_sitemap_indexes_is_cut(crawled):
    scavo, site, _ = crawled
    assert "3 sitemap indexes in a row" in why(scavo.store, scavo.searcher, site.url + "index3").verdict


def test_only_a_hundred_cookies_are_sent_back(crawled):
    _, site, _ = crawled
    assert max(len(asked.headers.get("Cookie", "").split(";")) for asked in site.requests) == 100


def test_a_folder_names_each_bad_file_and_goes_on(scavo, tmp_path):
    scavo.configure(SETTINGS)
    (folder := tmp_path / "files").mkdir()
    for name, body in ({name: body for name, (body, _) in FILES.items()} | READABLE).items():
        (folder / name).write_bytes(body.encode() if isinstance(body, str) else body)
    summary = scavo.scavo("folder", folder).stderr
    found = reasons(scavo)
    for name, (_, reason) in FILES.items():
        assert reason in found[name], name
        assert f"{name}: {found[name]}" in summary
    assert len(scavo.found("survivor", private=True)) == len(READABLE)


def test_answers_that_drip_time_out(scavo, serve, tmp_path):
    good = serve({"/": page("Home", "survivor", ["/drip"]), "/drip": dripping, "/sitemap.xml": dripping})
    slow, long = serve({"/robots.txt": dripping}), serve({"/robots.txt": endless(OK + b"\r\n", b"#" * 2**20)})
    (starts := tmp_path / "starts.txt").write_text(f"{good.url}\n{slow.url}slow\n{long.url}long")
    scavo.configure("crawl.timeout = 3")
    scavo.run(*scavo.crawl_command(starts, "list", follow="site"), "-sRETRY_TIMES=0")
    assert reasons(scavo) == {
        "drip": "it timed out (crawl.timeout)",
        "sitemap.xml": "it timed out (crawl.timeout)",
        "slow": "robots.txt could not be read: it timed out (crawl.timeout)",
        "long": f"robots.txt could not be read: it is {TOO_LARGE} (32 MB)",
    }


def test_a_mended_page_and_sitemap_leave_the_report(scavo, serve):
    mended = serve(
        {"/": page("Home", "", ["/bad"]), "/bad": Reply("", 400), "/sitemap.xml": urlset("/a")[:-20]}
    )
    other = serve({"/": page("Other", "", ["/still-bad"]), "/still-bad": Reply("", 400)})
    scavo.crawl(mended.url)
    scavo.crawl(other.url)
    assert reasons(scavo).keys() == {"bad", "sitemap.xml", "still-bad"}
    mended.pages |= {"/bad": page("Good"), "/sitemap.xml": urlset("/bad")}
    scavo.crawl(mended.url)
    assert reasons(scavo).keys() == {"still-bad"}


def test_a_resumed_crawl_tells_of_its_earlier_failures(scavo, serve):
    site = serve({"/": page("Home", "", ["/bad", "/next"]), "/bad": Reply("", 400)})
    site.pages["/next"] = page("Next", "", ["/last"])
    is_resumed = Event()
    site.pages["/last"] = lambda _: is_resumed.wait(60) and page("Last")
    with scavo.start(*scavo.crawl_command(site.url)) as first:
        wait_for(lambda: "/last" in site.paths and "bad" in reasons(scavo))
        first.kill()
    is_resumed.set()
    report = scavo.crawl(site.url)
    assert "\n  1 failed\n  `scavo report failures` lists them all." in report
    assert "Fetched 3 pages, " in report
    assert "\n  3 new\n" in report


def test_files_in_a_subfolder_that_may_not_be_listed_are_hidden_until_it_may(scavo, tmp_path, monkeypatch):
    (inner := tmp_path / "files/inner").mkdir(parents=True)
    for file in (inner / "a.txt", inner.parent / "b.txt"):
        file.write_text(f"survivor {file.stem}")
    scavo.scavo("folder", inner.parent)
    scandir = os.scandir

    def refusing(path):  # permissions do not bind root, who may be running this
        if path == str(inner):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(folder_listing.os, "scandir", refusing)
    report = scavo.index_folder(inner.parent)
    assert (report.removed, report.unchanged) == (0, 1)
    assert [reason for _, reason in report.troubles if "Permission denied" in reason]
    assert len(scavo.found("survivor", private=True)) == 1
    monkeypatch.undo()
    scavo.index_folder(inner.parent)
    assert len(scavo.found("survivor", private=True)) == 2
