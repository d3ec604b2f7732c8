"""The top ten with snippets and a total, uncached and in process, beside tantivy and SQLite FTS5."""

import random
import re
import sqlite3
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from unittest.mock import patch

import tantivy

from benchmarks.bench import Bench, ready_text
from indexer.config.home import Home
from indexer.engines.embedded import index
from indexer.index import stored_fields
from indexer.model.document import Document
from indexer.search.request import Request
from indexer.search.searcher import Searcher

Engine = Callable[[str], object]
_QUERIES = 600


def queries(pages: list[Document], seed: int, count: int = _QUERIES) -> list[str]:
    """One to three consecutive words of random pages."""
    chance, found = random.Random(seed), []
    words_of = cache(lambda n: list(map(sys.intern, re.findall(r"[^\W_]+", pages[n].fields["body"].lower()))))
    while len(found) < count:
        words = words_of(chance.randrange(len(pages)))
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


def scavo_engine(home: Home, keeps_terms: bool = True) -> Engine:
    """No result is cached. Unless it `keeps_terms`, nor is what it has added up for a word, or unpacked text."""
    searcher = Searcher(home, cached_hits=0)
    with nullcontext() if keeps_terms else patch.object(index, "TERM_ROOM", 0):
        searcher.search(Request("start", "all"))

    def search(text: str) -> object:
        if not keeps_terms:
            stored_fields.unpacked.cache_clear()
        return searcher.search(Request(text, "all"))

    return search


def query(bench: Bench) -> Iterator[str]:
    for site in bench.sites("pg", "jdk"):
        pages = list(ready_text(bench.crawled(site)))
        peers = {"tantivy": tantivy_engine(tantivy_index(bench, pages)), "FTS5": _fts5(bench, pages)}
        yield from compared(bench, site, pages, peers)


def compared(bench: Bench, site: str, pages: list[Document], peers: dict[str, Engine]) -> Iterator[str]:
    home = bench.crawled(site)
    engines = {"Scavo": scavo_engine(home), "Scavo keeping no terms": scavo_engine(home, False), **peers}
    rounds = [
        {name: timed(engine, pages, n + 1) for name, engine in engines.items()} for n in range(bench.runs)
    ]
    times = {name: [statistics.median(each[name][n] for each in rounds) for n in (0, 1)] for name in engines}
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
        pages, home = list(ready_text(bench.crawled(site))), Home(bench.scratch("home"))
        home.index_path.symlink_to(bench.crawled(site).index_path)
        words = sorted({word for text in queries(pages, seed=1) for word in text.split()})
        random.Random(0).shuffle(words)
        home.synonyms_file.write_text("\n".join(", ".join(words[n : n + 3]) for n in range(0, len(words), 3)))
        exact = (0.0, 0.0)
        for chosen in ("exact", *algorithms):
            home.settings_file.write_text(
                "[fuzzy]\n" + "".join(f"{name} = {0.5 * (name == chosen)}\n" for name in algorithms)
            )
            middle, slow = timed(scavo_engine(home, keeps_terms=False), pages)
            exact = (middle, slow) if chosen == "exact" else exact
            ratios = f"{middle / exact[0]:.1f}× and {slow / exact[1]:.1f}× exact"
            yield f"{site}: {chosen} median {middle:.2f} ms, p95 {slow:.2f} ms ({ratios})"


def tantivy_index(bench: Bench, pages: Iterable[Document]) -> Path:
    builder, folder = tantivy.SchemaBuilder(), bench.scratch("tantivy")
    for field in ("title", "body"):
        builder.add_text_field(field, stored=True)
    writer = tantivy.Index(builder.build(), str(folder)).writer(500_000_000, 1)
    for page in pages:
        writer.add_document(tantivy.Document(title=page.record.title, body=page.fields["body"]))
    writer.commit()
    writer.wait_merging_threads()
    return folder


def tantivy_engine(folder: Path) -> Engine:
    index = tantivy.Index.open(str(folder))
    searcher, schema = index.searcher(), index.schema

    def search(text: str) -> object:
        parsed = index.parse_query(" ".join(f"+{word}" for word in text.split()), ["title", "body"])
        snippets, found = (
            tantivy.SnippetGenerator.create(searcher, parsed, schema, "body"),
            searcher.search(parsed, 10),
        )
        pages = [searcher.doc(address) for _, address in found.hits]
        hits = [
            {"title": page["title"][0], "snippet": snippets.snippet_from_doc(page).to_html()}
            for page in pages
        ]
        return {"total": found.count, "hits": hits}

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
