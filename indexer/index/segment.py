"""One immutable file of the index: how it is written, and how it is read."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from indexer.analysis.variants import unaccented
from indexer.index.arrayfile import ArrayFile, ArrayWriter
from indexer.index.arrays import Array, narrowed, offsets
from indexer.index.postings import Part, Postings, combine
from indexer.index.stored import Stored
from indexer.index.vocabulary import Vocabulary, write_vocabulary
from indexer.schema import Layout


class Columns(NamedTuple):
    """One row a document."""

    ids: Array
    dates: Array
    backlinks: Array
    languages: Array
    lengths: Array
    """Words in each slot: `Layout.slots` to a row."""
    sketches: Array
    titles: Array
    """These two: see `indexer.index.sketches`."""

    def rows(self, chosen: Array) -> "Columns":
        return Columns(*(column[chosen] for column in self))


def write_documents(writer: ArrayWriter, columns: Columns, stored: Iterable[bytes | memoryview]) -> None:
    """Appends some documents."""
    stored = list(stored)
    for name, column in columns._asdict().items():
        writer.append(name, column.ravel())
    writer.append("stored", np.frombuffer(b"".join(stored), np.uint8))
    writer.append("stored_sizes", np.fromiter(map(len, stored), np.uint32, len(stored)))


def write_terms(
    writer: ArrayWriter,
    layout: Layout,
    terms: Sequence[bytes],
    parts: Sequence[Part],
    keys: Array,
    keyed_terms: Array,
) -> None:
    """Writes the postings of the sorted `terms`, and the vocabulary of those that some document still has."""
    writer.append("named_fields", np.frombuffer(" ".join(layout.named).encode(), np.uint8))
    per_term, written = [np.zeros(0, np.int64)], 0
    for name in ("slots", "positions"):
        writer.append(name, np.zeros(0, np.uint8))
    writer.append("firsts", np.zeros(1, np.uint8))
    for slab in combine(parts, len(terms), layout.slots):
        per_term.append(slab.postings_per_term)
        writer.append("slots", narrowed(slab.slots))
        writer.append("firsts", narrowed(slab.positions_per_posting.cumsum() + written))
        writer.append("positions", narrowed(slab.positions))
        written += len(slab.positions)
    counts = np.concatenate(per_term)
    used = counts > 0
    writer.append("starts", narrowed(offsets(counts[used])))
    keeps = used[keyed_terms]
    renumbered = (used.cumsum() - 1)[keyed_terms[keeps]]
    write_vocabulary(writer, list(compress(terms, used.tolist())), keys[keeps], renumbered)


class Segment:
    def __init__(self, path: Path) -> None:
        file = ArrayFile(path)
        self.size = len(file.bytes)
        self.layout = Layout(tuple(file["named_fields"].tobytes().decode().split()))
        self.vocabulary = Vocabulary(file)
        self.postings = Postings(*(file[name] for name in Postings._fields))
        self.start_of = self.postings.starts.data
        """`postings.starts`, for reading one number at a time."""
        columns = Columns(*(file[name] for name in Columns._fields))
        self.count = len(columns.ids)
        self.columns = columns._replace(
            lengths=columns.lengths.reshape(self.count, self.layout.slots),
            sketches=columns.sketches.reshape(self.count, -1),
            titles=columns.titles.reshape(self.count, -1),
        )
        self._stored, self._stored_starts = file["stored"].data, offsets(file["stored_sizes"]).data

    def stored_bytes(self, document: int) -> memoryview:
        return self._stored[self._stored_starts[document] : self._stored_starts[document + 1]]

    def stored(self, document: int) -> Stored:
        return Stored(self.stored_bytes(document))

    @cached_property
    def languages(self) -> tuple[tuple[str, ...], Array]:
        """The languages here, and each document's number among them."""
        codes, numbers = np.unique(self.columns.languages, return_inverse=True)
        return tuple(code.decode() for code in codes.tolist()), numbers

    @cached_property
    def urls(self) -> list[tuple[int, str]]:
        """Every address, after its document's number."""
        return [(number, url) for number in range(self.count) for url in self.stored(number).record().urls]

    def title_key(self, document: int) -> str:
        return unaccented(self.stored(document).record().title.casefold())

    @cached_property
    def title_ranks(self) -> Array:
        """Each document's place in the order of titles, then ids."""
        ids = self.columns.ids.tolist()
        return np.argsort(sorted(range(self.count), key=lambda n: (self.title_key(n), ids[n])))
