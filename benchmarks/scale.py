"""What a page costs among 100,000 and among a million, on sites made by `made_site`."""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.request import urlopen

from benchmarks.bench import SCAVO, Bench, Cost, median, megabytes, own_megabytes, ready_text, run, serving
from benchmarks.querying import compared, queries, tantivy_engine, tantivy_index

_SITES = ("made-100000", "made-1000000")
_SAMPLE = 3000
"""Pages that queries are taken from."""


def _each(site: str, job: str, cost: Cost) -> str:
    each = cost.seconds / int(site.removeprefix("made-")) * 1000
    return f"{site}: {job} {cost.seconds:.0f} s, {each:.3f} ms a page, {cost.megabytes:.0f} MB"


def scale(bench: Bench) -> Iterator[str]:
    for site in bench.sites(*_SITES):
        home = bench.home(site)
        with bench.served(site) as url:
            yield _each(site, "crawl", bench.crawl(site, url))
            edits = median([_edit_a_page(bench, site, url, n) for n in range(bench.runs)])
            yield f"{site}: crawling one edited page {edits.seconds:.2f} s, {edits.megabytes:.0f} MB"
        yield _each(site, "rebuild", run([*SCAVO, "rebuild"], home.path))
        index = megabytes(home.index_path)
        yield f"{site}: index {index:.0f} MB, store {megabytes(home.path) - index:.0f} MB"


def _edit_a_page(bench: Bench, site: str, url: str, number: int) -> Cost:
    root = bench.folder(site)
    path = min(sorted(path for path in root.iterdir() if path.is_dir())[number].iterdir())
    before = path.read_text()
    path.write_text(before.replace("</main>", "<p>A sentence that was not there.</p></main>"))
    try:
        return run([*SCAVO, "crawl", f"{url}{path.relative_to(root)}", "--depth", "0"], bench.home(site).path)
    finally:
        path.write_text(before)


def folder(bench: Bench) -> Iterator[str]:
    for site in bench.sites(*_SITES):
        yield _each(site, "folder", run([*SCAVO, "folder", bench.folder(site)], bench.scratch("home")))


def query(bench: Bench) -> Iterator[str]:
    for site in bench.sites(*_SITES):
        home, starts = bench.crawled(site), []
        pages, peer = list(ready_text(home, _SAMPLE)), tantivy_index(bench, ready_text(home))
        _bring_into_memory(peer, home.index_path)
        for _ in range(bench.runs):
            started = time.perf_counter()
            with serving(home) as (address, server):
                urlopen(f"{address}api/search?mode=all&q=cell+growth").read()
                starts.append(time.perf_counter() - started)
                for text in queries(pages, seed=0):
                    urlopen(f"{address}api/search?mode=all&q={text.replace(' ', '+')}").read()
                memory = own_megabytes(server)
        yield f"{site}: the server's first answer {statistics.median(starts):.2f} s after its start; {memory:.0f} MB"
        yield from compared(bench, site, pages, {"tantivy": tantivy_engine(peer)})


def _bring_into_memory(*folders: Path) -> None:
    """Or the disk would be measured, and for one engine more than the other."""
    for path in (path for folder in folders for path in folder.iterdir()):
        with path.open("rb") as file:
            while file.read(1 << 24):
                pass
