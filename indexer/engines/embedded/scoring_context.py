"""The index as one kind of searcher sees it under one set of weights: what all their queries share.

Every statistic is taken over the visible documents alone. So deleted documents leave no trace, and an
updated index scores as a rebuilt one; nor do private pages leave one in what the public is told.
"""

from collections import Counter
from collections.abc import Mapping
from copy import copy
from datetime import UTC, date, datetime
from functools import cached_property
from math import log1p
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from indexer.config.ranking import FuzzySettings, RankingSettings
from indexer.index.arrays import Array
from indexer.index.near_duplicates import near_duplicate_groups
from indexer.index.snapshot import Snapshot
from indexer.model.document import UNDATED
from indexer.model.filters import PRIVATE
from indexer.query.tree import Term
from indexer.search.recent import Recent
from indexer.search.request import Access

if TYPE_CHECKING:
    from indexer.engines.embedded.term_frequencies import TermFrequencies

HALF_POPULAR = 10
"""Incoming links that earn half of what links can."""
HALF_LIFE = 365 * 86400
_MAIN_LANGUAGE_SHARE = 0.2
TERM_ROOM, TERM_ROOM_A_DOCUMENT = 16 << 20, 256
"""Bytes for the evidence of recent terms. The commonest words are the dearest to add up, and the most asked for."""
_RECENT_ADDRESSES = 16


def midnight(day: date) -> int:
    return int(datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp())


def rarity(visible_count: int, holders: int) -> float:
    return log1p((visible_count - holders + 0.5) / (holders + 0.5))


def main_languages(counts: Mapping[str, int]) -> list[str]:
    known = {code: count for code, count in sorted(counts.items()) if code and count}
    return [code for code, count in known.items() if count >= _MAIN_LANGUAGE_SHARE * sum(known.values())]


class Kin(NamedTuple):
    """The visible documents that have near-identical ones, by family and then by id."""

    documents: Array
    near_duplicate_groups: Array


class ScoringContext:
    def __init__(
        self, snapshot: Snapshot, ranking: RankingSettings, fuzzy: FuzzySettings, private: Access, today: date
    ) -> None:
        self.snapshot, self.ranking, self.fuzzy, self._today = snapshot, ranking, fuzzy, today
        self.visible = snapshot.live
        if private is not True:
            self.visible = self.visible & (~snapshot.labelled([PRIVATE]) | snapshot.labelled(private or ()))
        self.visible_count = int(self.visible.sum())
        self.layout = snapshot.layout
        self.has_names = np.array(self.layout.has_names)
        self.field_weights = np.array(
            [ranking.weights.get(f.name, f.weight) for f in self.layout.fields] + [0.0]
        )

    @cached_property
    def recent_terms(self) -> "Recent[TermFrequencies]":
        return Recent(TERM_ROOM + TERM_ROOM_A_DOCUMENT * self.snapshot.count)

    @cached_property
    def recent_addresses(self) -> Recent[Array]:
        return Recent(_RECENT_ADDRESSES)

    @cached_property
    def average_lengths(self) -> Array:
        """Of each field, among the documents that have it."""
        totals, holders = np.zeros((2, self.layout.slots))
        for segment, base in zip(self.snapshot.segments, self.snapshot.bases, strict=False):
            lengths = segment.columns.lengths.compress(self.visible[base : base + segment.count], axis=0)
            totals += np.einsum("ij->j", lengths, dtype=np.int64)
            holders += np.einsum("ij->j", lengths > 0, dtype=np.int64)
        return np.where(holders > 0, totals / np.maximum(holders, 1), 1)

    @cached_property
    def _slot_weights(self) -> Array:
        """Field by field: most postings are in bodies, whose weights then lie close together in memory."""
        effects = np.array([field.length_effect for field in self.layout.fields] + [0.0])
        weights = np.empty((self.layout.slots, self.snapshot.count), np.float32)
        for segment, base in zip(self.snapshot.segments, self.snapshot.bases, strict=False):
            dilution = segment.columns.lengths * (effects / self.average_lengths)
            dilution += 1 - effects
            np.divide(self.field_weights, dilution, out=weights.T[base : base + segment.count])
        weights *= self.visible
        return weights.ravel()

    def weights_of(self, slots: Array, owners: Array, base: int = 0) -> Array:
        """What one occurrence in each slot adds to BM25F's term frequency (Robertson and Zaragoza, 2009).

        `owners` are the slots' documents, numbered from `base` on.
        """
        cells = slots * self.snapshot.count
        cells -= owners * (self.layout.slots * self.snapshot.count - 1)  # leaves field * count + document
        return self._slot_weights[base:].take(cells)

    @cached_property
    def for_sentences(self) -> "ScoringContext":
        """With the square root of each field's weight. A long query says what a page is about rather than what
        it is called, and one of its many words in a title means little."""
        flatter = copy(self)
        for weighed in ("_slot_weights", "recent_terms"):
            vars(flatter).pop(weighed, None)
        flatter.field_weights, flatter.kin = np.sqrt(self.field_weights), self.kin
        return flatter

    def idf(self, term: Term, holders: int) -> float:
        return rarity(self.visible_count, holders)

    def saturated(self, frequencies: Array, weight: float | Array = 1.0) -> Array:
        k1 = self.ranking.saturation
        saturated: Array = frequencies / (frequencies + k1)
        saturated *= weight * (k1 + 1)
        return saturated

    @cached_property
    def popularity(self) -> Array:
        """The share that links add to each document's score."""
        backlinks = self.snapshot.column("backlinks")
        shares: Array = self.ranking.backlinks * backlinks / (backlinks + float(HALF_POPULAR))
        return shares

    @cached_property
    def recency(self) -> Array:
        if not self.ranking.date:
            return np.zeros(self.snapshot.count)
        age = np.clip(midnight(self._today) - self.snapshot.dates, 0, 1000 * HALF_LIFE)
        shares: Array = self.ranking.date * 0.5 ** (age / HALF_LIFE) * (self.snapshot.dates != UNDATED)
        return shares

    @cached_property
    def boosts(self) -> Array:
        boosts: Array = (1 + self.popularity + self.recency).astype(np.float32)
        return boosts

    @cached_property
    def kin(self) -> Kin:
        shown = self.visible.nonzero()[0]
        if not len(shown):
            return Kin(shown, shown)
        columns = (self.snapshot.column(name) for name in ("sketches", "titles", "ids"))
        family = near_duplicate_groups(
            *(c if len(c) == len(shown) else c.take(shown, axis=0) for c in columns)
        )
        rows = (np.bincount(family)[family] > 1).nonzero()[0]
        rows = rows[np.lexsort((self.snapshot.ids[shown[rows]], family[rows]))]
        return Kin(shown[rows], family[rows])

    @cached_property
    def main_languages(self) -> list[str]:
        counts: Counter[str] = Counter()
        for segment, base in zip(self.snapshot.segments, self.snapshot.bases, strict=False):
            codes, numbers = segment.languages
            visible = np.bincount(numbers, self.visible[base : base + segment.count]).astype(int)
            counts.update(dict(zip(codes, visible.tolist(), strict=True)))
        return main_languages(counts)
