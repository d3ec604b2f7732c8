"""Reranks the best matches by the positions of the query's words: standing together, and filling a title."""

import numpy as np

from indexer.engines.protocol import Candidates
from indexer.index.arrays import Array
from indexer.kernels.positions import equality, proximity

MIN_WINDOW, WINDOW_BUDGET = 20, 400.0
"""At least so many are reranked, and more while the sum of their term frequencies stays within the budget."""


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
        context, ranking = matching.context, matching.context.ranking
        names = context.has_names, term_weights, context.field_weights, ranking.equality
        self._equality = bonuses = equality(*self.places, documents, *names, ranking.saturation)
        self._proximity: Array | None = None
        if len(term_weights) > 1:
            weights = context.layout.slots, term_weights, context.weights_at(self.places.places)
            self._proximity = ranking.proximity * proximity(
                *self.places, documents, *weights, ranking.saturation
            )
            bonuses = bonuses + self._proximity
        best.scores[rows] += bonuses * matching.boosts.take(documents)
        self.candidates = best
        """All that were given, those in the window with their scores raised in place."""

    def bonuses(self, key: int) -> tuple[float, float] | None:
        """What proximity and equality earned a page. None if it is outside the window."""
        if key not in self.keys:
            return None
        row = self.keys.index(key)
        return 0.0 if self._proximity is None else float(self._proximity[row]), float(self._equality[row])
