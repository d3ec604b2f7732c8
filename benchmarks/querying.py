"""The top ten with snippets and a total, uncached and in process, beside tantivy and SQLite FTS5."""

import random
import re
import sqlite3
import statistics
import time
from collections.abc import Callable, Iterator

import tantivy

from benchmarks.bench import Bench, ready_text
from indexer.index.document import Document
from indexer.search.request import Request
from indexer.search.searcher import Searcher

Engine = Callable[[str], object]
_QUERIES = 600


def queries(pages: list[Document], seed: int) -> list[str]:
    """One to three consecutive words of random pages."""
    chance, found = random.Random(seed), []
    while len(found) < _QUERIES:
        words = re.findall(r"[^\W_]+", chance.choice(pages).fields["body"].lower())
        if len(words) > 3:
            start = chance.randrange(len(words) - 3)
            found.append(" ".join(words[start : start + chance.randint(1, 3)]))
    return found


def timed(engine: Engine, pages: list[Document], seed: int = 1) -> tuple[float, float]:
    """Median and 95th percentile in milliseconds, after warming up on other queries."""
    for text in queries(pages, seed=0)[:100]:
        engine(text)
    times = []
    for text in queries(pages, seed):
        started = time.perf_counter()
        engine(text)
        times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times), statistics.quantiles(times, n=20)[-1]


def _scavo(searcher: Searcher) -> Engine:
    return lambda text: searcher.search(Request(text))


def query(bench: Bench) -> Iterator[str]:
    for site in bench.sites("pg", "jdk"):
        home = bench.crawled(site)
        pages = ready_text(home)
        engines = {
            "Scavo": _scavo(Searcher(home, cached_hits=0)),
            "tantivy": _tantivy(bench, pages),
            "FTS5": _fts5(bench, pages),
        }
        rounds = [
            {name: timed(engine, pages, n + 1) for name, engine in engines.items()} for n in range(bench.runs)
        ]
        times = {
            name: [statistics.median(each[name][n] for each in rounds) for n in (0, 1)] for name in engines
        }
        for name, (middle, slow) in times.items():
            ratios = f"{middle / times['Scavo'][0]:.2f}× and {slow / times['Scavo'][1]:.2f}× ours"
            yield f"{site}: {name} median {middle:.2f} ms, p95 {slow:.2f} ms ({ratios})"


def fuzzy(bench: Bench) -> Iterator[str]:
    algorithms = (
        "accents",
        "endings",
        "pieces",
        "synonyms",
        "soundex",
        "metaphone",
        "prefix",
        "substring",
        "spelling",
    )
    for site in bench.sites("jdk"):
        home = bench.crawled(site)
        pages = ready_text(home)
        words = sorted({word for text in queries(pages, seed=1) for word in text.split()})
        random.Random(0).shuffle(words)
        home.synonyms_file.write_text("\n".join(", ".join(words[n : n + 3]) for n in range(0, len(words), 3)))
        exact = (0.0, 0.0)
        for chosen in ("exact", *algorithms):
            home.settings_file.write_text(
                "[fuzzy]\n" + "".join(f"{name} = {0.5 * (name == chosen)}\n" for name in algorithms)
            )
            middle, slow = timed(_scavo(Searcher(home, cached_hits=0)), pages)
            exact = (middle, slow) if chosen == "exact" else exact
            ratios = f"{middle / exact[0]:.1f}× and {slow / exact[1]:.1f}× exact"
            yield f"{site}: {chosen} median {middle:.2f} ms, p95 {slow:.2f} ms ({ratios})"


def _tantivy(bench: Bench, pages: list[Document]) -> Engine:
    builder = tantivy.SchemaBuilder()
    for field in ("title", "body"):
        builder.add_text_field(field, stored=True)
    schema = builder.build()
    index = tantivy.Index(schema, str(bench.scratch("tantivy")))
    writer = index.writer(500_000_000, 1)
    for page in pages:
        writer.add_document(tantivy.Document(title=page.record.title, body=page.fields["body"]))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher = index.searcher()

    def search(text: str) -> object:
        parsed = index.parse_query(" ".join(f"+{word}" for word in text.split()), ["title", "body"])
        snippets = tantivy.SnippetGenerator.create(searcher, parsed, schema, "body")
        return [
            snippets.snippet_from_doc(searcher.doc(address)).to_html()
            for _, address in searcher.search(parsed, 10).hits
        ]

    return search


def _fts5(bench: Bench, pages: list[Document]) -> Engine:
    database = sqlite3.connect(bench.scratch("fts5") / "pages.sqlite")
    with database:
        database.execute("CREATE VIRTUAL TABLE pages USING fts5(title, body)")
        database.executemany(
            "INSERT INTO pages VALUES (?, ?)", [(p.record.title, p.fields["body"]) for p in pages]
        )
        database.execute("INSERT INTO pages(pages) VALUES ('optimize')")
    top = """SELECT title, snippet(pages, 1, '<b>', '</b>', '…', 32) FROM pages
        WHERE pages MATCH ? ORDER BY rank LIMIT 10"""
    return lambda text: database.execute(top, [" ".join(f'"{word}"' for word in text.split())]).fetchall()
