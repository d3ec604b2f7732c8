"""How soon pushed documents and pinged pages are searchable, through a running server."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path
from threading import Event
from typing import Any
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import psutil

from benchmarks.bench import PROJECT, SCRAPY, Bench, own_megabytes, serving
from benchmarks.made_site import MadeSite
from indexer.admin.tokens import add_token
from indexer.batching import batches
from indexer.config.home import Home

_DOCUMENTS, _BATCH = 10_000, 500
_PINGS = 7
_KEY = "a-key-for-measuring"


def call(url: str, method: str = "GET", body: object = None, authorization: str = "") -> Any:
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    headers = {"Content-Type": "application/json"} | (
        {"Authorization": authorization} if authorization else {}
    )
    with urlopen(Request(url, data, headers, method=method)) as answer:
        return json.load(answer)


def found(address: str, words: str) -> list[str]:
    parameters = urlencode({"q": words, "mode": "all", "log": 0})
    return [hit["url"] for hit in call(f"{address}api/search?{parameters}")["hits"]]


def seconds_until(action: Callable[[], object], is_done: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    while not is_done():
        if time.perf_counter() > started + 120:
            raise RuntimeError("The change did not show within two minutes.")
        time.sleep(0.05)
    return time.perf_counter() - started


def spread(seconds: list[float]) -> str:
    return f"median {statistics.median(seconds):.2f} s, longest {max(seconds):.2f} s"


@contextmanager
def served_with_worker(home: Home) -> Iterator[tuple[str, psutil.Popen]]:
    """As `scavo serve`."""
    with serving(home, sys.executable, "-m", "webui", "--port", "0") as running:
        yield running


def new_home(bench: Bench) -> tuple[Home, str]:
    """A data folder without a model, and the header of a write token."""
    home = Home(bench.scratch("home-push"))
    home.settings_file.write_text('meaning.model = "off"\n')
    return home, f"Bearer {add_token(home, 'cms', 'write')}"


def _cpu_seconds(server: psutil.Process) -> float:
    """With its children, also those that have ended."""
    total = 0.0
    for process in (server, *server.children(recursive=True)):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def push(bench: Bench) -> Iterator[str]:
    abstracts = [json.loads(line) for line in bench.file("data/scifact/docs.jsonl").read_text().splitlines()]
    texts = [each["text"] for each in abstracts]
    site = MadeSite(_DOCUMENTS, " ".join(texts))
    makers: dict[str, Callable[[int], str]] = {
        "text": lambda n: "\n".join(texts[(n * step + n // len(texts)) % len(texts)] for step in (1, 7, 31)),
        "html": site.html,
    }
    queries = [site.title(n) for n in range(1000)]
    for kind, make in makers.items():
        documents = (
            {"url": f"https://example.org/{site.path(n)}", "title": site.title(n), kind: make(n)}
            | {"fields": {"number": n, "shelf": f"Shelf {n % 20}"}}
            for n in range(_DOCUMENTS)
        )
        bodies = [json.dumps(batch).encode() for batch in batches(documents, _BATCH)]
        runs = [_push_once(bench, bodies, queries) for _ in range(bench.runs)]
        stored, searchable, cpu, search, slowest = map(statistics.median, zip(*runs, strict=True))
        yield (
            f"{_DOCUMENTS:,} documents of {sum(map(len, bodies)) / _DOCUMENTS / 1000:.1f} KB of {kind}: "
            f"stored in {stored:.1f} s, searchable in {searchable:.1f} s, {cpu:.1f} s of CPU; "
            f"searches meanwhile: median {search * 1000:.0f} ms, longest {slowest * 1000:.0f} ms"
        )


def _push_once(bench: Bench, bodies: list[bytes], queries: list[str]) -> tuple[float, ...]:
    home, token = new_home(bench)
    stopping = Event()

    def keep_searching() -> list[float]:
        seconds, words = [], cycle(queries)
        while not stopping.wait(0.05):
            seconds.append(seconds_until(lambda: found(address, next(words)), lambda: True))
        return seconds

    def send() -> None:
        for body in bodies:
            assert not call(f"{address}api/documents", "PUT", body, token)["refused"]

    with served_with_worker(home) as (address, server), ThreadPoolExecutor() as threads:
        found(address, "ready")
        cpu, searches = _cpu_seconds(server), threads.submit(keep_searching)
        try:
            stored = seconds_until(send, lambda: True)
            rest = seconds_until(list, lambda: call(f"{address}healthz")["pages"] == _DOCUMENTS)
            cpu = _cpu_seconds(server) - cpu
        finally:
            stopping.set()
        return stored, stored + rest, cpu, statistics.median(searches.result()), max(searches.result())


def ping(bench: Bench) -> Iterator[str]:
    """The pinged pages are added to the site's folder, and taken out again."""
    for site in bench.sites("jdk"):
        home, token = new_home(bench)
        page, key = bench.folder(site) / "pinged.html", bench.folder(site) / f"{_KEY}.txt"
        key.write_text(_KEY)
        try:
            with bench.served(site) as url, served_with_worker(home) as (address, server):
                for line in _ping(home, token, url, address, page):
                    yield f"{site}: {line}"
                yield f"{site}: the idle server then has {own_megabytes(server):.0f} MB"
        finally:
            key.unlink()
            page.unlink(missing_ok=True)


def _ping(home: Home, token: str, url: str, address: str, page: Path) -> Iterator[str]:
    def refresh() -> None:
        call(f"{address}api/refresh", "POST", {"urls": [url + page.name]}, token)

    def index_now() -> None:
        call(f"{address}indexnow?{urlencode({'url': url + page.name, 'key': _KEY})}")

    def edit(word: str, tell: Callable[[], None]) -> float:
        time.sleep(1)
        page.write_text(f"<title>Notice</title><p>The campus is closed today because of {word}.")
        return seconds_until(tell, lambda: found(address, word))

    def delete() -> float:
        time.sleep(1)
        page.unlink()
        return seconds_until(refresh, lambda: not found(address, "campus closed today"))

    command = [*SCRAPY, "crawl", "site", f"-astart={url}", f"-sSCAVO_HOME={home.path}"]
    with subprocess.Popen(command, cwd=PROJECT, stderr=subprocess.DEVNULL) as crawl:
        seconds_until(list, lambda: call(f"{address}healthz")["pages"])
        yield f"the first ping, for which the crawler may have to be loaded, {edit('first0', refresh):.2f} s"
        during = []
        while crawl.poll() is None:
            during.append(edit(f"crawl{len(during)}", refresh))
    if during:
        yield f"{len(during)} pings while the site is crawled at full speed, {spread(during)}"
    yield f"a changed page, {spread([edit(f'snow{n}', refresh) for n in range(_PINGS)])}"
    gone, new = zip(*((delete(), edit(f"ice{n}", refresh)) for n in range(_PINGS)), strict=True)
    yield f"a page that is gone, {spread(list(gone))}; a new page, {spread(list(new))}"
    first, *later = (edit(f"hail{n}", index_now) for n in range(_PINGS))
    yield f"by IndexNow, {first:.2f} s with the check of the key, and then {spread(later)}"
