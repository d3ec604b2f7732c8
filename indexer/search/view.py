"""The index as one kind of searcher sees it under one set of weights: what all their queries share.

Every statistic is taken over the visible documents alone. So deleted documents leave no trace, and an
updated index scores as a rebuilt one; nor do private pages leave one in what the public is told.
"""

from copy import copy
from datetime import UTC, date, datetime
from functools import cached_property
from math import log1p

import numpy as np

from indexer.config.ranking import FuzzySettings, RankingSettings
from indexer.index.arrays import Array
from indexer.index.document import UNDATED
from indexer.index.labels import PRIVATE
from indexer.index.sketches import families
from indexer.index.snapshot import Snapshot
from indexer.search.request import Access

_HALF_POPULAR = 10
"""Incoming links that earn half of what links can."""
_HALF_LIFE = 365 * 86400
_MAIN_LANGUAGE_SHARE = 0.2


def midnight(day: date) -> int:
    return int(datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp())


class View:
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
    def slot_weights(self) -> Array:
        """What one occurrence in each slot adds to BM25F's term frequency (Robertson and Zaragoza, 2009).

        A field's average length is that among the documents which have the field.
        """
        weights = np.zeros((self.snapshot.count, self.layout.slots), np.float32)
        lengths = self.snapshot.column("lengths").reshape(-1, self.layout.slots)
        for number, field in enumerate(self.layout.fields):
            length = lengths[:, number] * self.visible
            average = length.sum() / max(1, np.count_nonzero(length)) or 1
            dilution = 1 - field.length_effect + field.length_effect * length / average
            weights[:, number] = self.visible * self.field_weights[number] / dilution
        return weights.ravel()

    @cached_property
    def for_sentences(self) -> "View":
        """With the square root of each field's weight. A long query says what a page is about rather than what
        it is called, and one of its many words in a title means little."""
        flatter = copy(self)
        vars(flatter).pop("slot_weights", None)
        flatter.field_weights, flatter.families = np.sqrt(self.field_weights), self.families
        return flatter

    def idf(self, holders: int) -> float:
        return log1p((self.visible_count - holders + 0.5) / (holders + 0.5))

    def saturated(self, frequencies: Array) -> Array:
        k1 = self.ranking.saturation
        saturated: Array = frequencies * (k1 + 1) / (frequencies + k1)
        return saturated

    @cached_property
    def popularity(self) -> Array:
        """The share that links add to each document's score."""
        backlinks = self.snapshot.column("backlinks")
        shares: Array = self.ranking.backlinks * backlinks / (backlinks + float(_HALF_POPULAR))
        return shares

    @cached_property
    def recency(self) -> Array:
        age = np.clip(midnight(self._today) - self.snapshot.dates, 0, 1000 * _HALF_LIFE)
        shares: Array = self.ranking.date * 0.5 ** (age / _HALF_LIFE) * (self.snapshot.dates != UNDATED)
        return shares

    @cached_property
    def boosts(self) -> Array:
        boosts: Array = 1 + self.popularity + self.recency
        return boosts

    @cached_property
    def families(self) -> Array | None:
        """For each document that has near-identical ones, a positive number that it shares with them; else 0."""
        shown = self.visible.nonzero()[0]
        if not len(shown):
            return None
        family = families(*(self.snapshot.column(name)[shown] for name in ("sketches", "titles", "ids")))
        numbers = np.zeros(self.snapshot.count, np.int64)
        numbers[shown] = (family + 1) * (np.bincount(family)[family] > 1)
        return numbers if numbers.any() else None

    @cached_property
    def main_languages(self) -> list[str]:
        codes, counts = np.unique(self.snapshot.column("languages")[self.visible], return_counts=True)
        known = codes != b"" if len(codes) else np.zeros(0, bool)
        return [
            code.decode() for code in codes[known & (counts >= _MAIN_LANGUAGE_SHARE * counts[known].sum())]
        ]
