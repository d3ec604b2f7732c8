"""What the positions of a query's words add to a score: standing together, and filling a title or heading."""

import numpy as np

from indexer.engines.embedded.matching import Places
from indexer.engines.embedded.scoring_context import ScoringContext
from indexer.index.arrays import Array, run_starts
from indexer.index.postings import LENGTH_SHIFT, LINE_SHIFT, MAX_LENGTH

_REACH = 8


def proximity(view: ScoringContext, places: Places, term_weights: Array, documents: Array) -> Array:
    """Each pair of terms is scored as a term, of which a meeting at distance d is 1/d² of an occurrence.

    After Büttcher, Clarke and Lushman (2006). Being in the wrong order adds one to the distance.
    `documents` is ascending.
    """
    count = len(term_weights)
    if count < 2:
        return np.zeros(len(documents))
    steps = places.places[1:] - places.places[:-1] - places.widths[:-1]
    left = ((steps < _REACH) & (places.terms[1:] != places.terms[:-1])).nonzero()[0]
    one, other, slots = places.terms[left], places.terms[left + 1], places.places[left] >> 32
    distances = np.maximum(steps[left], 0) + 1 + (one > other)
    owners = slots // view.layout.slots
    worth = places.weights[left] * places.weights[left + 1] * view.weights_of(slots, owners) / distances**2
    # A pair is filed under its lighter term, whose weight it gets.
    lighter = np.where(term_weights[one] < term_weights[other], one, other)
    cells = documents.searchsorted(owners) * count + lighter
    meetings = np.bincount(cells, worth, len(documents) * count).reshape(-1, count)
    scores: Array = view.saturated(meetings, term_weights).sum(axis=1)
    return view.ranking.proximity * scores


def equality(view: ScoringContext, places: Places, term_weights: Array, documents: Array) -> Array:
    """Rewards lines of a title, heading, term or link text by how much of the query they hold, and how
    little else. Each field's best line counts. `documents` is ascending."""
    named = places.where(view.has_names[(places.places >> 32) % view.layout.slots].nonzero()[0])
    if not len(named.places):
        return np.zeros(len(documents))
    # One entry for each term in each line, be it there twice.
    cells = (named.places >> LINE_SHIFT) * len(term_weights) + named.terms
    order = np.lexsort((-named.widths, -named.weights, cells))
    named = named.where(order[run_starts(cells[order])])
    lines = run_starts(named.places >> LINE_SHIFT)
    whole = sum(term_weights.tolist())
    held = np.add.reduceat(term_weights[named.terms] * named.weights, lines) / whole
    heads = named.places[lines]
    filled = np.minimum(np.add.reduceat(named.widths, lines) / (heads >> LENGTH_SHIFT & MAX_LENGTH), 1)
    slots = run_starts(heads >> 32)
    best = np.maximum.reduceat(held**2 * filled, slots)
    owners, fields = np.divmod(heads[slots] >> 32, view.layout.slots)
    likeness = np.bincount(documents.searchsorted(owners), best * view.field_weights[fields], len(documents))
    return view.saturated(likeness, view.ranking.equality * whole)
