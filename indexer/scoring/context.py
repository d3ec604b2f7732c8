"""What all queries of one kind of searcher share: the index's statistics, and the weights made of them.

Every statistic is taken over the visible pages alone. So deleted pages leave no trace, and an updated index
scores as a rebuilt one; nor do private pages leave a trace in what the public is told.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from math import log1p, sqrt
from typing import NamedTuple

import numpy as np

from indexer.analysis.joining import Part
from indexer.config.ranking import MAX_BOOST, Boost, FuzzySettings, RankingSettings
from indexer.index.arrays import Array
from indexer.index.snapshot import Snapshot
from indexer.kernels.frequencies import saturated, slot_weights
from indexer.model.document import UNDATED, midnight
from indexer.model.filters import ARCHIVE, LISTING, NO_SNIPPET, SIDE_PAGE
from indexer.query.tree import Term
from indexer.schema import LISTED_FIELDS, Layout
from indexer.scoring.recent_sums import RecentSums
from indexer.scoring.variants import has_part
from indexer.scoring.visible_terms import VisibleTerms

HALF_POPULAR = 10
"""The number of incoming links that earns half of what links can."""
HALF_LIFE = 365 * 86400
PREFERENCE = 2.0
"""What the score of a page on a preferred site is multiplied by."""
_CACHED_PARTS = 8192
_PLAIN, _LISTING = 1, 2
"""The kinds of documents. Those that the searcher may not see are 0."""


class Weighing(NamedTuple):
    """What weighs the slots of one segment: see `indexer.kernels.frequencies`."""

    lengths: Array
    body_lengths: Array
    kinds: Array
    dilutions: Array


class Statistics(NamedTuple):
    layout: Layout
    ranking: RankingSettings
    fuzzy: FuzzySettings
    today: date
    page_count: int
    average_lengths: Mapping[int, float]
    """By field number, among the pages that have the field. A field that no page has is left out."""
    boosts: Sequence[Boost] = ()

    @property
    def word_count(self) -> float:
        """Of all bodies, roughly."""
        return self.page_count * self.average_lengths.get(self.layout.numbers["body"], 0.0)

    def term_weight(self, term: Term, doc_freq: int) -> float:
        """The term's idf, lowered if it is a common word."""
        doc_freq = min(doc_freq, self.page_count)  # a server may have taken in pages since they were counted
        idf = log1p((self.page_count - doc_freq + 0.5) / (doc_freq + 0.5))
        return idf * term.weight * (self.ranking.common_words if term.common else 1)

    def field_weights(self, is_sentence: bool) -> list[float]:
        """The weights by field number, or for a sentence their square roots. A long query says what a page is
        about rather than what it is called, and one of its many words in a title means little."""
        weights = [self.ranking.weights.get(field.name, field.weight) for field in self.layout.fields]
        return list(map(sqrt, weights)) if is_sentence else weights


