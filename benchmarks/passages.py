"""Whether a click on a result opens a long page at the row of a table that the query aims at, in Chromium."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urljoin, urlsplit

from benchmarks.bench import Bench, program, serving
from indexer.search.request import Request
from indexer.search.searcher import Searcher

QUERIES = Path(__file__).with_name("questions") / "pg-tables.tsv"
"""Each line: a query, its page, and some text of the one row that answers it."""
WINDOW = {"width": 1280, "height": 800}

_DISTANCE = """async (text) => {
  for (let last = -1, still = 0; still < 15; last = scrollY) {  // until the browser has stopped scrolling
    await new Promise(requestAnimationFrame);
    still = scrollY === last ? still + 1 : 0;
  }
  const has = (element) => element.textContent.replace(/\\s+/g, " ").includes(text);
  const row = [...document.querySelectorAll("tr")].find(has);
  const { top, bottom } = [row, ...row.querySelectorAll("*")].findLast(has).getBoundingClientRect();
  return Math.round(top < 0 ? top : Math.max(0, bottom - innerHeight));
}"""
"""How many pixels of the paragraph or cell with this text lie below the window, or above it if negative."""


def passages(bench: Bench) -> Iterator[str]:
    from playwright.sync_api import sync_playwright

    home, folder = bench.crawled("pg"), bench.folder("pg")
    site = urljoin(Searcher(home).search(Request("table")).hits[0].url, "/")
    rows = [line.split("\t") for line in QUERIES.read_text().splitlines()]
    in_view = as_first = 0
    with serving(home) as (server, _), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium", "chromium"))
        tab = browser.new_page(viewport=WINDOW)
        # The server that was crawled is gone, so the browser gets its files from the folder.
        tab.route(
            f"{site}**", lambda route: route.fulfill(path=folder / urlsplit(route.request.url).path[1:])
        )
        for query, page, text in rows:
            tab.goto(urljoin(server, f"/search?{urlencode({'q': query, 'log': 0})}"))
            rank, distance = _click(tab, site + page, text)
            in_view += bool(rank and not distance)
            as_first += rank == 1 and not distance
            if not rank:
                yield f"  {query}: its page is not among the first ten"
            elif distance or rank > 1:
                yield f"  {query}: result {rank}, {f'{distance:+,} px off' if distance else 'in view'}"
    yield f"of {len(rows)} queries, the row is in view after a click on its page for {in_view}"
    yield f"for {as_first} of them, that page is the first result"


def _click(tab: Any, url: str, text: str) -> tuple[int, int]:
    """Clicks the result for this page. Returns its rank, or 0, and how far the text then is from the window."""
    for rank, link in enumerate(tab.locator(".hits h2 a").all(), 1):
        if link.get_attribute("href").partition("#")[0] == url:
            with tab.expect_navigation():
                link.click()
            return rank, tab.evaluate(_DISTANCE, text)
    return 0, 0
