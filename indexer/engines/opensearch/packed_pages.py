"""Packs what reranking and snippets need of a page, so that a search analyses no text.

The server keeps the packed page beside its tokens, and never looks into it. A search turns the few that it fetches
into a segment that has only the query's terms.
"""

from base64 import b64decode
from collections.abc import Collection, Iterator, Sequence
from itertools import compress as chosen
from itertools import count
from typing import NamedTuple

import numpy as np
from msgspec import Struct, msgpack

from indexer.compression import compress, decompress
from indexer.engines.opensearch.client import Json
from indexer.engines.opensearch.mapping import PACKED
from indexer.index.arrayfile import ArrayFile, ArrayWriter
from indexer.index.arrays import Array
from indexer.index.build import invert_batch
from indexer.index.lexicon import Lexicon
from indexer.index.postings import Part, invert
from indexer.index.segment import Columns, Segment, write_documents, write_terms
from indexer.index.snapshot import Snapshot
from indexer.index.stored_fields import StoredFields
from indexer.model.document import Document, Record
from indexer.schema import LABELS, Layout


class AnalysedPage(NamedTuple):
    """A page as the embedded index would have it. Its occurrences are in reading order."""

    document: Document
    terms: Array
    """Each occurrence's term, by its number in the lexicon."""
    distinct: list[int]
    """Those terms, ascending and each once."""
    numbers: Array
    """Each occurrence's place in `distinct`."""
    places: Array
    """Each occurrence's `field << 32 | position`."""
    columns: Columns
    """Its row of each."""
    stored: bytes


class PackedPage(Struct, array_like=True, gc=False):
    stored: bytes
    language: str
    labels: frozenset[str]
    columns: list[tuple[str, bytes]]
    """The type and the bytes of its row of each."""
    terms: bytes
    """Its distinct terms, one a line. This and the next two are compressed."""
    numbers: bytes
    """Each occurrence's line in `terms`, in the narrowest type that holds their count."""
    steps: bytes
    """From each occurrence's place to the next one's, in 64 bits."""

    def record(self) -> Record:
        return StoredFields(memoryview(self.stored)).record()


_DECODER = msgpack.Decoder(PackedPage)


def analysed(documents: list[Document], layout: Layout, lexicon: Lexicon) -> Iterator[AnalysedPage]:
    (postings, distinct, _), columns, stored = invert_batch(layout, documents, lexicon)
    sizes = np.diff(postings.firsts).astype(np.int64)
    terms = distinct.repeat(np.diff(postings.starts).astype(np.int64)).repeat(sizes)
    places = (postings.slots.astype(np.int64) << 32).repeat(sizes) | postings.positions
    order = places.argsort()
    terms, places = terms[order], places[order]
    firsts = np.arange(len(documents)) * layout.slots << 32
    starts, stops = places.searchsorted([firsts, firsts + (layout.numbers[LABELS] << 32)]).tolist()
    rows = Columns(*(column.reshape(len(documents), -1) for column in columns))
    for n, document in enumerate(documents):
        own = slice(starts[n], stops[n])
        row = Columns(*(column[n] for column in rows))
        held, numbers = np.unique(terms[own], return_inverse=True)
        yield AnalysedPage(
            document, terms[own], held.tolist(), numbers, places[own] - firsts[n], row, stored[n]
        )


def pack(page: AnalysedPage, texts: Sequence[str]) -> bytes:
    """`texts` are the lexicon's."""
    packed = PackedPage(
        page.stored,
        page.document.record.language,
        page.document.labels,
        [(row.dtype.str, row.tobytes()) for row in page.columns],
        compress("\n".join(map(texts.__getitem__, page.distinct)).encode()),
        compress(page.numbers.astype(np.min_scalar_type(len(page.distinct))).tobytes()),
        compress(np.diff(page.places, prepend=0).tobytes()),
    )
    return msgpack.encode(packed)


def page_of(hit: Json) -> PackedPage:
    """The hit must have been asked for with the field PACKED."""
    return _DECODER.decode(b64decode(hit["fields"][PACKED][0] + "=="))  # some servers leave the padding out


class FetchedPages(Snapshot):
    """Some pages as one segment, numbered in their order. It has only those of their terms that are `wanted`."""

    def __init__(self, layout: Layout, pages: Sequence[PackedPage], wanted: Collection[str]) -> None:
        self.labels = [page.labels for page in pages]
        self.terms: set[str] = set()
        """The wanted terms that these pages have."""
        super().__init__((-1, 0), (), [self._segment(layout, pages, wanted)] if pages else [])

    def labelled(self, labels: Sequence[str]) -> Array:
        return np.array([not own.isdisjoint(labels) for own in self.labels], bool)

    def _segment(self, layout: Layout, pages: Sequence[PackedPage], wanted: Collection[str]) -> Segment:
        lexicon = Lexicon()
        found = [
            self._occurrences(page, (n * layout.slots) << 32, wanted, lexicon) for n, page in enumerate(pages)
        ]
        # A segment needs a term, which a label can be without matching anything.
        last_slot = len(pages) * layout.slots - 1
        found.append((np.array([lexicon.label("")]), np.array([last_slot << 32])))
        terms, places = map(np.concatenate, zip(*found, strict=True))
        distinct, postings = invert(terms, places >> 32, places & 0xFFFFFFFF)
        ordered, keys = lexicon.finish()
        columns = (
            np.frombuffer(b"".join(row for _, row in rows), rows[0][0])
            for rows in zip(*(page.columns for page in pages), strict=True)
        )
        with ArrayWriter(None) as writer:
            write_documents(writer, Columns(*columns), (page.stored for page in pages))
            part = Part(postings, keys.numbers[distinct], np.arange(len(pages)))
            write_terms(writer, layout, ordered, [part], [keys])
            return Segment(ArrayFile(b"".join(writer.pieces())))

    def _occurrences(
        self, page: PackedPage, first_place: int, wanted: Collection[str], lexicon: Lexicon
    ) -> tuple[Array, Array]:
        """The terms and places of the page's wanted occurrences."""
        texts = decompress(page.terms).decode().split("\n")
        lines = list(chosen(count(), map(wanted.__contains__, texts)))
        own = [texts[line] for line in lines]
        self.terms.update(own)
        terms = np.full(len(texts), -1)
        terms[lines] = list(map(lexicon.term, own))
        lexicon.note_language(page.language, terms[lines])
        terms = terms.take(np.frombuffer(decompress(page.numbers), np.min_scalar_type(len(texts))))
        rows = (terms >= 0).nonzero()[0]
        return terms[rows], np.frombuffer(decompress(page.steps), np.int64).cumsum()[rows] + first_place
