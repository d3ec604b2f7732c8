"""How high the right page ranks, with default settings. Defaults are tuned on the odd-numbered queries alone."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from html import escape
from math import log2
from statistics import mean
from urllib.parse import urlsplit

from benchmarks.bench import SCAVO, Bench, run
from indexer.config.home import Home
from indexer.query.parse import Mode
from indexer.search.request import Request
from indexer.search.searcher import Searcher


def halves(scores: Sequence[float]) -> str:
    return f"{mean(scores):.3f} (tuning half {mean(scores[::2]):.3f}, other half {mean(scores[1::2]):.3f})"


def _rows(bench: Bench, name: str) -> list[list[str]]:
    return [line.split("\t") for line in bench.file(name).read_text().splitlines()]


def known_items(bench: Bench) -> Iterator[str]:
    for site in bench.sites("pg", "py"):
        rows = _rows(bench, f"known-items/{site}.tsv")
        searcher = Searcher(bench.crawled(site))
        yield f"{site}: MRR@10 {halves([reciprocal_rank(searcher, text, pages.split()) for text, pages in rows])}"


def reciprocal_rank(searcher: Searcher, text: str, answers: Sequence[str], mode: Mode = "all") -> float:
    for rank, hit in enumerate(searcher.search(Request(text, mode)).hits, 1):
        path = urlsplit(hit.url).path
        if (path + "index.html" * path.endswith("/"))[1:] in answers:
            return 1 / rank
    return 0.0


def scifact_home(bench: Bench) -> Home:
    pages, home = bench.scratch("scifact"), bench.scratch("home-scifact")
    for paper in map(json.loads, bench.file("data/scifact/docs.jsonl").read_text().splitlines()):
        page = f"<meta charset=utf-8><title>{escape(paper['title'])}</title><p>{escape(paper['text'])}"
        (pages / f"{paper['id']}.html").write_text(page)
    run([*SCAVO, "folder", pages, "--url", "https://example.org/"], home)
    return Home(home)


def scifact(bench: Bench) -> Iterator[str]:
    yield f"nDCG@10 {halves(scifact_scores(bench, Searcher(scifact_home(bench))))}"


def scifact_scores(bench: Bench, searcher: Searcher, mode: Mode = "any") -> list[float]:
    relevant = defaultdict(set)
    for claim, paper, *_ in _rows(bench, "data/scifact/qrels.tsv"):
        relevant[claim].add(f"https://example.org/{paper}.html")
    scores = []
    for claim, text in _rows(bench, "data/scifact/queries.tsv"):
        hits = searcher.search(Request(text, mode)).hits
        gain = sum(1 / log2(rank + 2) for rank, hit in enumerate(hits) if hit.url in relevant[claim])
        scores.append(gain / sum(1 / log2(rank + 2) for rank in range(min(10, len(relevant[claim])))))
    return scores
