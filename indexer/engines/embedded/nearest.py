"""Finds the documents with the passages nearest to a vector: roughly by the signs of components, then exactly."""

import logging
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from indexer.index.arrays import Array, greatest
from indexer.index.snapshot import Snapshot
from indexer.index.vector_files import VectorFiles, VectorSegment, sign_bits
from indexer.kernels import compiling
from indexer.kernels.vectors import add_distances, farthest, nearest_passages, rule_out
from indexer.model.vectors import Similar, unit_length

RESCORED = 1500
"""About so many passages get their exact cosine. All at the last distance do, so that no order of files matters."""
_INTERPRETED_COST = 8
"""A byte of vectors takes the interpreter about as long as so many of postings."""

logger = logging.getLogger(__name__)


class NearestPassages:
    def __init__(self, snapshot: Snapshot, files: VectorFiles) -> None:
        self._snapshot, self._files = snapshot, files
        self._bases = list(accumulate((len(segment.spans) for segment in files.segments), initial=0))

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
        segments, signs = self._files.segments, sign_bits(vector[None])[0]
        if any(segment.values.shape[1] != len(vector) for segment in segments):
            logger.error("Searching by words alone. The model has changed: give the new model a new name.")
            return []
        compiling.expect(_INTERPRETED_COST * sum(segment.values.size for segment in segments))
        distances = np.zeros(self._bases[-1], np.uint16)
        shares = [distances[start:stop] for start, stop in pairwise(self._bases)]
        for segment, documents, own in zip(segments, self._documents, shares, strict=True):
            for word, column in enumerate(segment.signs):
                add_distances(column, signs, word, own)
            rule_out(segment.starts, documents, among, own)
        reach = farthest(distances, RESCORED, len(vector))
        found = [
            _rescored(segment, (own <= reach).nonzero()[0], vector)
            for segment, own in zip(segments, shares, strict=True)
        ]
        if not found:
            return []
        ids, products, spans = map(np.concatenate, zip(*found, strict=True))
        best = greatest(products, count)
        best = best[np.lexsort((ids[best], -products[best]))[:count]]
        cosines = products[best] / unit_length(len(vector)) ** 2
        return list(
            map(Similar, ids[best].tolist(), cosines.tolist(), zip(*spans[best].T.tolist(), strict=True))
        )


def _rescored(segment: VectorSegment, rows: Array, vector: Array) -> tuple[Array, Array, Array]:
    """Of each page that these passages are on: its id, and the product and the span of the nearest of them."""
    pages, rows, products = nearest_passages(segment.values.reshape(-1), segment.starts, rows, vector)
    return segment.ids.take(pages), products, segment.spans.take(rows, axis=0)
