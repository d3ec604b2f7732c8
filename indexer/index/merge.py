"""Merges segments into one, without their deleted documents, and decides when that is worth doing."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import chain, count, islice
from pathlib import Path

import numpy as np

from indexer.index.arrayfile import ArrayWriter
from indexer.index.arrays import Array
from indexer.index.postings import Part
from indexer.index.segment import Segment, write_documents, write_terms
from indexer.index.vocabulary import Keys, Vocabulary

_MAX_BYTES = 1 << 30
"""Bounds the time of the longest merge, and the arrays that a search makes for one segment."""
_MAX_TERMS = 3_000_000
"""A merge holds about 50 bytes for each in memory, and nothing else that grows."""
_GROWTH = 4
_DOCUMENTS_AT_ONCE, _TERMS_AT_ONCE = 500, 5000

Live = tuple[Segment, Array]
"""A segment, and which of its documents are not deleted."""


def choose_merge(segments: Sequence[Live], compact: bool) -> list[int]:
    """The segments to merge next, if any. `compact` leaves as few as can be, with no deleted document.

    Each segment is kept several times larger than all smaller ones together. So there are few of them, and
    a document is rewritten a number of times that grows only with the logarithm of the index's size.
    """
    sizes = [segment.size * live.mean() for segment, live in segments]
    chosen: list[int] = []
    merge_count = terms = 0
    size = 0.0
    for n in sorted(range(len(segments)), key=sizes.__getitem__):
        terms += len(segments[n][0].vocabulary)
        if chosen and (size + sizes[n] > _MAX_BYTES or terms > _MAX_TERMS):
            break
        chosen.append(n)
        if size and (compact or sizes[n] < _GROWTH * size):
            merge_count = len(chosen)
        size += sizes[n]
    if merge_count:
        return chosen[:merge_count]
    # Otherwise, rewrite one segment that has too many deleted documents.
    return [n for n, (_, live) in enumerate(segments) if live.mean() < (1 if compact else 0.7)][:1]


def merge_segments(path: Path, segments: Sequence[Live]) -> int:
    terms, all_numbers = _merged_terms([segment.vocabulary for segment, _ in segments])
    parts, keys, written = [], [], 0
    with ArrayWriter(path.parent) as writer:
        for (segment, live), numbers in zip(segments, all_numbers, strict=True):
            parts.append(Part(segment.postings, numbers, np.where(live, live.cumsum() - 1 + written, -1)))
            keys.append(Keys(segment.vocabulary.keys, segment.vocabulary.keyed_terms, numbers))
            kept = live.nonzero()[0]
            for start in range(0, len(kept), _DOCUMENTS_AT_ONCE):
                rows = kept[start : start + _DOCUMENTS_AT_ONCE]
                write_documents(writer, segment.columns.rows(rows), map(segment.stored_bytes, rows.tolist()))
            written += len(kept)
        write_terms(writer, segments[0][0].layout, terms, parts, keys)
        writer.save(path)
    return written


def _merged_terms(vocabularies: Sequence[Vocabulary]) -> tuple[Iterator[bytes], list[Array]]:
    """All terms in order, and for each vocabulary the new numbers of its terms."""
    text, numbers = BytesIO(), [array("i") for _ in vocabularies]
    unread = [iter(vocabulary) for vocabulary in vocabularies]
    waiting: list[list[bytes]] = [[] for _ in vocabularies]
    known = 0
    while True:
        for terms, rest in zip(waiting, unread, strict=True):
            terms += islice(rest, _TERMS_AT_ONCE - len(terms))
        if not any(waiting):
            break
        # No term that is yet to be read comes before this one.
        last = min(terms[-1] for terms in waiting if terms)
        taken = [terms[: bisect_right(terms, last)] for terms in waiting]
        number_of = dict(zip(dict.fromkeys(sorted(chain(*taken))), count(known)))
        text.write(b"\n".join([*number_of, b""]))
        known += len(number_of)
        for terms, some, its_numbers in zip(waiting, taken, numbers, strict=True):
            its_numbers.extend(map(number_of.__getitem__, some))
            del terms[: len(some)]
    text.seek(0)
    return (line[:-1] for line in text), [np.asarray(each) for each in numbers]
