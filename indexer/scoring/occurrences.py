"""Finds where a form of a query's term occurs in a segment."""

from typing import NamedTuple

import numpy as np

from indexer.analysis.gaps import marks_unless_spaced
from indexer.config.ranking import FuzzySettings
from indexer.index.arrays import Array, run_starts
from indexer.index.segment import Segment
from indexer.kernels.postings import ANY_FIELD, posting_frequencies, weights_at, word_places
from indexer.query.tree import Form
from indexer.scoring.context import ScoringContext
from indexer.scoring.variants import Variants, mark_variants, word_variants
from indexer.scoring.visible_terms import VisibleTerms

_EVERY_DOCUMENT = np.zeros(0, np.int64)


class Occurrences(NamedTuple):
    """In no particular order. A place is `slot << 32 | position`."""

    places: Array
    weights: Array
    width: int = 1
    """Words to an occurrence."""


class _Word:
    """The runs of postings, one for each of a word's variants, as `indexer.kernels.postings` reads them."""

    __slots__ = ("_arrays", "size")

    def __init__(self, segment: Segment, found: Variants) -> None:
        start_of, (languages, numbers) = segment.start_of, segment.languages
        bounds = [start_of[term + side] for term in found.terms for side in (0, 1)]
        self.size: int = sum(bounds[1::2]) - sum(bounds[::2])
        weights = np.array(found.weights, np.float64)
        if found.endings:
            weights = weights.repeat(len(languages))
            for term, language, weight in found.endings:
                weights[term * len(languages) + language] = weight
        slots, firsts, positions = segment.wide_postings
        runs = np.array(bounds, np.int64)
        self._arrays = slots, firsts, positions, numbers, runs, weights, segment.layout.slots

    def frequencies(self, field: int, slot_weights: Array, base: int) -> tuple[Array, Array]:
        return posting_frequencies(*self._arrays, field, slot_weights, base)

    def places(self, field: int, documents: Array) -> tuple[Array, Array]:
        return word_places(*self._arrays, field, documents)

    def weights_at(self, places: Array) -> Array:
        return weights_at(*self._arrays, places)


class Located:
    """A form as one segment has it. Making one reads the vocabulary, and no positions."""

    __slots__ = ("_field", "_form", "_segment", "_words", "lookalikes", "may_occur")

    def __init__(
        self, segment: Segment, visible: VisibleTerms, form: Form, field: str | None, fuzzy: FuzzySettings
    ) -> None:
        self._segment, self._form = segment, form
        self._field = segment.layout.numbers[field] if field else ANY_FIELD
        found = [
            word_variants(segment, visible, word, form.match_at(place), fuzzy)
            for place, word in enumerate(form.words)
        ]
        self.lookalikes = [each.lookalikes for each in found]
        """For each of the form's words."""
        self.may_occur = all(each.terms for each in found)
        self._words = [_Word(segment, each) for each in found] if self.may_occur else []

    @property
    def size(self) -> int:
        """It has at most so many postings."""
        return min(word.size for word in self._words)

    def frequencies(self, context: ScoringContext, base: int) -> tuple[Array, Array]:
        """Documents by the segment's numbers, some more than once, and what is added to the frequency in each.

        In the context, the segment's documents are numbered from `base` on.
        """
        if len(self._words) == 1:
            owners, added = self._words[0].frequencies(self._field, context.slot_weights, base)
            return owners, added if self._form.weight == 1 else added * self._form.weight
        places, weights, _ = self.find()
        slots = places >> 32
        return slots // context.layout.slots, weights * context.weights_of(
            slots + base * context.layout.slots
        )

    def find(self, documents: Array = _EVERY_DOCUMENT) -> Occurrences:
        """The form's occurrences in all the segment's documents, or in some, which are ascending."""
        if len(self._words) == 1:
            found = Occurrences(*self._words[0].places(self._field, documents))
        else:
            found = self._in_sequence(documents)
        return found if self._form.weight == 1 else found._replace(weights=found.weights * self._form.weight)

    def _in_sequence(self, documents: Array) -> Occurrences:
        """Where each word stands right after the one before, or for pieces at its place. The rarest goes first."""
        step = 0 if self._form.match == "pieces" else 1
        rarest, *others = sorted(range(len(self._words)), key=lambda n: self._words[n].size)
        places, weights = _distinct(*self._words[rarest].places(self._field, documents))
        places -= rarest * step
        for n in others:
            if len(places):
                weights = weights * self._words[n].weights_at(places + n * step)
                follows = weights.nonzero()[0]
                places, weights = places[follows], weights[follows]
        if len(places) and "spaced" in self._form.matches:
            stays = self._is_spaced(places)
            places, weights = places[stays], weights[stays]
        if not step:  # one name, however many of its pieces were asked for
            weights **= 1 / len(self._words)
        return Occurrences(places, weights, 1 + step * len(others))

    def _is_spaced(self, places: Array) -> Array:
        """Which occurrences have only a space after each of their `spaced` words."""
        segment, form = self._segment, self._form
        stays = np.ones(len(places), bool)
        for n in (n for n, match in enumerate(form.matches) if match == "spaced"):
            for mark in marks_unless_spaced(*form.words[n : n + 2]):
                if (found := mark_variants(segment, mark)).terms:
                    stays &= _Word(segment, found).weights_at(places + n) == 0
        return stays


def _distinct(places: Array, weights: Array) -> tuple[Array, Array]:
    """Sorts the places. Where a name matches by several of its pieces, the best counts."""
    if (places[1:] > places[:-1]).all():
        return places, weights
    order = places.argsort(kind="stable")
    places = places[order]
    starts = run_starts(places)
    return places[starts], np.maximum.reduceat(weights[order], starts)
