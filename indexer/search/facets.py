"""Counts a query's results by site, type, language and year."""

from collections import Counter

import numpy as np

from indexer.index.arrays import Array
from indexer.index.labels import FACETS
from indexer.index.segment import Segment
from indexer.index.snapshot import Snapshot
from indexer.index.vocabulary import LABEL

MAX_VALUES = 100


def facets(snapshot: Snapshot, documents: Array) -> dict[str, dict[str, int]]:
    """The commonest values of each facet, in that order."""
    counted = np.zeros(snapshot.count, bool)
    counted[documents] = True
    found = {}
    for name, kind in FACETS.items():
        counts: Counter[str] = Counter()
        for segment, base in zip(snapshot.segments, snapshot.bases, strict=False):
            terms = segment.vocabulary.range_of(f"{LABEL}{kind}:")
            for term, count in zip(
                terms, postings_within(segment, terms, counted[base:]).tolist(), strict=True
            ):
                if count:
                    counts[segment.vocabulary[term].decode().partition(":")[2]] += count
        found[name] = dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:MAX_VALUES])
    return found


def postings_within(segment: Segment, terms: range, counted: Array) -> Array:
    """For each of a run of terms, how many of its postings belong to the counted documents."""
    if not terms:
        return np.zeros(0, np.int64)
    starts = segment.postings.starts[terms.start : terms.stop + 1].astype(np.int64)
    within = counted[segment.postings.slots[starts[0] : starts[-1]] // segment.layout.slots]
    counts: Array = np.add.reduceat(within, starts[:-1] - starts[0], dtype=np.int64)
    return counts
