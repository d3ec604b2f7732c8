"""Which date is a page's own."""

from datetime import UTC, datetime

import pytest

from indexer.extract.dates import written_date
from indexer.extract.extractor import extract
from indexer.extract.source import Source
from tests.support.loopback import page
from tests.support.product import ORIGIN

OWN, HEADER = "2019-03-14", "2024-01-01"
MINE, OTHER, THIRD = (f"<time datetime={day}>then</time>" for day in (OWN, "2023-08-01", "2022-02-02"))
MODIFIED = "<meta property=article:modified_time content=2023-08-01>"


def date_of(body, path="/a", content_type="text/html"):
    source = Source(ORIGIN + path, page("A", body).encode(), content_type, last_modified=HEADER)
    return datetime.fromtimestamp(extract(source).copy.date, UTC).date().isoformat()


@pytest.mark.parametrize(
    "body",
    [
        f"<article><h1>A</h1>{MINE}</article><section id=comments>{OTHER}</section>",
        f"<main><h1>A</h1>{MINE}<ol class=comment-list><li>{OTHER}</ol></main><footer>{THIRD}</footer>",
        f"<article><h1>A</h1>{MINE}<article>{OTHER}</article></article>",
        f"<h1>A</h1>{MINE}<time class=updated datetime=2023-08-01></time>",
        f"<article><header><h1>A</h1>{MINE}</header><p>We met on {OTHER}.</article>",
        f"<header><h1>A</h1>{MINE}</header><main>text</main><aside>{OTHER}</aside>",
        f"<h1>A</h1>{MINE}<article><h2><a href=/b>B</a></h2>{OTHER}</article><ul><li><a href=/c>C</a>{THIRD}</ul>",
        f"<article><h2><a href=/a>A</a></h2>{MINE}</article>",
        f"<h1>A</h1>{MINE}<div itemscope itemprop=comment><meta itemprop=datePublished content=2023-08-01></div>",
        f"{MODIFIED}<h1>A</h1>{MINE}",
        f"<meta name=date content=2999-01-01><h1>A</h1>{MINE}",
        '<script type=application/ld+json>{"@type": "Article", "comment": [{"dateCreated": "2023-08-01"}],'
        '"datePublished": "2019-03-14"}</script>',
        "<meta name=DCTERMS.issued content=2019-03-14>",
        "<div class=dokuwiki><div class=docInfo>a.txt · Last modified: 2019/03/14 10:00</div></div>",
        "<footer class=mw-footer><li id=footer-info-lastmod>Last edited on 14 March 2019, at 16:21.</footer>",
    ],
)
def test_the_pages_own_date_is_found_among_others(body):
    assert date_of(body) == OWN


@pytest.mark.parametrize(
    "body",
    [
        f"<main><h1>A</h1></main><aside>{OTHER}</aside>",
        f"<h1>A</h1><footer>{OTHER}</footer>",
        f"<h1>A</h1><p>text<div id=comments>{OTHER}</div>",
        f"<h1>A</h1><p>From {OTHER} to {THIRD}",
        f"<h1>News</h1><article><h2><a href=/b>B</a></h2>{OTHER}</article>",
    ],
)
def test_the_dates_of_other_things_are_not_the_pages(body):
    assert date_of(body) == HEADER


@pytest.mark.parametrize(
    ("path", "date"),
    [
        ("/2019/03/14/pruning/", OWN),
        ("/news/2019-03-14-pruning.html", OWN),
        ("/minutes_2019_03_14", OWN),
        ("/2019/13/14/", HEADER),
        ("/2999/03/14/", HEADER),
        ("/part/12019-03-145", HEADER),
    ],
)
@pytest.mark.parametrize("content_type", ["text/html", "text/plain"])
def test_a_date_comes_from_the_address(path, date, content_type):
    assert date_of("text", path, content_type) == date


def test_the_address_yields_to_a_date_of_publication_and_not_to_one_of_change():
    assert date_of(MINE, "/2020/01/01/") == date_of(MODIFIED, "/2019/03/14/") == OWN


@pytest.mark.parametrize(
    ("text", "language", "date"),
    [
        ("Posted March 4th, 2019 by Bo", "", "2019-03-04"),
        ("4. März 2019", "de", "2019-03-04"),
        ("4 de marzo de 2019", "es", "2019-03-04"),
        ("4 марта 2019", "ru", "2019-03-04"),
        ("2019年3月4日", "ja", "2019-03-04"),
        ("04.03.2019", "", "2019-03-04"),
        ("04/03/2019", "en-GB", "2019-03-04"),
        ("03/04/2019", "en-US", "2019-03-04"),
        ("03/04/2019", "en", None),
        ("Mon, 03/04/2019 - 13:02", "en", "2019-03-04"),
        ("Monday 04/03/2019", "en-US", "2019-03-04"),
        ("31 February 2019", "xx", None),
    ],
)
def test_dates_are_read_as_people_write_them(text, language, date):
    found = written_date(text, language)
    assert (found and found.date().isoformat()) == date
