"""The API under wrk, with a different query each time: beside tantivy, and for long while the index changes."""

import json
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlencode, urlsplit
from urllib.request import urlopen

from benchmarks.bench import SCAVO, Bench, own_megabytes, program, ready_text, run, serving
from benchmarks.querying import queries, tantivy_index
from indexer.config.home import Home
from indexer.model.document import Document

_SECONDS, _LONG_SECONDS, _CONNECTIONS = 15, 600, 16
_SCRIPT = """local paths, n = {{}}, 0
for line in io.lines("{folder}/paths") do paths[#paths + 1] = line end
request = function() n = n % #paths + 1; return wrk.format("GET", paths[n]) end"""


class Served(NamedTuple):
    rate: float
    requests: int
    errors: int


def _script(bench: Bench, pages: list[Document]) -> Path:
    folder, texts = bench.scratch("wrk"), dict.fromkeys(queries(pages, seed=1, count=120_000))
    (folder / "paths").write_text("\n".join(f"/api/search?mode=all&q={quote(text)}" for text in texts))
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
        script, peer = _script(bench, pages), tantivy_index(bench, pages)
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
    """Another site comes and goes, and the index is rebuilt, again and again. Totals and titles within the first
    site depend on none of that, so they are compared with those from before."""
    home = Home(bench.scratch("home"))
    shutil.copytree(bench.crawled("jdk").path, home.path, dirs_exist_ok=True)
    pages = list(ready_text(home))
    script, within = (
        _script(bench, pages),
        {"site": urlsplit(pages[0].record.urls[0]).netloc, "sort": "title"},
    )
    with bench.served("pg") as other, serving(home) as (address, server), ThreadPoolExecutor() as threads:

        def answer(text: str) -> object:
            found = json.load(
                urlopen(f"{address}api/search?{urlencode({'q': text, 'mode': 'all', 'fold': 0} | within)}")
            )
            return found["total"], [(hit["url"], hit["title"]) for hit in found["hits"]]

        expected = {text: answer(text) for text in queries(pages, seed=2)}
        wrk = threads.submit(_wrk, address, script, _LONG_SECONDS)
        changing = threads.submit(_keep_changing, home, other, wrk)
        checked, wrong, sizes = 0, 0, []
        while not wrk.done():
            for text in list(expected)[checked % len(expected) :][:10]:
                checked, wrong = checked + 1, wrong + (answer(text) != expected[text])
            processes = [server, *server.children(recursive=True)]
            maps = sum(".arrays" in each.path for process in processes for each in process.memory_maps())
            sizes.append((own_megabytes(server), sum(process.num_fds() for process in processes), maps))
            time.sleep(1)
        served, rounds = wrk.result(), changing.result()
    yield f"{served.requests:,} requests, {served.errors} errors, during {rounds} crawls and as many rebuilds"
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
