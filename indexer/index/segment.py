"""One immutable file of the index: how it is written, and how it is read."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from indexer.index.arrayfile import ArrayFile, ArrayWriter
from indexer.index.arrays import Array, narrowed, offsets
from indexer.index.postings import Part, Postings, combine
from indexer.index.stored_fields import StoredFields
from indexer.index.vocabulary import Keys, Vocabulary, write_vocabulary
from indexer.model.sort_keys import title_key
from indexer.schema import Layout


class Columns(NamedTuple):
    """One row for each document."""

    ids: Array
    dates: Array
    backlinks: Array
    languages: Array
    lengths: Array
    """Words in each slot: `Layout.slots` to a row."""
    sketches: Array
    titles: Array
    """`sketches` and `titles` are explained in `indexer.index.near_duplicates`."""
    translation_groups: Array
    locales: Array
    """The two parts of `indexer.model.document.Translation`."""
    event_ends: Array
    """`Record.event_end`."""

    def rows(self, chosen: Array) -> "Columns":
        return Columns(*(column[chosen] for column in self))


def write_documents(writer: ArrayWriter, columns: Columns, stored: Iterable[bytes | memoryview]) -> None:
    """Appends the columns and stored fields of some documents."""
    stored = list(stored)
    for name, column in columns._asdict().items():
        writer.append(name, column.ravel())
    records = [StoredFields(memoryview(each)).record() for each in stored]
    for name, lines in (
        ("urls", [" ".join(record.urls) for record in records]),
        ("title_keys", [title_key(record.title) for record in records]),
    ):
        writer.append(name, np.frombuffer("\0".join([*lines, ""]).encode(), np.uint8))
    writer.append("stored", np.frombuffer(b"".join(stored), np.uint8))
    writer.append("stored_sizes", np.fromiter(map(len, stored), np.uint32, len(stored)))


def write_terms(
    writer: ArrayWriter, layout: Layout, terms: Iterable[bytes], parts: Sequence[Part], keys: Sequence[Keys]
) -> None:
    """Writes the postings of the sorted `terms`, and the vocabulary of those that some document still has."""
    writer.append("named_fields", np.frombuffer(" ".join(layout.named).encode(), np.uint8))
    writer.append("field_rules", np.frombuffer(layout.rules.encode(), np.uint8))
    per_term = [np.zeros(0, np.int64)]
    written = 0
    # Wide enough for any slot, so that one can be looked for without converting all the others.
    slot_count = (max(int(part.documents.max()) for part in parts) + 1) * layout.slots
    writer.append("slots", np.zeros(0, np.min_scalar_type(slot_count)))
    writer.append("positions", np.zeros(0, np.uint8))
    writer.append("firsts", np.zeros(1, np.uint8))
    for slab in combine(parts, layout.slots):
        per_term.append(slab.postings_per_term)
        writer.append("slots", narrowed(slab.slots))
        writer.append("firsts", narrowed(slab.positions_per_posting.cumsum() + written))
        writer.append("positions", narrowed(slab.positions))
        written += len(slab.positions)
    counts = np.concatenate(per_term)
    used = counts > 0
    writer.append("starts", narrowed(offsets(counts[used])))
    renumbered = np.where(used, used.cumsum() - 1, -1).astype(np.int32)
    keys = [each._replace(numbers=renumbered[each.numbers]) for each in keys]
    write_vocabulary(writer, compress(terms, used.data), keys)


class Segment:
    def __init__(self, file: ArrayFile) -> None:
        self.file, self.size = file, len(file.bytes)
        named = tuple(file["named_fields"].tobytes().decode().split())
        rules = file["field_rules"].tobytes().decode() if "field_rules" in file else ""
        self.layout = Layout(named, Layout(named).slots - len(file["lengths"]) // len(file["ids"]), rules)
        self.vocabulary = Vocabulary(file)
        self.postings = Postings(*(file[name] for name in Postings._fields))
        self.start_of = self.postings.starts.data
        """`postings.starts`, for reading one number at a time."""
        self.count = len(file["ids"])
        # Whoosh's classes also read the segments of the first release, which lack the last columns.
        columns = Columns(
            *(file[name] if name in file else np.zeros(self.count, np.int64) for name in Columns._fields)
        )
        self.columns = columns._replace(
            lengths=columns.lengths.reshape(self.count, self.layout.slots),
            sketches=columns.sketches.reshape(self.count, -1),
            titles=columns.titles.reshape(self.count, -1),
        )
        self._stored, self._stored_starts = file["stored"].data, offsets(file["stored_sizes"]).data

    def stored_bytes(self, document: int) -> memoryview:
        return self._stored[self._stored_starts[document] : self._stored_starts[document + 1]]

    def stored(self, document: int) -> StoredFields:
        return StoredFields(self.stored_bytes(document))

    @cached_property
    def languages(self) -> tuple[tuple[str, ...], Array]:
        """The languages here, and each document's number among them."""
        codes, numbers = np.unique(self.columns.languages.view(np.uint32), return_inverse=True)
        return tuple(code.decode() for code in codes.view("S4").tolist()), numbers

    @cached_property
    def wide_postings(self) -> tuple[Array, Array, Array]:
        """Slots, firsts and positions in 32 bits, as the kernels take them. Only a small segment's are copied."""
        slots, firsts, positions = (each.astype(np.uint32, copy=False) for each in self.postings[1:])
        return slots, firsts, positions

    @cached_property
    def body_lengths(self) -> Array:
        return self.columns.lengths[:, self.layout.numbers["body"]].copy()

    def _lines(self, name: str) -> list[str]:
        return self.file[name].tobytes().decode().split("\0")[:-1]

    def urls(self) -> list[str]:
        """Each document's addresses, with spaces between them."""
        return self._lines("urls")

    @cached_property
    def title_ranks(self) -> Array:
        """Each document's rank in the order of titles, then ids."""
        by_id = self.columns.ids.argsort().tolist()
        return np.argsort(sorted(by_id, key=self._lines("title_keys").__getitem__))
