"""Tells which terms of a segment occur in documents that the searcher may see."""

import numpy as np

from indexer.index.arrays import Array, offsets, ranges
from indexer.index.segment import Segment

_UNKNOWN, _HIDDEN, _VISIBLE = range(3)
_AT_ONCE = 2000
"""Terms whose postings are in memory together."""


class VisibleTerms:
    """Reads a term's postings at most once, and nearly always just the first. Threads may share it."""

    def __init__(self, segment: Segment, visible: Array) -> None:
        """`visible` marks the segment's documents."""
        self._segment, self._visible = segment, visible
        self._states = None if visible.all() else np.full(len(segment.vocabulary), _UNKNOWN, np.int8)

    def has_any(self, terms: list[int]) -> bool:
        return bool(terms) and (self._states is None or bool(self.mask(np.array(terms)).any()))

    def mask(self, terms: Array) -> Array:
        """Which of these terms some visible document has."""
        if self._states is None:
            return np.ones(len(terms), bool)
        unknown = terms[self._states[terms] == _UNKNOWN]
        seen_first = self._in_visible_document(self._segment.postings.starts[unknown])
        self._states[unknown[seen_first]] = _VISIBLE
        unknown = unknown[~seen_first]
        for start in range(0, len(unknown), _AT_ONCE):
            some = unknown[start : start + _AT_ONCE]
            self._states[some] = np.where(self._seen_anywhere(some), _VISIBLE, _HIDDEN)
        mask: Array = self._states[terms] == _VISIBLE
        return mask

    def _seen_anywhere(self, terms: Array) -> Array:
        starts = self._segment.postings.starts
        firsts = starts[terms].astype(np.int64)
        sizes = starts[terms + 1].astype(np.int64) - firsts
        seen: Array = np.logical_or.reduceat(
            self._in_visible_document(ranges(firsts, sizes)), offsets(sizes)[:-1]
        )
        return seen

    def _in_visible_document(self, postings: Array) -> Array:
        return self._visible.take(self._segment.postings.slots[postings] // self._segment.layout.slots)
