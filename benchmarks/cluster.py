"""Three crawlers beside one, on PostgreSQL, against many hosts that take 100 ms to answer."""

import asyncio
import os
import statistics
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import pytest

from benchmarks.bench import PROJECT, SCRAPY, Bench, MissingError
from tests.support.loopback import page, prose
from tests.support.postgres import Postgres, execute

HOSTS, PAGES, LATENCY = 50, 80, 0.1
CONCURRENCY = 4
"""For each crawler. With more, two cores and not the latency would limit three crawlers and their servers."""


class Crawl(NamedTuple):
    fetching: float
    """Pages a second, from the first request to the last."""
    overall: float
    """With starting up, and indexing at the end."""
    cpu_seconds: float
    shares: list[int]


class _Hosts:
    """One thread serves them all, so that they take little of the crawlers' processor."""

    def __init__(self) -> None:
        self.urls: list[str] = []
        self.asked_at: list[float] = []

    async def answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        port = writer.get_extra_info("sockname")[1]
        try:
            while True:
                path = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
                self.asked_at.append(time.perf_counter())
                await asyncio.sleep(LATENCY)
                writer.write(_reply(port, path[1:] or "0"))
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()


def _reply(port: int, name: str) -> bytes:
    status, body = "404 Not Found", b""
    if name.isdecimal():
        links = [f"/{n}" for n in range(5 * int(name) + 1, min(5 * int(name) + 6, PAGES))]
        status, body = "200 OK", page(f"Page {name}", prose(f"{port} {name}", 200), ["/", *links]).encode()
    return (
        f"HTTP/1.1 {status}\r\nContent-Type: text/html\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
    )


@contextmanager
def _served() -> Iterator[_Hosts]:
    hosts, loop = _Hosts(), asyncio.new_event_loop()
    servers = [
        loop.run_until_complete(asyncio.start_server(hosts.answer, "127.0.0.1", 0)) for _ in range(HOSTS)
    ]
    hosts.urls = [f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/" for server in servers]
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield hosts
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        for server in servers:
            server.close()
        loop.close()


def _crawl(bench: Bench, hosts: _Hosts, database: str, count: int) -> Crawl:
    home = bench.scratch("cluster")
    (home / "urls").write_text("\n".join(hosts.urls))
    command = [*SCRAPY, "crawl", "list", f"-astart={home / 'urls'}", "-afollow=site"]
    command.append(f"-sCONCURRENT_REQUESTS={CONCURRENCY}")
    environment = os.environ | {"SCAVO_HOME": str(home), "SCAVO_STORE_URL": database}
    hosts.asked_at.clear()
    started, before = time.perf_counter(), os.times()
    crawlers = [
        subprocess.Popen(command, cwd=PROJECT, env=environment, stderr=subprocess.PIPE, text=True)
        for _ in range(count)
    ]
    reports = [crawler.communicate()[1] for crawler in crawlers]
    seconds, cpu_seconds = time.perf_counter() - started, sum(os.times()[2:4]) - sum(before[2:4])
    ((kept,),) = execute(database, "SELECT count(digest) FROM pages")
    if kept != HOSTS * PAGES or any(crawler.returncode for crawler in crawlers):
        raise RuntimeError(f"{kept} pages were kept:\n{reports}")
    shares = [int(report.partition("Fetched ")[2].split()[0].replace(",", "")) for report in reports]
    return Crawl(
        kept / (hosts.asked_at[-1] + LATENCY - hosts.asked_at[0]), kept / seconds, cpu_seconds, shares
    )


def cluster(bench: Bench) -> Iterator[str]:
    try:
        postgres = Postgres(durable=True)
    except pytest.skip.Exception:
        raise MissingError("PostgreSQL is not installed (Debian: postgresql)") from None
    crawls: dict[int, list[Crawl]] = {1: [], 3: []}
    with postgres, _served() as hosts:
        for _ in range(bench.runs):
            for count, done in crawls.items():
                done.append(_crawl(bench, hosts, postgres.new_database(), count))
    one, three = (statistics.median_low(done) for done in crawls.values())
    yield f"{HOSTS} hosts of {PAGES} pages, {CONCURRENCY} requests at once for each crawler"
    for name, crawl in (("one crawler", one), ("three", three)):
        yield (
            f"{name}: {crawl.fetching:.1f} pages/s while fetching, {crawl.overall:.1f} overall; "
            f"{crawl.cpu_seconds:.0f} CPU seconds; pages each: {', '.join(map(str, crawl.shares))}"
        )
    yield f"three fetch {three.fetching / one.fetching:.2f}× as fast, {three.overall / one.overall:.2f}× overall"
