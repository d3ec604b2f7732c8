"""Visitors' queries on eight replayed sites of real software, crawled with default settings."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.bench import SCAVO, Bench, ready_text, run
from indexer.search.request import Request
from indexer.search.searcher import Searcher

_SERVE_AND_LOG = """import os, runpy, sys
replay = runpy.run_path(sys.argv[1])
replay["Replay"].log_request = lambda self, *_: os.write(2, b"%d\\n" % self.server.server_port)
replay["main"]()"""
_COURSE = re.compile(r"/courses/\d+/$")


def campus(bench: Bench) -> Iterator[str]:
    home = bench.home("campus")
    if "campus" not in bench.crawled_already:
        bench.scratch(home.path.name)
        log = bench.scratch("campus") / "requests"
        with _replayed(bench, log) as sites:
            for url in sites.values():
                run([*SCAVO, "crawl", url], home.path)
        requests = log.read_text().split().count(str(urlsplit(sites["catalog"]).port))
        yield f"requests to the catalogue: {requests}"
        run([*SCAVO, "enrich"], home.path)
    urls = [url for document in ready_text(home) for url in document.record.urls]
    yield f"courses found: {sum(bool(_COURSE.search(url)) for url in urls)}"
    yield from _scores(Searcher(home), bench.file("campus/queries.tsv"))


@contextmanager
def _replayed(bench: Bench, log: Path) -> Iterator[dict[str, str]]:
    """The sites' addresses by name. The log gets the port of each request."""
    command = [sys.executable, "-B", "-c", _SERVE_AND_LOG, str(bench.file("campus/serve"))]
    with log.open("ab") as output, subprocess.Popen(command, stdout=subprocess.PIPE, stderr=output) as server:
        try:
            assert server.stdout
            yield json.loads(server.stdout.readline())
        finally:
            server.terminate()


def _scores(searcher: Searcher, queries: Path) -> Iterator[str]:
    rows = [line.split("\t") for line in queries.read_text().splitlines()]
    first = top_three = nothing = 0
    for text, right in rows:
        urls = [hit.url for hit in searcher.search(Request(text)).hits]
        rank = next((rank for rank, url in enumerate(urls, 1) if re.search(right, url)), 0)
        first += rank == 1
        top_three += 1 <= rank <= 3
        nothing += not urls
        if rank != 1:
            yield f"  {text}: {f'rank {rank}' if rank else 'missed'}; first is {urls[0] if urls else 'nothing'}"
    yield f"of {len(rows)} queries: {first} right page first, {top_three} in the top three, {nothing} find nothing"
