"""Scores the matches of a query, folds near-identical ones, and puts them in order."""

from heapq import merge
from itertools import islice

import numpy as np

from indexer.index.arrays import Array
from indexer.index.document import UNDATED
from indexer.search.closeness import equality, proximity
from indexer.search.matching import Matching
from indexer.search.request import Sort
from indexer.search.results import ScorePart
from indexer.search.view import View

MIN_FINALISTS, MAX_FINALISTS, FINALISTS_BUDGET = 20, 200, 400.0
"""Positions are read for the best matches only: for more than the least while their term frequencies together
stay within the budget. Positions only add to a score, so these matches stay on top."""
PREFERENCE = 2.0


class Ranking:
    """Ties go by document id, so the order depends on nothing but the documents."""

    def __init__(
        self, view: View, matching: Matching, matches: Array, fold: bool, preferred: tuple[str, ...] = ()
    ) -> None:
        self._view, self._matching = view, matching
        self._boosts = view.boosts
        if preferred:
            self._boosts = np.where(view.snapshot.labelled(preferred), PREFERENCE, 1) * view.boosts
        self.documents = matches.nonzero()[0]
        self.scores = matching.scores(self.documents) * self._boosts[self.documents]
        self.pinned: list[int] = []
        self.folded = 0
        self._matched_families = self.documents[:0]
        if fold and view.families is not None:
            self._fold(view.families)

        rows = self._top(self.scores, MAX_FINALISTS)
        if len(rows) > MIN_FINALISTS:
            spent = sum(
                (evidence.frequencies[self.documents[rows]] for evidence in matching.evidence),
                np.zeros(len(rows)),
            )
            rows = rows[: max(MIN_FINALISTS, int(_rounded(spent.cumsum()).searchsorted(FINALISTS_BUDGET)))]
        rows.sort()
        self._finalist_rows = rows
        self._finalists = self.documents[rows]
        self.places = matching.places(self._finalists)
        self.term_weights = np.array([evidence.weight for evidence in matching.evidence])
        self._nearness = proximity(view, self.places, self.term_weights, self._finalists)
        self._likeness = equality(view, self.places, self.term_weights, self._finalists)
        self.scores[rows] += (self._nearness + self._likeness) * self._boosts[self._finalists]

    def pin(self, labels: tuple[str, ...]) -> None:
        """Lifts the matches with these labels above all others, in this order."""
        for label in reversed(labels):
            rows = self._view.snapshot.labelled([label])[self.documents].nonzero()[0]
            self.scores[rows] = self.scores.max(initial=0) + 1
            self.pinned += self.documents[rows].tolist()

    def _fold(self, families: Array) -> None:
        family = families[self.documents]
        rows = family.nonzero()[0]
        if len(rows) < 2:
            return
        ids = self._view.snapshot.ids[self.documents[rows]]
        rows = rows[np.lexsort((ids, -_rounded(self.scores[rows]), family[rows]))]
        self._matched_families = family = family[rows]
        shown = np.ones(len(self.documents), bool)
        shown[rows[1:]] = family[1:] != family[:-1]
        self.documents, self.scores = self.documents[shown], self.scores[shown]
        self.folded = len(shown) - len(self.documents)

    def similar(self, documents: Array) -> list[int]:
        """How many matches are folded into each."""
        if not self.folded or self._view.families is None:
            return [0] * len(documents)
        family, matched = self._view.families[documents], self._matched_families
        counts: list[int] = np.maximum(
            matched.searchsorted(family, "right") - matched.searchsorted(family) - 1, 0
        ).tolist()
        return counts

    def _top(self, values: Array, count: int) -> Array:
        """The rows with the greatest values, in order; then by score."""
        if count >= len(values):
            return self._ordered(np.arange(len(values)), values)
        least = float(np.partition(values, -count)[-count])
        return self._ordered((values >= least - abs(least) * 1e-6).nonzero()[0], values)[:count]

    def _ordered(self, rows: Array, values: Array) -> Array:
        keys = self._view.snapshot.ids[self.documents[rows]], -_rounded(self.scores[rows])
        return rows[np.lexsort(keys if values is self.scores else (*keys, -values[rows]))]

    def rows(self, sort: Sort, reverse: bool, start: int, stop: int) -> Array:
        """One page of rows of `documents` and `scores`. Undated pages come last in both directions."""
        if start >= len(self.documents):
            return np.zeros(0, np.int64)
        if sort == "title":
            return self.documents.searchsorted(self._by_title(reverse, start, stop))
        if sort == "date":
            dates = self._view.snapshot.dates[self.documents]
            return self._top(np.where(dates == UNDATED, UNDATED, -dates) if reverse else dates, stop)[start:]
        if not (reverse or self.pinned) and stop <= len(self._finalist_rows):
            return self._ordered(self._finalist_rows, self.scores)[start:stop]
        return self._top(-self.scores if reverse else self.scores, stop)[start:]

    def _by_title(self, reverse: bool, start: int, stop: int) -> list[int]:
        snapshot = self._view.snapshot
        bounds = self.documents.searchsorted(snapshot.bases).tolist()
        runs = []
        for n, (segment, base) in enumerate(zip(snapshot.segments, snapshot.bases, strict=False)):
            local = self.documents[bounds[n] : bounds[n + 1]] - base
            runs.append(
                (local[segment.title_ranks[local].argsort()][:: -1 if reverse else 1][:stop] + base).tolist()
            )

        def key(document: int) -> tuple[str, int]:
            segment, number = snapshot.locate(document)
            return segment.title_key(number), snapshot.ids[document]

        return list(islice(merge(*runs, key=key, reverse=reverse), start, stop))

    def has_places_of(self, documents: list[int]) -> bool:
        return set(documents).issubset(self._finalists.tolist())

    def explain(self, document: int) -> list[ScorePart]:
        """Parts that add up to the score."""
        view, parts = self._view, []
        for term, evidence in zip(self._matching.terms, self._matching.evidence, strict=True):
            score = float(self._matching.term_scores(evidence, np.array([document]))[0])
            by_field = np.zeros(view.layout.slots)
            for found, owners in evidence.found:
                own = found.where(owners == document)
                by_field += np.bincount(
                    own.slots % view.layout.slots,
                    own.weights * own.counts * view.slot_weights[own.slots],
                    view.layout.slots,
                )
            shares = zip(view.layout.fields, by_field.tolist(), strict=False)
            fields = {field.name: score * share / float(by_field.sum()) for field, share in shares if share}
            parts.append(ScorePart(f"“{' '.join(term.forms[0].words)}”", score, fields))
        is_it = self._finalists == document
        parts.append(ScorePart("words near each other", float(self._nearness[is_it].sum())))
        parts.append(ScorePart("a name that equals the query", float(self._likeness[is_it].sum())))
        text_score = sum(part.score for part in parts)
        parts.append(ScorePart("incoming links", text_score * float(view.popularity[document])))
        parts.append(ScorePart("being recent", text_score * float(view.recency[document])))
        if document in self.pinned or self._boosts[document] != view.boosts[document]:
            rest = float(self.scores[self.documents.searchsorted(document)]) - sum(
                part.score for part in parts
            )
            parts.append(ScorePart("being pinned" if document in self.pinned else "a preferred site", rest))
        return parts


def _rounded(scores: Array) -> Array:
    """Equal scores may differ in their last bits, by the order in which segments had them summed."""
    return scores.astype(np.float32)
