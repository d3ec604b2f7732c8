"""Crawling and indexing a site, beside ht://Dig and beside Scrapy fetching only."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from urllib.parse import quote

from benchmarks.bench import PROJECT, SCRAPY, Bench, Cost, median, program, run
from indexer.processes.pool import cores

_LOOPS_A_CORE = 3
_HTDIG = """database_dir: {folder}
start_url: {url}
limit_urls_to: ${{start_url}}
max_doc_size: 20000000
max_head_length: 20000000
head_before_get: false
allow_numbers: true
"""


def crawl(bench: Bench) -> Iterator[str]:
    for site in bench.sites("pg", "py", "jdk"):
        ours, again, floor, htdig = [], [], [], []
        with bench.served(site) as url:
            for _ in range(bench.runs):
                home = bench.scratch("home")
                ours.append(run([*SCRAPY, "crawl", "site", "-a", f"start={url}"], home))
                again.append(run([*SCRAPY, "crawl", "site", "-a", f"start={url}"], home))
                floor.append(_fetch_only(bench, site, url))
                if not htdig or htdig[0].seconds < 60:  # one run will do where it takes minutes
                    htdig.append(_htdig(bench, url))
        first, second, least, peer = map(median, (ours, again, floor, htdig))
        yield (
            f"{site}: Scavo {_times(first)}, {first.megabytes:.0f} MB; "
            f"ht://Dig {_times(peer)} ({peer.seconds / first.seconds:.2f}× ours); "
            f"fetching only {_times(least)} (ours {first.seconds / least.seconds:.2f}×); "
            f"recrawl {_times(second)} ({second.seconds / least.seconds:.2f}× fetching only)"
        )


def busy(bench: Bench) -> Iterator[str]:
    """A crawl beside busy loops. If it slows only in proportion, it takes no more CPU seconds than it does alone."""
    for site in bench.sites("pg"):
        alone, crowded = [], []
        with bench.served(site) as url:
            command = [*SCRAPY, "crawl", "site", "-a", f"start={url}"]
            for _ in range(bench.runs):
                alone.append(run(command, bench.scratch("home")))
                with _busy_loops(_LOOPS_A_CORE * cores()):
                    crowded.append(run(command, bench.scratch("home")))
        first, second = median(alone), median(crowded)
        yield (
            f"{site}: alone {_times(first)}; beside {_LOOPS_A_CORE} busy loops a core {_times(second)}: "
            f"{second.seconds / first.seconds:.2f}× the time, where {_LOOPS_A_CORE + 1}× is in proportion, "
            f"and {second.cpu_seconds / first.cpu_seconds:.2f}× the CPU"
        )


@contextmanager
def _busy_loops(count: int) -> Iterator[None]:
    """Each has a session of its own, as the crawl's workers do: Linux may share the cores by session."""
    code = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(100_000))"
    with ExitStack() as loops:
        for _ in range(count):
            loop = subprocess.Popen([sys.executable, "-c", code], start_new_session=True)
            loops.enter_context(loop)
            loops.callback(loop.kill)
        yield


def _times(cost: Cost) -> str:
    return f"{cost.seconds:.2f} s, {cost.cpu_seconds:.2f} CPU s"


def _htdig(bench: Bench, url: str) -> Cost:
    folder = bench.scratch("htdig")
    conf = folder / "htdig.conf"
    conf.write_text(_HTDIG.format(folder=folder, url=url))
    return run(["sh", "-c", '"$0" -i -c "$1" && htpurge -c "$1"', program("htdig", "htdig"), conf])


def _fetch_only(bench: Bench, site: str, url: str) -> Cost:
    root, folder = bench.folder(site), bench.scratch("floor")
    (folder / "urls").write_text(
        "\n".join(url + quote(str(page.relative_to(root))) for page in root.rglob("*.html"))
    )
    spider = [PROJECT / "benchmarks/fetch_only.py", "-a", f"urls={folder / 'urls'}", "-L", "WARNING"]
    return run(
        ["env", "-C", folder, *SCRAPY, "runspider", *spider]
    )  # outside the project, for Scrapy's defaults
