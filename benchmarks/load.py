"""The API under wrk, with a different query each time: beside tantivy, and for long while the index changes."""

import json
import random
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlencode, urlsplit
from urllib.request import urlopen

import psutil

from benchmarks.bench import SCAVO, Bench, own_megabytes, program, ready_text, run, serving
from benchmarks.pushing import call, found, seconds_until, served_with_worker, spread
from benchmarks.querying import queries, tantivy_index
from indexer.admin.tokens import add_token
from indexer.config.home import Home
from indexer.model.document import Document

_SECONDS, _LONG_SECONDS, _CONNECTIONS = 15, 600, 16
_PUSHED = 20
_EXACT = "/api/search?mode=all&"
_SCRIPT = """local paths, n = {{}}, 0
for line in io.lines("{folder}/paths") do paths[#paths + 1] = line end
request = function() n = n % #paths + 1; return wrk.format("GET", paths[n]) end"""


class Served(NamedTuple):
    rate: float
    requests: int
    errors: int


def _script(bench: Bench, pages: list[Document], *kinds: str) -> Path:
    """The `kinds` are the beginnings of paths, which take turns."""
    folder, texts = bench.scratch("wrk"), dict.fromkeys(queries(pages, seed=1, count=120_000))
    (folder / "paths").write_text(
        "\n".join(f"{kind}q={quote(text)}" for kind, text in zip(cycle(kinds), texts))
    )
    (folder / "script.lua").write_text(_SCRIPT.format(folder=folder))
    return folder / "script.lua"


def _wrk(address: str, script: Path, seconds: int) -> Served:
    options = ["-t1", f"-c{_CONNECTIONS}", f"-d{seconds}s", "--timeout=10s", f"-s{script}"]
    report = subprocess.check_output([program("wrk", "wrk"), *options, address], text=True)
    failures = " ".join(re.findall(r"(?:Socket errors|Non-2xx or 3xx responses): (.*)", report))
    return Served(
        float(re.search(r"Requests/sec: +([\d.]+)", report)[1]),
        int(re.search(r"(\d+) requests in", report)[1]),
        sum(map(int, re.findall(r"\d+", failures))),
    )


def load(bench: Bench) -> Iterator[str]:
    for site in bench.sites("jdk"):
        home = bench.crawled(site)
        pages = list(ready_text(home))
        script, peer = _script(bench, pages, _EXACT), tantivy_index(bench, pages)
        commands = {"Scavo": (), "tantivy": (sys.executable, "-m", "benchmarks.tantivy_server", peer)}
        runs: dict[str, list[Served]] = {name: [] for name in commands}
        for _ in range(bench.runs):
            for name, command in commands.items():
                with serving(home, *command) as (address, _):
                    urlopen(f"{address}api/search?q=ready").read()
                    runs[name].append(_wrk(address, script, _SECONDS))
        rates = {name: statistics.median(served.rate for served in each) for name, each in runs.items()}
        for name, rate in rates.items():
            errors = sum(served.errors for served in runs[name])
            yield f"{site}: {name} {rate:.0f} requests a second (ours {rates['Scavo'] / rate:.2f}×), {errors} errors"


def endurance(bench: Bench) -> Iterator[str]:
    """Another site comes and goes, documents are pushed, the index is rebuilt, and the server's worker adds
    meaning. Totals and titles within the first site depend on none of that, so they are compared with those
    from before."""
    home = Home(bench.scratch("home"))
    shutil.copytree(bench.crawled("jdk").path, home.path, dirs_exist_ok=True)
    pages = list(ready_text(home))
    script, within = (
        _script(bench, pages, _EXACT, "/api/search?", "/search?", "/embed/dialog?", "/api/suggest?"),
        {"site": urlsplit(pages[0].record.urls[0]).netloc, "sort": "title"},
    )
    token = f"Bearer {add_token(home, 'cms', 'write')}"
    with (
        bench.served("pg") as other,
        served_with_worker(home) as (address, server),
        ThreadPoolExecutor() as threads,
    ):

        def answer(text: str) -> object:
            found = json.load(
                urlopen(f"{address}api/search?{urlencode({'q': text, 'mode': 'all', 'fold': 0} | within)}")
            )
            return found["total"], [(hit["url"], hit["title"]) for hit in found["hits"]]

        expected = {text: answer(text) for text in queries(pages, seed=2)}
        wrk = threads.submit(_wrk, address, script, _LONG_SECONDS)
        changing = threads.submit(_keep_changing, home, other, wrk)
        pushing = threads.submit(_keep_pushing, address, token, pages, wrk)
        checked, wrong, sizes = 0, 0, []
        while not wrk.done():
            for text in list(expected)[checked % len(expected) :][:10]:
                checked, wrong = checked + 1, wrong + (answer(text) != expected[text])
            with suppress(psutil.Error):  # the worker's processes come and go
                processes = [server, *server.children(recursive=True)]
                maps = sum(".arrays" in each.path for process in processes for each in process.memory_maps())
                sizes.append((own_megabytes(server), sum(process.num_fds() for process in processes), maps))
            time.sleep(1)
        served, rounds, pushes = wrk.result(), changing.result(), pushing.result()
    yield f"{served.requests:,} requests, {served.errors} errors, during {rounds} crawls and as many rebuilds"
    yield f"{len(pushes)} pushes of {_PUSHED} documents, searchable after: {spread(pushes)}"
    yield f"{checked:,} answers compared, {wrong} wrong"
    for name, values in zip(("MB", "open files", "mapped segments"), zip(*sizes, strict=True), strict=True):
        step = -(-len(values) // 5)
        peaks = [f"{max(values[start : start + step]):.0f}" for start in range(0, len(values), step)]
        yield f"{name}, at most, in each fifth of the time: {', '.join(peaks)}"


def _keep_changing(home: Home, url: str, until: Future[Served]) -> int:
    rounds = 0
    while not until.done():
        for command in (["crawl", url], ["rebuild"], ["remove", url]):
            run([*SCAVO, *command], home.path)
        rounds += 1
    return rounds


def _keep_pushing(address: str, token: str, pages: list[Document], until: Future[Served]) -> list[float]:
    """The same addresses get new texts. Gives the seconds until a search showed each push."""
    seconds: list[float] = []
    while not until.done():
        word = f"pushed{len(seconds)}x"
        documents = [
            {"url": f"https://example.org/{n}", "title": word, "text": page.fields["body"][:4000]}
            for n, page in enumerate(random.Random(len(seconds)).sample(pages, _PUSHED))
        ]
        send = partial(call, f"{address}api/documents", "PUT", documents, token)
        seconds.append(seconds_until(send, partial(found, address, f'"{word}"')))
        time.sleep(2)
    return seconds
