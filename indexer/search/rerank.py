"""Reranks the best matches by the positions of the query's words: standing together, and filling a title."""

import numpy as np

from indexer.engines.protocol import Candidates
from indexer.index.arrays import Array, run_starts
from indexer.index.postings import LENGTH_SHIFT, LINE_SHIFT, MAX_LENGTH
from indexer.scoring.context import ScoringContext
from indexer.scoring.matching import Places

MIN_WINDOW, WINDOW_BUDGET = 20, 400.0
"""At least so many are reranked, and more while the sum of their term frequencies stays within the budget."""
_REACH = 8


class RerankWindow:
    """The candidates whose positions are read. Positions only add to a score, so these stay on top."""

    def __init__(self, best: Candidates) -> None:
        matching, size = best.matching, MIN_WINDOW
        if len(best.keys) > MIN_WINDOW:
            costs = np.zeros(len(best.keys))
            for frequencies in matching.frequencies:
                costs += frequencies.of(best.documents)
            size = max(size, int(costs.cumsum().searchsorted(WINDOW_BUDGET)))
        rows = best.documents[:size].argsort()
        documents, term_weights = best.documents[rows], np.array(matching.weights)
        self.keys: list[int] = best.keys[rows].tolist()
        self.places = matching.places(documents)
        self._proximity = proximity(matching.context, self.places, term_weights, documents)
        self._equality = equality(matching.context, self.places, term_weights, documents)
        best.scores[rows] += (self._proximity + self._equality) * matching.boosts[documents]
        self.candidates = best
        """All that were given, those in the window with their scores raised in place."""

    def bonuses(self, key: int) -> tuple[float, float] | None:
        """What proximity and equality earned a page. None if it is outside the window."""
        if key not in self.keys:
            return None
        row = self.keys.index(key)
        return float(self._proximity[row]), float(self._equality[row])


def proximity(context: ScoringContext, places: Places, term_weights: Array, documents: Array) -> Array:
    """Scores each pair of terms as a term, of which a meeting at distance d is 1/d² of an occurrence.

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
    owners = slots // context.layout.slots
    worth = places.weights[left] * places.weights[left + 1] * context.weights_of(slots, owners) / distances**2
    # A pair is filed under its lighter term, whose weight it gets.
    lighter = np.where(term_weights[one] < term_weights[other], one, other)
    cells = documents.searchsorted(owners) * count + lighter
    meetings = np.bincount(cells, worth, len(documents) * count).reshape(-1, count)
    scores: Array = context.saturated(meetings, term_weights).sum(axis=1)
    return context.ranking.proximity * scores


def equality(context: ScoringContext, places: Places, term_weights: Array, documents: Array) -> Array:
    """Rewards lines of a title, heading, term or link text by how much of the query they hold, and how
    little else. Each field's best line counts. `documents` is ascending."""
    named = places.where(context.has_names[(places.places >> 32) % context.layout.slots].nonzero()[0])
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
    owners, fields = np.divmod(heads[slots] >> 32, context.layout.slots)
    frequencies = np.bincount(
        documents.searchsorted(owners), best * context.field_weights[fields], len(documents)
    )
    return context.saturated(frequencies, context.ranking.equality * whole)
