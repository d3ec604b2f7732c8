"""How many of the words on scanned pages find their page after OCR, and what that costs."""

import csv
import shutil
from collections.abc import Iterator

from benchmarks.bench import SCAVO, Bench, program, run
from indexer.analysis.words import clean, terms
from indexer.config.home import Home
from indexer.search.request import Request
from indexer.search.searcher import Searcher

_URL = "https://example.org/"


def scans(bench: Bench) -> Iterator[str]:
    """Each page has a data folder of its own, so that nothing hints at its language."""
    program("tesseract", "tesseract-ocr")
    table = bench.file("data/scans/expected.tsv")
    for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
        folder, home = bench.scratch("scan"), Home(bench.scratch("home-scan"))
        shutil.copy(table.with_name(row["file"]), folder / "page.pdf")
        home.settings_file.write_text('meaning.model = "off"')
        run([*SCAVO, "folder", folder, "--url", _URL], home.path)
        cost = run([*SCAVO, "enrich"], home.path)
        searcher, words = Searcher(home), set(terms(clean(row["text"])))
        found = [word for word in words if _finds(searcher, word)]
        yield (
            f"{row['file']}: {len(found) / len(words):.1%} of {len(words):,} different words; "
            f"`enrich` took {cost.cpu_seconds:.1f} CPU s and {cost.megabytes:.0f} MB"
        )


def _finds(searcher: Searcher, word: str) -> bool:
    """In quotes, so that neither another form of the word nor a correction counts."""
    return bool(searcher.search(Request(f'"{word}"', mode="all", per_page=1)).hits)
