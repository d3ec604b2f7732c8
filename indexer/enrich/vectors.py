"""Embeds documents' passages. A passage that its page had before keeps its vector."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from itertools import islice
from struct import pack
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_digest

from indexer.batching import batches
from indexer.embedding.models import Model
from indexer.embedding.passages import Passage, passages
from indexer.indexing.documents import documents
from indexer.store import enrichments, outbox, vectors
from indexer.store.database import Connection, Store
from indexer.store.enrichments import Task
from indexer.store.outbox import Change
from indexer.store.vectors import StoredVectors
from indexer.urls.identity import page_id

_HASH_BYTES = 8
_ESTIMATED = bytes(_HASH_BYTES)
"""Stands in place of the hash of a passage that has yet to be embedded."""
_TEXTS_AT_ONCE = 8


class Embedded(NamedTuple):
    """What one batch of documents gave."""

    changed: list[StoredVectors]
    unfinished: dict[int, int]
    """The documents that have more passages, with their priorities. Those with many links to them go first."""
    passage_count: int
    """Of those that were given to the model."""

    def save(self, connection: Connection) -> None:
        vectors.save(connection, self.changed)
        outbox.note(connection, Change.VECTORS, [row.digest for row in self.changed])
        enrichments.add(connection, Task.FULL, self.unfinished)


class _Page(NamedTuple):
    digest: int
    page_id: int
    backlinks: int
    passages: dict[bytes, Passage]
    """By the hash of their text, the opening first."""


def embed(store: Store, model: Model, threads: Executor, task: Task, digests: Sequence[int]) -> Embedded:
    """The quick stage embeds each page's opening, and estimates the rest."""
    pages = [
        _Page(document.id, page_id(document.record.urls[0]), document.backlinks, _by_hash(passages(document)))
        for document in documents(store, digests)
    ]
    with store.reading() as connection:
        earlier = vectors.of_pages(connection, digests, [page.page_id for page in pages])
    known = dict(pair for row in earlier for pair in _vectors_by_hash(row))
    count = 1 if task is Task.QUICK else None
    due = (pair for page in pages for pair in islice(page.passages.items(), count))
    texts = {key: passage.text for key, passage in due if key not in known}
    rows = threads.map(model.embed, batches(texts.values(), _TEXTS_AT_ONCE))
    known.update(zip(texts, (vector.tobytes() for some in rows for vector in some), strict=True))
    stored = threads.map(lambda page: _stored_vectors(page, known, model), pages)
    return Embedded(
        changed=[row for row in stored if row not in earlier],
        unfinished={
            page.digest: -page.backlinks for page in pages if not known.keys() >= page.passages.keys()
        },
        passage_count=len(texts),
    )


def _stored_vectors(page: _Page, known: Mapping[bytes, bytes], model: Model) -> StoredVectors:
    found = {key: known[key] for key in page.passages if key in known}
    if missing := {key: passage.text for key, passage in page.passages.items() if key not in known}:
        opening = np.frombuffer(next(iter(found.values())), np.int8)
        if (estimates := model.estimate(list(missing.values()), opening)) is not None:
            found.update(zip(missing, (vector.tobytes() for vector in estimates), strict=True))
    hashes = b"".join(_ESTIMATED if key in missing else key for key in found)
    spans = b"".join(pack("<II", page.passages[key].start, page.passages[key].stop) for key in found)
    return StoredVectors(page.digest, page.page_id, hashes, spans, b"".join(found.values()))


def _by_hash(cut: list[Passage]) -> dict[bytes, Passage]:
    return {xxh3_64_digest(passage.text.encode()): passage for passage in cut}


def _vectors_by_hash(row: StoredVectors) -> Iterator[tuple[bytes, bytes]]:
    count = len(row.hashes) // _HASH_BYTES
    width = len(row.components) // count
    for n in range(count):
        yield row.hashes[n * _HASH_BYTES : (n + 1) * _HASH_BYTES], row.components[n * width : (n + 1) * width]
