"""Counts a query's results by site, type, language and year."""

from collections import Counter

import numpy as np

from indexer.index.arrays import Array
from indexer.index.snapshot import Snapshot
from indexer.model.filters import FACETS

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
