"""Real documents from other projects' test suites, over HTTP and from a folder."""

import shutil
import unicodedata

import pytest

from tests.support.loopback import Reply, page
from tests.support.product import outside_data


def rows(name):
    return [line.split("\t") for line in outside_data(f"data/documents/{name}").read_text().splitlines()]


@pytest.mark.parametrize("route", ["http", "folder"])
def test_each_phrase_finds_its_file(scavo, serve, route):
    if shutil.which("gs") is None:
        pytest.skip("Ghostscript is not on the PATH")
    folder = outside_data("data/documents/files")
    if route == "http":
        generic = {"Content-Type": "application/octet-stream"}
        files = {f"/{file.name}": Reply(file.read_bytes(), headers=generic) for file in folder.iterdir()}
        url = serve({"/": page("Files", links=files), **files}).url
        scavo.crawl(url)
    else:
        scavo.scavo("folder", folder, "--url", url := "https://example.org/")

    expected = rows("expected.tsv")
    assert len(expected) == 35
    # Two of the files read the same, and so are one result, which `under` shows at the address asked for.
    missed = [
        name
        for name, phrase in expected
        if f"/{name}" not in scavo.found(f'"{unicodedata.normalize("NFKC", phrase)}"', under=url + name)
    ]
    assert missed == []
    for (name, _), cause in zip(rows("no-text.tsv"), ("encrypted", "only images"), strict=True):
        assert cause in scavo.scavo("why", url + name).stdout
        assert f"/{name}" in scavo.found(name)


def test_catalogued_and_oversized_files_are_found_without_their_bytes(scavo, serve):
    links = "<a href=x200.7z>Printer driver</a> <a href=atlas.pdf>Campus maps</a>"
    site = serve({"/": page("Home", links)})
    for path, media in (("/x200.7z", "application/x-7z-compressed"), ("/atlas.pdf", "application/pdf")):
        site.pages[path] = Reply(bytes(3_000_000), headers={"Content-Type": media})
    scavo.configure(f'crawl.max_size_mb = 1\n[[site]]\nurl = "{site.url}"\ntext.catalogue = true')
    scavo.crawl(site.url)
    hits = scavo.search("type:7z driver").hits + scavo.search("type:pdf campus").hits
    assert [(hit.title, hit.size) for hit in hits] == [
        ("Printer driver", 3_000_000),
        ("Campus maps", 3_000_000),
    ]
    assert "size limit" in scavo.scavo("why", site.url + "atlas.pdf").stdout
    assert "atlas.pdf" in scavo.scavo("report").stdout
