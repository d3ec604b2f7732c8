"""What a page costs on PostgreSQL and OpenSearch, and how well they rank. It starts one server of each."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from statistics import mean, median, quantiles
from unittest.mock import patch

import psutil

from benchmarks.bench import SCAVO, SCRAPY, Bench, run
from benchmarks.relevance import reciprocal_rank
from indexer.admin.status import status
from indexer.config.home import Home
from indexer.config.settings import load_settings
from indexer.indexing.update import rebuild
from indexer.query.parse import Mode
from indexer.search.request import Request
from indexer.search.searcher import Searcher
from indexer.store.database import Store
from tests.support.opensearch import OpenSearch
from tests.support.postgres import Postgres, execute

_JVM = ("-Xms1g", "-Xmx1g", "-XX:+UseG1GC")
"""The package's own choices, where the tests choose a quick start."""
_TIMED_QUERIES = 200
_MODES: tuple[Mode, ...] = ("all", "best")
_WARMING_ROUNDS = 10
"""The server compiles what it runs often, which takes it thousands of searches."""
_STORE_SIZE = "SELECT pg_database_size(current_database()) - pg_database_size('template0')"


def _known_items(bench: Bench, site: str) -> list[list[str]]:
    return [line.split("\t") for line in bench.file(f"known-items/{site}.tsv").read_text().splitlines()]


def known_items(bench: Bench) -> Iterator[str]:
    with OpenSearch(jvm=_JVM) as server:
        for site in bench.sites("pg", "py"):
            embedded, home = bench.crawled(site), Home(bench.scratch("home-cluster"))
            shutil.copytree(embedded.path, home.path, dirs_exist_ok=True)
            home.settings_file.write_text(f'[index]\nurl = "{server.new_index()}"\n')
            with Store(home) as store:
                rebuild(store, load_settings(home))
            rows = _known_items(bench, site)
            ours, theirs = (
                mean(reciprocal_rank(searcher, text, pages.split()) for text, pages in rows)
                for searcher in (Searcher(embedded), Searcher(home))
            )
            yield f"{site}: MRR@10 of {len(rows):,} queries: embedded {ours:.3f}, OpenSearch {theirs:.3f}"


class _Meter:
    """The CPU time of this process, of the programs that it runs, and of the servers."""

    def __init__(self, postgres: Postgres, opensearch: OpenSearch) -> None:
        query = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'"
        postmaster = psutil.Process(execute(postgres.url("postgres"), query)[0][0]).parent()
        self._servers = postmaster, psutil.Process(opensearch.pid)

    def _read(self) -> list[float]:
        while True:
            with suppress(psutil.NoSuchProcess):  # a connection has just closed
                families = [[server, *server.children()] for server in self._servers]
                return [
                    sum(os.times()[:4]),
                    *(sum(sum(p.cpu_times()[:4]) for p in each) for each in families),
                ]

    @contextmanager
    def measuring(self) -> Iterator[None]:
        before = self._read()
        yield
        self._spent = [after - earlier for after, earlier in zip(self._read(), before, strict=True)]

    def per(self, count: int) -> str:
        scavo, postgres, opensearch = (1000 * seconds / count for seconds in self._spent)
        return f"Scavo {scavo:.1f}, PostgreSQL {postgres:.1f}, OpenSearch {opensearch:.1f}"


def costs(bench: Bench) -> Iterator[str]:
    with Postgres() as postgres, OpenSearch(jvm=_JVM) as opensearch:
        meter = _Meter(postgres, opensearch)
        for site in bench.sites("pg", "py"):
            urls = {"SCAVO_STORE_URL": postgres.new_database(), "SCAVO_INDEX_URL": opensearch.new_index()}
            with patch.dict(os.environ, urls):
                yield from (f"{site}: {line}" for line in _costs(bench, site, meter, opensearch))


def _costs(bench: Bench, site: str, meter: _Meter, opensearch: OpenSearch) -> Iterator[str]:
    home = Home(bench.scratch("home-cluster"))
    with bench.served(site) as url, meter.measuring():
        run([*SCRAPY, "crawl", "site", "-a", f"start={url}"], home.path)
    crawled = status(home, load_settings(home))
    pages = crawled.pages
    yield f"{pages:,} pages. Crawl and index, CPU ms a page: {meter.per(pages)}"
    with meter.measuring():
        seconds = run([*SCAVO, "rebuild"], home.path).seconds
    yield f"rebuild, {pages / seconds:.0f} pages a second; CPU ms a page: {meter.per(pages)}"
    alias = crawled.index_path.rpartition("/")[2]
    texts = [text for text, _ in _known_items(bench, site)]
    warming, timed = texts[1::2][:_TIMED_QUERIES], texts[::2][:_TIMED_QUERIES]
    for name, rounds in (("at first", 1), ("once the server is warm", _WARMING_ROUNDS)):
        for mode in _MODES:
            # Neither the searcher nor the server's caches have met the timed queries.
            for _ in range(rounds):
                opensearch.call("POST", f"/{alias}/_cache/clear")
                _latencies(searcher := Searcher(home, cached_hits=0), warming, mode)
            with meter.measuring():
                latencies = _latencies(searcher, timed, mode)
            slow = quantiles(latencies, n=20)[-1]
            yield (
                f"a search with facets in mode {mode}, {name}: median {median(latencies):.1f} ms, "
                f"95th centile {slow:.1f} ms; CPU ms: {meter.per(len(latencies))}"
            )
    ((stored,),) = execute(os.environ["SCAVO_STORE_URL"], _STORE_SIZE)
    fresh = _index_size(opensearch, alias)
    # Until it merges a segment, the server also keeps the requests that made it, for replicas that fall behind.
    opensearch.call("POST", f"/{alias}/_forcemerge?max_num_segments=1")
    opensearch.call("POST", f"/{alias}/_refresh")
    yield (
        f"KB a page: PostgreSQL {stored / pages / 1e3:.1f}, one copy in OpenSearch {fresh / pages / 1e3:.1f} "
        f"when just written and {_index_size(opensearch, alias) / pages / 1e3:.1f} once merged"
    )


def _index_size(opensearch: OpenSearch, alias: str) -> int:
    """The size that `status` shows may be ten seconds old."""
    segments = opensearch.call("GET", f"/_cat/segments/{alias}?format=json&bytes=b")
    return sum(int(segment["size"]) for segment in segments if segment["searchable"] == "true")


def _latencies(searcher: Searcher, texts: list[str], mode: Mode) -> list[float]:
    latencies = []
    for text in texts:
        started = time.perf_counter()
        searcher.search(Request(text, mode, facets=True))
        latencies.append(1000 * (time.perf_counter() - started))
    return latencies
