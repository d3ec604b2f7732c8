"""Each document's values of one kind of label, numbered through all segments, for counting and sorting."""

from functools import lru_cache
from itertools import chain

import numpy as np

from indexer.index.arrays import Array, narrowed
from indexer.index.snapshot import Snapshot
from indexer.index.vocabulary import LABEL

_CACHED_KINDS = 64


class LabelColumn:
    """Values are numbered in the order of their text, and only those that are shown are ever read."""

    def __init__(self, snapshot: Snapshot, kind: str) -> None:
        self._snapshot, self._prefix = snapshot, f"{LABEL}{kind}:"
        ranges = [segment.vocabulary.range_of(self._prefix) for segment in snapshot.segments]
        numbers, self.size = _numbered(snapshot, ranges)
        self._homes = np.zeros((self.size, 2), np.uint32)
        """For each value, a segment that has it, and its term there."""
        self.first = narrowed(np.array([self.size])).repeat(snapshot.count)
        """By document, its least value; `size` if it has none."""
        more_documents, more_values = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        for n, (segment, terms, own) in enumerate(zip(snapshot.segments, ranges, numbers, strict=True)):
            self._homes[own, 0], self._homes[own, 1] = n, np.arange(terms.start, terms.stop)
            starts = segment.postings.starts[terms.start : terms.stop + 1].astype(np.int64)
            slots = segment.postings.slots[starts[0] : starts[-1]].astype(np.int64)
            documents, held = slots // segment.layout.slots + snapshot.bases[n], own.repeat(np.diff(starts))
            np.minimum.at(self.first, documents, held.astype(self.first.dtype))
            is_more = self.first[documents] != held
            more_documents.append(documents[is_more])
            more_values.append(held[is_more])
        self._more_documents, self._more_values = np.concatenate(more_documents), np.concatenate(more_values)

    def name(self, value: int) -> str:
        segment, term = map(int, self._homes[value])
        return self._snapshot.segments[segment].vocabulary[term].decode().removeprefix(self._prefix)

    def commonest(self, mask: Array, documents: Array, most: int) -> dict[str, int]:
        """Among the documents, which `mask` marks. Equal counts go by name."""
        if not self.size:
            return {}
        counts = np.bincount(self.first.take(documents), minlength=self.size + 1)[:-1]
        if len(self._more_documents):
            counts += np.bincount(self._more_values[mask.take(self._more_documents)], minlength=self.size)
        values = counts.nonzero()[0]
        ranks = values - counts[values] * self.size
        if len(ranks) > most:
            ranks = np.partition(ranks, most)[:most]
        return {self.name(value): int(counts[value]) for value in (np.sort(ranks) % self.size).tolist()}

    def held_by(self, documents: Array) -> tuple[Array, Array]:
        """Pairs of a value and a document that has it."""
        having = documents[self.first[documents] < self.size]
        is_own = np.isin(self._more_documents, documents)
        return np.append(self.first[having], self._more_values[is_own]), np.append(
            having, self._more_documents[is_own]
        )


class LabelColumns:
    """Those of one snapshot, made when they are first needed."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.of = lru_cache(_CACHED_KINDS)(lambda kind: LabelColumn(snapshot, kind))


def _numbered(snapshot: Snapshot, ranges: list[range]) -> tuple[list[Array], int]:
    """For each segment, the numbers of its terms among those of all segments; and how many there are."""
    if sum(map(bool, ranges)) < 2:
        return [np.arange(len(terms)) for terms in ranges], sum(map(len, ranges))
    texts = [
        segment.vocabulary.lines(np.arange(terms.start, terms.stop))
        for segment, terms in zip(snapshot.segments, ranges, strict=True)
    ]
    numbers = {text: n for n, text in enumerate(dict.fromkeys(sorted(chain.from_iterable(texts))))}
    return [np.fromiter(map(numbers.__getitem__, own), np.int64, len(own)) for own in texts], len(numbers)
