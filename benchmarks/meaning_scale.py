"""The time and memory of mode `best` among a million made pages.

Embedding them would take a day, so the index is written directly. Each passage has the vector of a random SciFact
abstract, with noise: what a search costs depends only on the number of vectors.
"""

import json
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote
from urllib.request import urlopen

import numpy as np

from benchmarks import querying
from benchmarks.bench import Bench, megabytes, own_megabytes, serving
from benchmarks.made_site import MadeSite
from indexer.config.home import Home
from indexer.embedding.install import BATCH_SECONDS, install_model
from indexer.embedding.models import Model, ModelName
from indexer.index.vector_files import VectorFiles
from indexer.index.writer import IndexWriter, write_segments
from indexer.model.document import Document, Record
from indexer.model.filters import labels_of
from indexer.model.vectors import PageVectors
from indexer.schema import Layout
from indexer.search.request import Request
from indexer.search.searcher import Searcher

_PAGES, _WORDS, _PASSAGES = 1_000_000, 200, 2
_PROCESSES, _REQUESTS = 8, 8000
_MODEL = ModelName("english")


def _documents(site: MadeSite, count: int) -> Iterator[Document]:
    chance = np.random.default_rng(0)
    for page in range(count):
        record = Record((f"https://example.org/{site.path(page)}",), site.title(page), language="en")
        fields = {"title": record.title, "body": site.text(chance, _WORDS)}
        yield Document(page + 1, record, fields, labels_of(record, private=False))


def _vectors(real: np.ndarray) -> Iterator[PageVectors]:
    chance = np.random.default_rng(0)
    spans = (np.arange(2 * _PASSAGES, dtype="<u4") * 300).tobytes()
    for page in range(_PAGES):
        rows = real[chance.integers(len(real), size=_PASSAGES)]
        noise = chance.integers(-24, 25, rows.shape, np.int8)
        yield PageVectors(page + 1, spans, (rows - rows // 8 + noise).tobytes())


def _build(home: Home, site: MadeSite, abstracts: list[str]) -> None:
    model = Model.load(install_model(home, _MODEL, print), BATCH_SECONDS)
    with IndexWriter(home.index_path, Layout()) as writer:
        writer.add(write_segments(home.index_path, Layout(), _documents(site, _PAGES)))
        VectorFiles.open(home.index_path).replace(
            _MODEL.id, _vectors(model.embed(abstracts[:500]).clip(-100, 100))
        )
        writer.commit()


def best_scale(bench: Bench) -> Iterator[str]:
    lines = bench.file("data/scifact/docs.jsonl").read_text().splitlines()
    abstracts = [json.loads(line)["text"] for line in lines]
    site, home = MadeSite(_PAGES, " ".join(abstracts)), bench.home("best-scale")
    if "best-scale" not in bench.crawled_already:
        _build(Home(bench.scratch(home.path.name)), site, abstracts)
    pages, searcher = list(_documents(site, 3000)), Searcher(home, cached_hits=0)
    for mode in ("all", "best"):
        middle, slow = querying.timed(lambda text, mode=mode: searcher.search(Request(text, mode)), pages)
        yield f"mode {mode}: median {middle:.1f} ms, p95 {slow:.1f} ms"
    yield f"the index: {megabytes(home.index_path):.0f} MB"
    yield from _memory(home, querying.queries(pages, seed=0, count=_REQUESTS))


def _memory(home: Home, texts: list[str]) -> Iterator[str]:
    """Each request has a connection of its own, so that all processes get their share."""
    command = sys.executable, "-m", "webui", "--port", "0", "--no-worker", "--processes", _PROCESSES
    with serving(home, *command) as (address, server), ThreadPoolExecutor(2 * _PROCESSES) as clients:
        list(clients.map(lambda text: urlopen(f"{address}search?q={quote(text)}").read(), texts))
        each = ", ".join(f"{own_megabytes(process):.0f}" for process in server.children())
        yield f"{_PROCESSES} processes after {len(texts):,} searches: {own_megabytes(server):.0f} MB ({each})"
