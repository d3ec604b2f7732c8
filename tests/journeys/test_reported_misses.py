"""Pages that users of other products could not find: one crawl of them all, and a query for each."""

import csv
import mimetypes

import pytest

from tests.support.loopback import Reply
from tests.support.product import outside_data

CHECKS = {
    "": lambda hit, _: True,
    "snippet": lambda hit, text: text in hit.snippet,
    "not_snippet": lambda hit, text: text not in hit.snippet,
    "title": lambda hit, text: hit.title == text,
    "date": lambda hit, text: hit.date == text,
    "not_date": lambda hit, text: hit.date != text,
}


@pytest.mark.slow
def test_each_query_finds_its_page_as_it_should_be_shown(scavo, serve):
    folder = outside_data("faults/finding")
    files = {
        f"/{path.relative_to(folder)}": Reply(path.read_bytes(), headers={"Content-Type": media})
        for path in folder.rglob("*.*")
        if (media := mimetypes.guess_type(path)[0])
    }
    site = serve(files | {path.removesuffix("index.html"): reply for path, reply in files.items()})
    scavo.crawl(site.url)
    with (folder / "expected.tsv").open() as lines:
        rows = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))

    def holds(row):
        check, _, text = row["check"].partition("=")
        hits = scavo.search(row["query"]).hits
        return any(hit.url == site.url + row["path"][1:] and CHECKS[check](hit, text) for hit in hits)

    assert len(rows) == 41
    assert [row["query"] for row in rows if not holds(row)] == []
