"""A document's stored bytes: its record, and its body in blocks, so that a snippet unpacks only what it shows.

Layout, all numbers being 32-bit: six sizes; the guides; where each block ends; where each anchor leads;
where each anchor's name ends; the record; the anchors' names; the compressed blocks; the compressed headings.
The guides are the marks, the number of characters, and the preamble's two sizes.
"""

import struct
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from urllib.parse import quote

import numpy as np
from msgspec import msgpack

from indexer.analysis.words import written_words
from indexer.compression import compress, decompress
from indexer.index.arrays import Array
from indexer.index.preamble import preamble
from indexer.model.document import Document, Record

MARK_STEP = 16
"""Mark n is the byte offset in the body of word n * MARK_STEP."""
_BLOCK = 2048
_SIZES = struct.Struct("=6I")
_RECORD = msgpack.Decoder(Record)
CACHED_BLOCKS = 4096
"""About 14 MB. The same pages lead many searches, and unpacking is a third of a snippet's cost."""
unpacked = lru_cache(CACHED_BLOCKS)(decompress)
"""Its key is the compressed block itself, so no entry can be stale, or be reached without its page."""


def pack(document: Document, body: bytes, marks: Array) -> bytes:
    record = msgpack.encode(document.record)
    blocks = [compress(body[start : start + _BLOCK]) for start in range(0, len(body), _BLOCK)]
    names = [quote(name, safe="=(),:/").encode() for _, name in document.anchors]
    numbers = [
        *accumulate(map(len, blocks), initial=0),
        *(offset for offset, _ in document.anchors),
        *accumulate(map(len, names), initial=0),
    ]
    headings, text = document.fields.get("headings", ""), document.fields.get("body", "")
    top = preamble(document.record.title, headings, text)
    guides = [len(text), len(top.encode()), len(written_words(top))]
    sizes = _SIZES.pack(
        len(body), len(marks) + len(guides), len(blocks), len(names), len(record), numbers[-1]
    )
    tables = marks.astype(np.uint32).tobytes() + struct.pack(f"={len(guides + numbers)}I", *guides, *numbers)
    return b"".join(
        [sizes, tables, record, *names, *blocks, compress(headings.encode()) if headings else b""]
    )


class StoredFields:
    """`size` is the body's, in bytes. For `preamble_size` and `preamble_words`, see `indexer.index.preamble`."""

    __slots__ = (
        "_anchor_count",
        "_anchors_at",
        "_blocks",
        "_ends_at",
        "_mark_count",
        "_names",
        "_numbers",
        "_record",
        "preamble_size",
        "preamble_words",
        "size",
    )

    def __init__(self, data: memoryview) -> None:
        sizes: tuple[int, ...] = _SIZES.unpack_from(data)
        self.size, guides, blocks, self._anchor_count, record_size, names_size = sizes
        self._mark_count, self._ends_at, self._anchors_at = guides - 3, guides, guides + blocks + 1
        record_at = _SIZES.size + 4 * (self._anchors_at + 2 * self._anchor_count + 1)
        names_at = record_at + record_size
        self._numbers = data[_SIZES.size : record_at].cast("I")
        self.preamble_size, self.preamble_words = self._numbers[guides - 2], self._numbers[guides - 1]
        self._record = data[record_at:names_at]
        self._names = data[names_at : names_at + names_size]
        self._blocks = data[names_at + names_size :]

    def record(self) -> Record:
        return _RECORD.decode(self._record)

    def mark(self, number: int) -> int:
        """The byte offset of a mark; the body's size if there are not so many."""
        return self._numbers[number] if number < self._mark_count else self.size

    def mark_before(self, offset: int) -> int:
        """The number of the last mark at or before a byte offset; -1 if there is none."""
        return bisect_right(self._numbers, offset, 0, self._mark_count) - 1

    def words_before(self, offset: int) -> int:
        """How many words of the body begin before this byte."""
        if (mark := self.mark_before(offset)) < 0:
            return 0
        passed = self.body(self.mark(mark), offset).decode(errors="ignore")
        return mark * MARK_STEP + len(written_words(passed))

    def marks(self) -> Array:
        return np.asarray(self._numbers[: self._mark_count])

    def anchor_offsets(self) -> Array:
        """The bytes of the body that the anchors lead to, ascending."""
        return np.asarray(self._numbers[self._anchors_at : self._anchors_at + self._anchor_count])

    def bytes_a_character(self) -> float:
        return self.size / (self._numbers[self._ends_at - 3] or 1)

    def body(self, start: int, stop: int) -> bytes:
        blocks, ends = [], self._numbers
        end_block = (min(stop, self.size) + _BLOCK - 1) // _BLOCK
        for n in range(self._ends_at + start // _BLOCK, self._ends_at + end_block):
            blocks.append(unpacked(self._blocks[ends[n] : ends[n + 1]].tobytes()))
        return b"".join(blocks)[start % _BLOCK : start % _BLOCK + stop - start]

    def headings(self) -> str:
        """One a line."""
        packed = self._blocks[self._numbers[self._anchors_at - 1] :]
        return decompress(packed).decode() if packed else ""

    def anchor_before(self, offset: int) -> str:
        """The last anchor at or before a byte offset of the body, escaped for a URL."""
        names_at = self._anchors_at + self._anchor_count
        passed = bisect_right(self._numbers, offset, self._anchors_at, names_at) - self._anchors_at
        if not passed:
            return ""
        return str(
            self._names[self._numbers[names_at + passed - 1] : self._numbers[names_at + passed]], "utf-8"
        )
