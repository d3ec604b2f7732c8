"""Lets Whoosh's own readers and searchers use our segments.

They see whole words only, with no variants and no pieces of names. The table of contents pickles
`SegmentEntry`, `TextField` and `LabelField`, so those names must stay.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from whoosh.codec import base
from whoosh.fields import KEYWORD, STORED, TEXT, Schema
from whoosh.matching import ListMatcher
from whoosh.reading import TermInfo, TermNotFound
from whoosh.system import pack_uint

from indexer.analysis.tokenizer import WordTokenizer
from indexer.errors import ScavoError
from indexer.index.arrayfile import ArrayFile
from indexer.index.arrays import Array
from indexer.index.segment import Segment
from indexer.index.vocabulary import LABEL, PIECE, key
from indexer.schema import LABELS, Layout

Term = tuple[str, bytes]


class _Unsortable:
    def sortable_terms(self, _reader: Any, fieldname: str) -> NoReturn:
        """Refuses `sortedby` and `groupedby`, which would use one arbitrary word of each document."""
        raise ScavoError(
            f"Whoosh cannot sort or group by `{fieldname}`. Use a StoredFieldFacet of title or url."
        )


class TextField(_Unsortable, TEXT):
    pass


class LabelField(_Unsortable, KEYWORD):
    pass


def whoosh_schema(layout: Layout) -> Schema:
    texts = {
        field.name: TextField(WordTokenizer(), field_boost=field.weight, stored=field.name == "title")
        for field in layout.fields
    }
    return Schema(url=STORED(), **{LABELS: LabelField()}, **texts)


class SegmentEntry(base.Segment):
    """A segment's entry in the table of contents."""

    has_stock_fields = True
    """Whether the table's schema has Whoosh's own field types, as in the first release, which sort wrongly."""

    def __init__(self, indexname: str) -> None:
        super().__init__(indexname)
        self.count = 0
        self.deleted = b""
        """One bit for each document."""
        self.written = 0
        """The file's modification time in nanoseconds. Any other time means that it was touched since."""

    def path(self, folder: Path) -> Path:
        return folder / str(self.make_filename(".arrays"))

    def live(self) -> Array:
        deleted = self.deleted.ljust(-(-self.count // 8), b"\0")
        return ~np.unpackbits(np.frombuffer(deleted, np.uint8), count=self.count).view(bool)

    def set_live(self, live: Array) -> None:
        self.deleted = np.packbits(~live).tobytes().rstrip(b"\0")

    def codec(self) -> "ArrayCodec":
        return ArrayCodec()

    def doc_count_all(self) -> int:
        return self.count

    def deleted_count(self) -> int:
        return int.from_bytes(self.deleted).bit_count()

    def deleted_docs(self) -> list[int]:
        deleted: list[int] = (~self.live()).nonzero()[0].tolist()
        return deleted

    def is_deleted(self, docnum: int) -> bool:
        return docnum // 8 < len(self.deleted) and bool(self.deleted[docnum // 8] & 0x80 >> docnum % 8)

    def delete_document(self, docnum: int, delete: bool = True) -> None:
        live = self.live()
        live[docnum] = not delete
        self.set_live(live)


class ArrayCodec(base.Codec):
    """Only reads. Segments are written whole, by `indexer.index.writer`."""

    def terms_reader(self, storage: Any, segment: SegmentEntry) -> "_Terms":
        return _Terms(Segment(ArrayFile(segment.path(Path(storage.folder)))), segment)

    def per_document_reader(self, storage: Any, segment: SegmentEntry) -> "_Documents":
        return _Documents(Segment(ArrayFile(segment.path(Path(storage.folder)))), segment)


class _Terms(base.TermsReader):
    def __init__(self, segment: Segment, entry: SegmentEntry) -> None:
        self._segment, self._entry = segment, entry
        self._layout = segment.layout
        self._weights = {field.name: field.weight for field in segment.layout.fields}

    def _postings(self, field: str, number: int) -> Array:
        """The numbers of a term's postings in one field."""
        start, stop = self._segment.start_of[number : number + 2]
        fields = self._segment.postings.slots[start:stop] % self._layout.slots
        return np.flatnonzero(fields == self._layout.numbers.get(field)) + int(start)

    def _find(self, field: str, text: bytes) -> Array:
        vocabulary = self._segment.vocabulary
        (numbers,) = vocabulary.with_keys([key("label" if field == LABELS else "word", text.decode())])
        whole = [number for number in numbers if not vocabulary[number].endswith(PIECE.encode())]
        return self._postings(field, whole[0]) if whole else np.zeros(0, np.int64)

    def __contains__(self, term: Term) -> bool:
        return len(self._find(*term)) > 0

    def indexed_field_names(self) -> list[str]:
        return sorted(self._layout.numbers)

    def terms(self) -> Iterator[Term]:
        return self.terms_from("", b"")

    def terms_from(self, fieldname: str, prefix: bytes) -> Iterator[Term]:
        if self._entry.has_stock_fields and fieldname and not prefix:  # the one sign of a sort that we get
            raise ScavoError("Run `scavo compact` before Whoosh sorts by a field or lists all of its terms.")
        vocabulary = self._segment.vocabulary
        for field in (name for name in self.indexed_field_names() if name >= fieldname):
            start = (LABEL if field == LABELS else "") + (prefix.decode() if field == fieldname else "")
            first = 0 if field == LABELS else vocabulary.range_of(LABEL).stop  # marks are no words
            for number in range(max(first, vocabulary.range_of(start).start), len(vocabulary)):
                term = vocabulary[number]
                if not term.endswith(PIECE.encode()) and len(self._postings(field, number)):
                    yield field, term.removeprefix(LABEL.encode())

    def cursor(self, fieldname: str, fieldobj: Any) -> NoReturn:
        raise ScavoError("Whoosh's fuzzy terms and spelling do not work on Scavo's index.")

    def items(self) -> Iterator[tuple[Term, TermInfo]]:
        return self.items_from("", b"")

    def items_from(self, fieldname: str, prefix: bytes) -> Iterator[tuple[Term, TermInfo]]:
        return ((term, self.term_info(*term)) for term in self.terms_from(fieldname, prefix))

    def _documents_and_weights(self, field: str, chosen: Array) -> tuple[Array, Array]:
        postings = self._segment.postings
        counts = postings.firsts[chosen + 1] - postings.firsts[chosen]
        return postings.slots[chosen] // self._layout.slots, counts * self._weights.get(field, 1.0)

    def term_info(self, fieldname: str, text: bytes) -> TermInfo:
        chosen = self._find(fieldname, text)
        if not len(chosen):
            raise KeyError((fieldname, text))  # with TermNotFound here, Whoosh silently finds nothing
        documents, weights = self._documents_and_weights(fieldname, chosen)
        lengths = self._segment.columns.lengths[documents, self._layout.numbers[fieldname]]
        extremes = (lengths.min(), lengths.max(), weights.max(), documents[0], documents[-1])
        return TermInfo(float(weights.sum()), len(chosen), *(value.item() for value in extremes))

    def matcher(self, fieldname: str, text: bytes, format_: Any, scorer: Any = None) -> ListMatcher:
        chosen, postings = self._find(fieldname, text), self._segment.postings
        if not len(chosen):
            raise TermNotFound(f"No term {fieldname}:{text!r}")
        documents, weights = self._documents_and_weights(fieldname, chosen)
        positions = [postings.positions[postings.firsts[n] : postings.firsts[n + 1]].tolist() for n in chosen]
        has_positions = format_.supports("positions")
        values = [format_.encode(each) if has_positions else pack_uint(len(each)) for each in positions]
        info = self.term_info(fieldname, text)
        return ListMatcher(
            documents.tolist(),
            weights.tolist(),
            values,
            format_,
            scorer,
            term=(fieldname, text),
            terminfo=info,
        )


class _Documents(base.PerDocumentReader):
    def __init__(self, segment: Segment, entry: SegmentEntry) -> None:
        self._segment, self._entry = segment, entry

    def doc_count(self) -> int:
        return int(self._entry.doc_count())

    def doc_count_all(self) -> int:
        return self._entry.count

    def has_deletions(self) -> bool:
        return bool(self._entry.deleted)

    def is_deleted(self, docnum: int) -> bool:
        return self._entry.is_deleted(docnum)

    def deleted_docs(self) -> list[int]:
        return self._entry.deleted_docs()

    def _lengths(self, fieldname: str) -> Array:
        return self._segment.columns.lengths[:, self._segment.layout.numbers.get(fieldname, -1)]

    def doc_field_length(self, docnum: int, fieldname: str, default: int = 0) -> int:
        return int(self._lengths(fieldname)[docnum]) or default

    def field_length(self, fieldname: str) -> int:
        return int(self._lengths(fieldname).sum())

    def min_field_length(self, fieldname: str) -> int:
        return int(self._lengths(fieldname).min())

    def max_field_length(self, fieldname: str) -> int:
        return int(self._lengths(fieldname).max())

    def stored_fields(self, docnum: int) -> dict[str, str]:
        record = self._segment.stored(docnum).record()
        return {"url": record.urls[0], "title": record.title}
