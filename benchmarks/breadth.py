"""Everything else that users wait for: each search parameter, each command and each document format."""

import random
import shutil
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from urllib.parse import parse_qs

from benchmarks.bench import SCAVO, Bench, median, ready_text, run
from benchmarks.querying import queries
from indexer.errors import InputError
from indexer.extract.extractor import extract
from indexer.extract.source import Source
from indexer.search.request import Request
from indexer.search.searcher import Searcher

_QUERIES = 100
_PARAMETERS = (
    *("", "mode=any", "match=prefix", "match=part", "facets=1", "sort=date", "sort=title", "page=50"),
    *("per_page=100", "under={url}", "restrict=a", "since=2000", "explain=1", "closest=1"),
)


def parameters(bench: Bench) -> Iterator[str]:
    for site in bench.sites("pg", "rust", "handbook"):
        home = bench.crawled(site)
        pages = list(ready_text(home, 3000))
        texts, chance = queries(pages, 1, _QUERIES), random.Random(0)
        words = Counter(word for text in queries(pages, 2, 3000) for word in text.split())
        common, long = [word for word, _ in words.most_common(10)], [word for word in words if len(word) > 5]
        url = pages[0].record.urls[0].rpartition("/")[0]
        cases = {name or "plain": (name.format(url=url), texts) for name in _PARAMETERS} | {
            "phrases": ("", [f'"{text}"' for text in texts]),
            "phrases of common words": ("", [f'"{one} {other}"' for one in common for other in common]),
            "misspelt words": ("", [word[:2] + "x" + word[3:] for word in chance.choices(long, k=_QUERIES)]),
            "ten words, mode=any": ("mode=any", [" ".join(chance.choices(long, k=10)) for _ in texts]),
        }
        for name, (given, asked) in cases.items():
            requests = [
                Request.from_parameters({"mode": ["all"]} | parse_qs(given) | {"q": [text]}) for text in asked
            ]
            yield f"{site}: {name} {_spread(Searcher(home, cached_hits=0).search, requests)}"
        typed = [Request(text[: chance.randint(2, len(text) + 1)]) for text in texts]
        yield f"{site}: completion {_spread(Searcher(home).complete, typed)}"


def _spread(answer: Callable[[Request], object], requests: list[Request]) -> str:
    times = []
    for request in requests:
        started = time.perf_counter()
        with suppress(InputError):  # one letter as part of a word may stand for too many
            answer(request)
        times.append((time.perf_counter() - started) * 1000)
    middle, slow = statistics.median(times[1:]), statistics.quantiles(times[1:], n=20)[-1]
    return f"median {middle:.2f} ms, p95 {slow:.1f} ms, the first {times[0]:.0f} ms"


def commands(bench: Bench) -> Iterator[str]:
    for site in bench.sites("pg", "rust"):
        home, out = bench.scratch("home"), bench.scratch("out")
        shutil.copytree(bench.crawled(site).path, home, dirs_exist_ok=True)
        url = next(ready_text(bench.crawled(site), 1)).record.urls[0]
        for command in (
            *(["--help"], ["search", "string"], ["status"], ["why", url, "string"], ["tree"], ["report"]),
            *(["crawls"], ["changes"], ["history", url], ["holds"], ["jobs"], ["queries"], ["settings"]),
            *(["refresh"], ["export", out / "pages.jsonl"], ["backup"], ["compact"], ["rebuild"]),
        ):
            cost = median([run([*SCAVO, *command], home) for _ in range(bench.runs)])
            yield f"{site}: {command[0]} {cost.seconds:.2f} s"


def formats(bench: Bench) -> Iterator[str]:
    """In one process, once the format's library is loaded."""
    costs: defaultdict[str, list[tuple[float, int]]] = defaultdict(list)
    for path in sorted(filter(lambda path: path.is_file(), bench.file("data/documents/files").rglob("*"))):
        source, times = Source(f"http://example.org/{path.name}", path.read_bytes(), ""), []
        for _ in range(1 + bench.runs):
            started = time.perf_counter()
            extract(source)
            times.append(time.perf_counter() - started)
        costs[path.suffix.lower()].append((statistics.median(times[1:]) * 1000, len(source.body)))
    for ending, files in sorted(costs.items()):
        (slowest, size), middle = max(files), statistics.median(ms for ms, _ in files)
        yield f"{ending}: {len(files)} files, median {middle:.1f} ms, slowest {slowest:.0f} ms ({size // 1000} KB)"
