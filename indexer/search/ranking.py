"""Puts an engine's matches in their final order: collapses, reranks, pins and sorts them."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from indexer.engines.protocol import BY_SCORE, Candidates, Matches, Order, SortKey
from indexer.model.filters import SORT_KEYS
from indexer.search.collapse import Collapse
from indexer.search.parameters import FIELD
from indexer.search.request import Request
from indexer.search.rerank import RerankWindow

_BY_TITLE = SortKey("title"), SortKey("id")


@lru_cache
def sort_order(sort: str, reverse: bool, is_listing: bool = False) -> Order:
    """Ties go by score, or in a listing by title; and by id in the end, so that only the pages decide."""
    if sort == "title":
        return SortKey("title", descending=reverse), SortKey("id", descending=reverse)
    if sort == "score":
        return SortKey("score", descending=not reverse), SortKey("id")
    key = SortKey(sort.replace(FIELD, SORT_KEYS, 1), descending=reverse != (sort == "date"))
    return key, *(_BY_TITLE if is_listing else BY_SCORE)


class Ranking:
    def __init__(self, matches: Matches, request: Request, pins: Sequence[str]) -> None:
        """`pins` are the labels of the pages that come first, in this order, when results go by score."""
        self._matches = matches
        self._order = sort_order(request.sort, request.reverse, request.lists)
        self._pins = matches.keys_labelled(pins) if pins and request.sort == "score" else []
        self.pins = dict(zip(pins, self._pins, strict=False))
        """The keys of the matches with each of those labels."""
        self.pinned = {key for keys in self._pins for key in keys.tolist()}
        self.collapse = Collapse(matches, self.pinned, request.languages, is_on=request.fold)
        self.total = matches.count()
        self.window: RerankWindow | None = None
        """Set once some results have needed it."""

    def between(self, start: int, stop: int) -> Candidates:
        """A slice of the results, which must begin before their end."""
        stop, best_count = min(stop, self.total), self._matches.best_count(self._order)
        # Reranking only reorders the best matches among themselves.
        is_best_first = self._order == BY_SCORE and not self.pinned
        if is_best_first and stop <= best_count:
            window = self._reranked()
            return window.candidates.where(
                window.candidates.by_score(max(stop, len(window.keys)))[start:stop]
            )
        if best_count and not (is_best_first and start >= best_count):
            self._rescore()
        return self._matches.between(self._order, start, stop)

    def locate(self, key: int) -> tuple[int, Candidates] | None:
        """How many results come before the one that this page is, or is collapsed into; and that result."""
        if self.total:
            self._rescore()
        return self._matches.locate(self.collapse.result_of(key))

    def _reranked(self) -> RerankWindow:
        self.window = self.window or RerankWindow(self._matches.best())
        return self.window

    def _rescore(self) -> None:
        """Tells the engine the reranked scores, and lifts each pin above all that come after it."""
        reranked = self._reranked().candidates
        self._matches.rescore(reranked.keys, reranked.scores)
        highest = reranked.scores.max(initial=0)
        for keys in filter(len, reversed(self._pins)):
            highest += 1
            self._matches.rescore(keys, np.full(len(keys), highest))