class ScoringContext:
    """The snapshot is the whole index, or a few pages of it that are to score as they do among all."""

    def __init__(self, snapshot: Snapshot, visible: Array, statistics: Statistics, is_sentence: bool) -> None:
        self.snapshot, self.visible, self.statistics = snapshot, visible, statistics
        self.layout, self.ranking, self.fuzzy = statistics.layout, statistics.ranking, statistics.fuzzy
        self.has_names = np.array(self.layout.has_names)
        self.field_weights = np.array([*statistics.field_weights(is_sentence), 0.0])  # labels weigh nothing
        self.recent_sums = RecentSums()

    @cached_property
    def weighing(self) -> list[Weighing]:
        """By segment."""
        effects = np.array([field.length_effect for field in self.layout.fields] + [0.0])
        averages = [self.statistics.average_lengths.get(n, 1.0) for n in range(self.layout.slots)]
        weights = np.array([np.zeros(self.layout.slots), self.field_weights, self.field_weights])
        weights[_LISTING, [self.layout.numbers[name] for name in LISTED_FIELDS]] *= self.ranking.listed_text
        dilutions = np.zeros((*weights.shape, 2))
        dilutions[:, :, 0] = np.inf
        by_field = np.column_stack([1 - effects, effects / averages])
        np.divide(by_field, weights[:, :, None], out=dilutions, where=weights[:, :, None] > 0)
        kinds = np.where(self.is_listing, np.uint8(_LISTING), np.uint8(_PLAIN)) * self.visible
        return [
            Weighing(
                each.columns.lengths.ravel(),
                each.body_lengths,
                kinds[base : base + each.count],
                dilutions.ravel(),
            )
            for each, base in zip(self.snapshot.segments, self.snapshot.bases, strict=False)
        ]

    @cached_property
    def is_listing(self) -> Array:
        return self.snapshot.labelled([LISTING])

    @cached_property
    def demotions(self) -> dict[str, tuple[Array, float]]:
        """By what they are: which documents lose some of their score, and the share that they keep."""
        ends = self.snapshot.column("event_ends")
        return {
            "an archive": (self.snapshot.labelled([ARCHIVE]), self.ranking.archives),
            "a side page": (self.snapshot.labelled([SIDE_PAGE]), self.ranking.side_pages),
            "a past event, or news of a past year": (
                (ends != 0) & (ends < midnight(self.statistics.today)),
                self.ranking.past_events,
            ),
        }

    def weights_at(self, places: Array) -> Array:
        """What an occurrence at each place adds to BM25F's term frequency. Their segments must be ascending."""
        stride, bases = self.layout.slots, self.snapshot.bases
        if len(bases) == 2:
            return slot_weights(*self.weighing[0], stride, places, 0)
        bounds = pairwise(places.searchsorted(np.array(bases) * stride << 32).tolist())
        parts = [
            slot_weights(*weighing, stride, places[start:stop], base)
            for weighing, base, (start, stop) in zip(self.weighing, bases, bounds, strict=False)
            if start < stop
        ]
        return np.concatenate(parts) if parts else np.zeros(0)

    @cached_property
    def visible_terms(self) -> list[VisibleTerms]:
        """By segment."""
        return [
            VisibleTerms(segment, self.visible[base : base + segment.count])
            for segment, base in zip(self.snapshot.segments, self.snapshot.bases, strict=False)
        ]

    @cached_property
    def has_part(self) -> list[Callable[[Part], bool]]:
        """By segment. Many words begin or end alike, so their splits ask for the same parts."""
        return [lru_cache(_CACHED_PARTS)(partial(has_part, segment)) for segment in self.snapshot.segments]

    @cached_property
    def quoted_slots(self) -> Array:
        """By slot: whether its words may be offered as completions and corrections."""
        by_kind = np.zeros((2, self.layout.slots), bool)
        by_kind[0, self.layout.quoted(allows_snippets=True)] = True
        by_kind[1, self.layout.quoted(allows_snippets=False)] = True
        quoted: Array = by_kind[self.snapshot.labelled([NO_SNIPPET]).astype(np.intp)] & self.visible[:, None]
        return quoted.ravel()

    def saturated(self, frequencies: Array, weight: float) -> Array:
        """BM25's score for these term frequencies."""
        return saturated(frequencies, weight, self.ranking.saturation)

    def popularity(self, documents: Array | slice) -> Array:
        """The share that links add to each document's score."""
        backlinks = self.snapshot.column("backlinks")[documents]
        shares: Array = self.ranking.backlinks * backlinks / (backlinks + float(HALF_POPULAR))
        return shares

    def recency(self, documents: Array | slice) -> Array:
        """The share that its date adds to each document's score. Of two coming events, the sooner gains more."""
        dates = self.snapshot.dates[documents]
        age = np.minimum(np.abs(midnight(self.statistics.today) - dates), 1000 * HALF_LIFE)
        shares: Array = self.ranking.date * 0.5 ** (age / HALF_LIFE) * (dates != UNDATED)
        return shares

    @cached_property
    def factors(self) -> Array:
        """What the operator multiplies each document's score by."""
        factors = np.ones(self.snapshot.count)
        for boost in self.statistics.boosts:
            factors[self.snapshot.passing(boost.pages)] *= boost.factor
        capped: Array = np.minimum(factors, MAX_BOOST).astype(np.float32)
        return capped

    @cached_property
    def boosts(self) -> Array:
        boosts: Array = (1 + self.popularity(slice(None)) + self.recency(slice(None))) * self.factors
        for is_demoted, kept in self.demotions.values():
            boosts[is_demoted] *= kept
        return boosts.astype(np.float32)
