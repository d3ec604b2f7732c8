"""How often "did you mean" offers the word that was meant, for real misspellings of a site's words."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import mean

from benchmarks.bench import Bench, ready_text
from indexer.analysis.words import terms
from indexer.search.request import Request
from indexer.search.searcher import Searcher


def spelling(bench: Bench) -> Iterator[str]:
    corrections = defaultdict(set)
    for line in bench.file("data/misspellings/misspellings.tsv").read_text().lower().splitlines():
        typed, meant = line.split("\t")
        corrections[typed].add(meant)
    for site in bench.sites("py"):
        home = bench.crawled(site)
        words = {word for page in ready_text(home) for text in page.fields.values() for word in terms(text)}
        searcher = Searcher(home)
        right = [
            searcher.search(Request(typed, "all")).suggestion in meant
            for typed, meant in sorted(corrections.items())
            if meant & words and typed not in words
        ]
        yield (
            f"{site}: {mean(right):.1%} of {len(right):,} "
            f"(tuning half {mean(right[::2]):.1%}, other half {mean(right[1::2]):.1%})"
        )
