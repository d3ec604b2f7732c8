"""Whether a word of a page's own text finds the page, in each language of the Debian Administrator's Handbook."""

import random
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from parsel import Selector

from benchmarks.bench import Bench
from indexer.search.request import Request
from indexer.search.searcher import Searcher

_PAGES = 40


def _words(page: Path) -> list[str]:
    """By another parser and another rule than Scavo's: what stands between spaces and punctuation in a paragraph."""
    paragraphs = Selector(page.read_text()).css(".para").xpath("string()").getall()
    letters = "".join(
        c if unicodedata.category(c)[0] in "LM" or c.isdigit() or c == "_" else " "
        for c in " ".join(paragraphs)
    )
    return [word for word in letters.split() if len(word) > 1 and not re.search(r"[\d_]", word)]


def languages(bench: Bench) -> Iterator[str]:
    root, searcher, chance = bench.folder("handbook"), Searcher(bench.crawled("handbook")), random.Random(0)
    found = {}
    for folder in sorted(path for path in root.iterdir() if path.is_dir()):
        tries = []
        for page in chance.sample(sorted(folder.glob("*.html")), _PAGES):
            # Many pages are translated only in part, so words that the English page lacks come first.
            words, english = _words(page), set(_words(root / "en-US" / page.name))
            if words:
                word = chance.choice([word for word in words if word not in english] or words)
                asked = Request(word, "all", restrict=(f"/{folder.name}/{page.name}$",))
                tries.append((word, searcher.search(asked).total == 1))
        found[folder.name] = tries
        if missed := [word for word, is_found in tries if not is_found]:
            yield f"{folder.name}: missed {', '.join(missed)}"
    tried = [is_found for tries in found.values() for _, is_found in tries]
    yield f"{sum(tried):,} of {len(tried):,} words find their page, in {len(found)} languages"
