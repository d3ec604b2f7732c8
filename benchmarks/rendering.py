"""Crawling sites that need JavaScript, beside scrapy-playwright with Chromium."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from benchmarks.bench import PROJECT, SCRAPY, Bench, MissingError, median, program, ready_text, run
from indexer.config.home import Home
from tests.support.loopback import Site
from tests.support.scripted_sites import pages_of

_WANTED = [*(f"marker{n}x0" for n in range(10)), "Keeper7"]
_ADOPTING = """import contextlib, ctypes, os, subprocess, sys
ctypes.CDLL(None).prctl(36, 1)  # PR_SET_CHILD_SUBREAPER
status = subprocess.call(sys.argv[1:])
with contextlib.suppress(ChildProcessError):
    while True: os.wait()
sys.exit(status)"""
_WITH_ORPHANS = (sys.executable, "-S", "-c", _ADOPTING)
"""Waits for all processes of a command. The time of one that outlives its parent is otherwise not counted."""


def rendering(bench: Bench) -> Iterator[str]:
    python = os.environ.get("PLAYWRIGHT_PYTHON", sys.executable)
    if subprocess.run([python, "-c", "import scrapy_playwright"], capture_output=True).returncode:
        raise MissingError(
            "scrapy-playwright is not installed; PLAYWRIGHT_PYTHON may name a Python that has it"
        )
    launch = json.dumps({"executable_path": program("chromium", "chromium")})
    ours, theirs = [], []
    with _served(bench) as starts:
        for _ in range(bench.runs):
            folder, home = bench.scratch("rendering"), bench.scratch("home")
            (folder / "urls").write_text("\n".join(starts))
            crawl = [*SCRAPY, "crawl", "list", f"-astart={folder / 'urls'}", "-afollow=site"]
            ours.append(run([*_WITH_ORPHANS, *crawl], home))
            spider = [
                PROJECT / "benchmarks/playwright_spider.py",
                f"-aurls={' '.join(starts)}",
                "-opages.jsonl",
            ]
            options = ["-LWARNING", f"-sPLAYWRIGHT_LAUNCH_OPTIONS={launch}"]
            peer = ["env", "-C", folder, python, "-m", "scrapy", "runspider", *spider, *options]
            theirs.append(run([*_WITH_ORPHANS, *peer]))
    our_texts = [each.fields["body"] for each in ready_text(Home(home)) for _ in each.record.urls]
    their_texts = (folder / "pages.jsonl").read_text().splitlines()
    for name, costs, texts in (("Scavo", ours, our_texts), ("scrapy-playwright", theirs, their_texts)):
        cost, drawn = median(costs), sum(any(word in text for word in _WANTED) for text in texts)
        yield f"{name}: {cost.cpu_seconds:.1f} CPU s, {cost.megabytes:.0f} MB, {drawn} pages with their text"
    yield f"Scavo takes {median(ours).cpu_seconds / median(theirs).cpu_seconds:.2f} of the peer's CPU time"


@contextmanager
def _served(bench: Bench) -> Iterator[list[str]]:
    """Yields the starts. The site with endless loops is left out: it would measure a time limit."""
    with ExitStack() as stack:
        sites = [
            Site(pages_of(bench.file(f"sites/rendered/{name}"))) for name in ("docsify", "react", "staff")
        ]
        for site in sites:
            stack.callback(site.stop)
        docsify, react, staff = sites
        react.pages |= {f"/page/{n}": react.pages["/"] for n in range(10)}
        lists = [f"{staff.url}{way}.html" for way in ("late", "poll", "observer")]
        yield [docsify.url, react.url, staff.url, *lists]
