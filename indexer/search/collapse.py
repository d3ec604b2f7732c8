"""Collapses near-duplicate matches into the best of each group."""

from collections.abc import Collection

import numpy as np

from indexer.engines.protocol import Matches
from indexer.index.arrays import Array, run_starts


def collapse(matches: Matches, pinned: Collection[int]) -> tuple[Array, Array]:
    """Discards all but the best match of each group, the one with the least id among equals.

    Returns the keys of those discarded, and for each the key that stands for it. A pinned page stands for itself.
    """
    keys, groups, scores = matches.near_duplicates()
    if pinned:
        is_free = ~np.isin(keys, list(pinned))
        keys, groups, scores = keys[is_free], groups[is_free], scores[is_free]
    if len(keys) < 2:
        return keys[:0], keys[:0]
    starts = run_starts(groups)
    sizes = groups.searchsorted(groups[starts], "right") - starts
    best = (scores == np.maximum.reduceat(scores, starts).repeat(sizes)).nonzero()[0]
    shown_as = keys[best[best.searchsorted(starts)]].repeat(sizes)
    is_hidden = keys != shown_as
    matches.discard(keys[is_hidden])
    return keys[is_hidden], shown_as[is_hidden]
