"""Counts a query's results by site, type, language and year."""

from collections import Counter

import numpy as np

from indexer.index.arrays import Array
from indexer.index.labels import FACETS
from indexer.index.segment import Segment
from indexer.index.snapshot import Snapshot

MAX_VALUES = 100


def facets(snapshot: Snapshot, documents: Array) -> dict[str, dict[str, int]]:
    """The commonest values of each facet among ascending documents, in that order."""
    counts: dict[str, Counter[str]] = {name: Counter() for name in FACETS}
    for segment, own in zip(snapshot.segments, snapshot.by_segment(documents), strict=True):
        for name, kind in FACETS.items() if len(own) else ():
            names, first, more_documents, more_values = segment.label_values(kind)
            amounts = np.bincount(first.take(own), minlength=len(names) + 1)[:-1]
            if len(more_documents):
                amounts += np.bincount(more_values[np.isin(more_documents, own)], minlength=len(names))
            for value in amounts.nonzero()[0].tolist():
                counts[name][names[value]] += int(amounts[value])
    return {
        name: dict(sorted(found.items(), key=lambda item: (-item[1], item[0]))[:MAX_VALUES])
        for name, found in counts.items()
    }


def postings_within(segment: Segment, terms: range, counted: Array) -> Array:
    """For each of a run of terms, how many of its postings belong to the counted documents."""
    if not terms:
        return np.zeros(0, np.int64)
    starts = segment.postings.starts[terms.start : terms.stop + 1].astype(np.int64)
    within = counted[segment.postings.slots[starts[0] : starts[-1]] // segment.layout.slots]
    counts: Array = np.add.reduceat(within, starts[:-1] - starts[0], dtype=np.int64)
    return counts
