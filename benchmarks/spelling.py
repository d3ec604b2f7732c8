"""How often "did you mean" offers the word that was meant, for real misspellings of a site's words."""

from collections.abc import Iterator
from statistics import mean

from benchmarks.bench import Bench, ready_text
from indexer.analysis.words import terms
from indexer.search.request import Request
from indexer.search.searcher import Searcher


def spelling(bench: Bench) -> Iterator[str]:
    pairs = [
        line.split("\t") for line in bench.file("data/misspellings/misspellings.tsv").read_text().splitlines()
    ]
    for site in bench.sites("py"):
        home = bench.crawled(site)
        words = {word for page in ready_text(home) for text in page.fields.values() for word in terms(text)}
        searcher = Searcher(home)
        right = [
            searcher.search(Request(typed)).suggestion == meant
            for typed, meant in pairs
            if meant in words and typed not in words
        ]
        yield (
            f"{site}: {mean(right):.1%} of {len(right):,} "
            f"(tuning half {mean(right[::2]):.1%}, other half {mean(right[1::2]):.1%})"
        )
