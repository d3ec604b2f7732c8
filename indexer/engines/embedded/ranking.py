"""Scores the matches of a query, folds near-identical ones, and puts them in order."""

from heapq import merge
from itertools import islice

import numpy as np

from indexer.engines.embedded.matching import Matching
from indexer.engines.embedded.scoring_context import ScoringContext
from indexer.index.arrays import Array, run_starts
from indexer.index.segment import title_key
from indexer.model.document import UNDATED
from indexer.search.proximity import equality, proximity
from indexer.search.request import Sort
from indexer.search.results import BY_POSITIONS, ScorePart

MIN_FINALISTS, MAX_FINALISTS, FINALISTS_BUDGET = 20, 200, 400.0
"""Positions are read for the best matches only: for more than the least while their term frequencies together
stay within the budget. Positions only add to a score, so these matches stay on top."""
PREFERENCE = 2.0
_SAMPLE_STEP = 32


class Ranking:
    """Ties go by document id, so the order depends on nothing but the documents."""

    def __init__(
        self,
        view: ScoringContext,
        matching: Matching,
        matches: Array,
        fold: bool,
        preferred: tuple[str, ...] = (),
        pins: tuple[str, ...] = (),
    ) -> None:
        self._view, self._matching = view, matching
        self._boosts = view.boosts
        if preferred:
            self._boosts = np.where(view.snapshot.labelled(preferred), PREFERENCE * view.boosts, view.boosts)
        self.pinned: list[int] = []
        self.folded = 0
        self._kin = self._shown_as = np.zeros(0, np.int64)
        """The matches that have near-identical pages; and the result that stands for each."""
        if fold and len(view.kin.documents):
            matches = self._without_folded(matches, pins)
        self.documents = matches.nonzero()[0]
        self.scores = self._first_scores(self.documents)

        rows = np.arange(len(self.documents)) if len(self.documents) <= MIN_FINALISTS else self._best()
        self._finalist_rows = rows
        self._finalists = self.documents[rows]
        self.places = matching.places(self._finalists)
        self.term_weights = np.array(matching.weights)
        self._nearness = proximity(view, self.places, self.term_weights, self._finalists)
        self._likeness = equality(view, self.places, self.term_weights, self._finalists)
        self.scores[rows] += (self._nearness + self._likeness) * self._boosts[self._finalists]
        self._pin(pins)

    def _best(self) -> Array:
        """The finalists' rows, ascending."""
        rows = self._top(self.scores, MAX_FINALISTS)
        documents, spent = self.documents[rows], np.zeros(len(rows))
        for evidence in self._matching.evidence:
            spent += evidence.frequencies(documents)
        rows = rows[: max(MIN_FINALISTS, int(spent.cumsum().searchsorted(FINALISTS_BUDGET)))]
        rows.sort()
        return rows

    def _pin(self, labels: tuple[str, ...]) -> None:
        """Lifts the matches with these labels above all others, in this order."""
        for label in reversed(labels):
            rows = self._view.snapshot.labelled([label])[self.documents].nonzero()[0]
            self.scores[rows] = self.scores.max(initial=0) + 1
            self.pinned += self.documents[rows].tolist()

    def _first_scores(self, documents: Array) -> Array:
        scores = self._matching.scores(documents)
        scores *= self._boosts.take(documents)
        return scores

    def _without_folded(self, matches: Array, pins: tuple[str, ...]) -> Array:
        """Keeps the best match of each family. A pinned page stands for itself."""
        kin, families = self._view.kin
        rows = (matches & ~self._view.snapshot.labelled(pins) if pins else matches).take(kin).nonzero()[0]
        if len(rows) < 2 or len(starts := run_starts(families[rows])) == len(rows):
            return matches
        self._kin, self.folded = kin[rows], len(rows) - len(starts)
        scores, sizes = self._first_scores(self._kin), np.diff(starts, append=len(rows))
        best = (scores == np.maximum.reduceat(scores, starts).repeat(sizes)).nonzero()[0]
        self._shown_as = self._kin[best[best.searchsorted(starts)]].repeat(sizes)
        matches = matches.copy()
        matches[self._kin] = self._kin == self._shown_as
        return matches

    def similar(self, documents: Array) -> list[int]:
        """How many matches are folded into each."""
        if not self.folded:
            return [0] * len(documents)
        standing = np.sort(self._shown_as[self._kin != self._shown_as])
        counts: list[int] = (
            standing.searchsorted(documents, "right") - standing.searchsorted(documents)
        ).tolist()
        return counts

    def _top(self, values: Array, count: int) -> Array:
        """The rows with the greatest values, in order; then by score."""
        if count >= len(values):
            return self._ordered(np.arange(len(values)), values)
        rows = _at_least_as_great(values, count)
        if len(rows) > _SAMPLE_STEP * count and values is not self.scores:  # many share the last date
            last = values[rows].min()
            tied = rows[values[rows] == last]
            rows = np.append(rows[values[rows] > last], tied[_at_least_as_great(self.scores[tied], count)])
        return self._ordered(rows, values)[:count]

    def _ordered(self, rows: Array, values: Array) -> Array:
        keys = self._view.snapshot.ids[self.documents[rows]], -self.scores[rows]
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
        runs = []
        shares = snapshot.by_segment(self.documents)
        for segment, base, own in zip(snapshot.segments, snapshot.bases, shares, strict=False):
            ranks = segment.title_ranks[own] * (1 if reverse else -1)
            first = _at_least_as_great(ranks, stop)
            runs.append((own[first[(-ranks[first]).argsort()]] + base).tolist())

        def key(document: int) -> tuple[str, int]:
            return title_key(snapshot.stored(document).record().title), snapshot.ids[document]

        return list(islice(merge(*runs, key=key, reverse=reverse), start, stop))

    def stands_for(self, document: int) -> int:
        """The result that a match is, or is folded into."""
        return int(next(iter(self._shown_as[self._kin == document]), document))

    def has_places_of(self, documents: list[int]) -> bool:
        return set(documents).issubset(self._finalists.tolist())

    def explain(self, document: int) -> list[ScorePart]:
        """Parts that add up to the score."""
        view, parts = self._view, []
        matching, alone = self._matching, view.snapshot.by_segment(np.array([document]))
        for term, evidence, weight in zip(matching.terms, matching.evidence, matching.weights, strict=True):
            score = float(view.saturated(evidence.frequencies(np.array([document])), weight)[0])
            by_field = np.zeros(view.layout.slots)
            for own in evidence.find(alone, view.layout.slots):
                worth = own.weights * own.counts * view.weights_of(own.slots, own.slots // view.layout.slots)
                by_field += np.bincount(own.slots % view.layout.slots, worth, view.layout.slots)
            shares = zip(view.layout.fields, by_field.tolist(), strict=False)
            fields = {field.name: score * share / float(by_field.sum()) for field, share in shares if share}
            parts.append(ScorePart(f"“{' '.join(term.forms[0].words)}”", score, fields))
        is_it, (nearness, likeness) = self._finalists == document, BY_POSITIONS
        parts.append(ScorePart(nearness, float(self._nearness[is_it].sum())))
        parts.append(ScorePart(likeness, float(self._likeness[is_it].sum())))
        text_score = sum(part.score for part in parts)
        parts.append(ScorePart("incoming links", text_score * float(view.popularity[document])))
        parts.append(ScorePart("being recent", text_score * float(view.recency[document])))
        if document in self.pinned or self._boosts[document] != view.boosts[document]:
            rest = float(self.scores[self.documents.searchsorted(document)]) - sum(
                part.score for part in parts
            )
            parts.append(ScorePart("being pinned" if document in self.pinned else "a preferred site", rest))
        return parts


def _at_least_as_great(values: Array, count: int) -> Array:
    """Where the `count` greatest values lie, and those that tie with the last of them."""
    if len(values) <= count:
        return np.arange(len(values))
    # Nothing is among the greatest of all that is below the greatest of a sample.
    step = _SAMPLE_STEP if len(values) >= 2 * _SAMPLE_STEP * count else 1
    rows: Array = (values >= np.partition(values[::step], -count)[-count]).nonzero()[0]
    if step > 1:
        kept = values[rows]
        rows = rows[kept >= np.partition(kept, -count)[-count]]
    return rows
