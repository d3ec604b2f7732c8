"""Finds the documents with the passages nearest to a vector: roughly by the signs of components, then exactly."""

from functools import cached_property

import numpy as np

from indexer.index.arrays import Array, run_starts
from indexer.index.snapshot import Snapshot
from indexer.index.vector_files import VectorFiles, VectorSegment, sign_bits
from indexer.model.vectors import Similar, unit_length

RESCORED = 1500
"""About so many passages get their exact cosine. All at the last distance do, so that no order of files matters."""
_ROWS_AT_ONCE = 1 << 15
"""Their signs and what is made of them stay in the processor's cache."""
_RULED_OUT = np.uint16(1 << 14)


class NearestPassages:
    def __init__(self, snapshot: Snapshot, files: VectorFiles) -> None:
        self._snapshot, self._files = snapshot, files

    @cached_property
    def _documents(self) -> list[Array]:
        """For each segment's pages, their documents; -1 for a page that is gone, or is in a later segment."""
        return [
            np.where(is_current, self._snapshot.documents_with(segment.ids), -1)
            for segment, is_current in zip(self._files.segments, self._files.current(), strict=True)
        ]

    @cached_property
    def has_vectors(self) -> Array:
        """For each document."""
        marks = np.zeros(self._snapshot.count + 1, bool)
        for documents in self._documents:
            marks[documents] = True
        return marks[:-1]

    def find(self, vector: Array, among: Array, count: int) -> list[Similar]:
        """`among` marks documents. The nearest comes first; equal ones go by id."""
        signs, among = sign_bits(vector[None])[0], np.append(among, False)
        distances = [
            _distances(segment, signs, among[documents])
            for segment, documents in zip(self._files.segments, self._documents, strict=True)
        ]
        farthest = _farthest(distances)
        found = [
            similar
            for segment, own in zip(self._files.segments, distances, strict=True)
            for similar in _rescored(segment, (own <= farthest).nonzero()[0], vector, count)
        ]
        return sorted(found, key=lambda each: (-each.similarity, each.id))[:count]


def _distances(segment: VectorSegment, signs: Array, is_wanted: Array) -> Array:
    """For each passage, the number of signs that differ."""
    distances: Array = np.where(is_wanted, np.uint16(0), _RULED_OUT).repeat(segment.counts)
    for start in range(0, len(distances), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        for column, word in zip(segment.signs, signs, strict=True):
            distances[rows] += np.bitwise_count(column[rows] ^ word)
    return distances


def _farthest(distances: list[Array]) -> int:
    """The distance within which lie the passages that are rescored."""
    nearest = np.concatenate([np.zeros(0, np.uint16), *distances])
    if len(nearest) > RESCORED:
        nearest.partition(RESCORED)
        return min(int(nearest[RESCORED]), int(_RULED_OUT) - 1)
    return int(_RULED_OUT) - 1


def _rescored(segment: VectorSegment, rows: Array, vector: Array, count: int) -> list[Similar]:
    """The `count` nearest of the pages that these passages are on."""
    if not len(rows):
        return []
    # Whole numbers of this size add up exactly in 32-bit floats, in any order.
    products = segment.values.take(rows, axis=0).astype(np.float32) @ vector.astype(np.float32)
    pages = segment.starts.searchsorted(rows, "right") - 1
    by_page = np.lexsort((-products, pages))
    best = by_page[run_starts(pages)]
    best = best[np.lexsort((segment.ids[pages[best]], -products[best]))[:count]]
    cosines = products[best].astype(float) / unit_length(len(vector)) ** 2
    spans = map(tuple, segment.spans[rows[best]].tolist())
    return list(map(Similar, segment.ids[pages[best]].tolist(), cosines.tolist(), spans))
