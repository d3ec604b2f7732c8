"""Finds where a form of a query's term occurs in a segment."""

from typing import NamedTuple

import numpy as np

from indexer.analysis.gaps import marks_unless_spaced
from indexer.config.ranking import FuzzySettings
from indexer.index.arrays import Array, run_starts
from indexer.index.segment import Segment
from indexer.kernels.frequencies import add_frequencies, mark_documents, posting_frequencies, slot_weights
from indexer.kernels.postings import ANY_FIELD, weights_at, word_places
from indexer.query.tree import Form
from indexer.scoring.context import Weighing
from indexer.scoring.variants import Variants, mark_variants, word_variants
from indexer.scoring.visible_terms import VisibleTerms

EVERY_DOCUMENT = np.zeros(0, np.int64)


class Occurrences(NamedTuple):
    """In no particular order. A place is `slot << 32 | position`."""

    places: Array
    weights: Array
    width: int = 1
    """Words to an occurrence."""


class _Word:
    """The runs of postings, one for each of a word's variants. `arrays` are the first arguments of its kernels."""

    __slots__ = ("_positions", "arrays", "size")

    def __init__(self, segment: Segment, found: Variants, field: int = ANY_FIELD, scale: float = 1.0) -> None:
        start_of, (languages, numbers) = segment.start_of, segment.languages
        bounds = [start_of[term + side] for term in found.terms for side in (0, 1)]
        self.size: int = sum(bounds[1::2]) - sum(bounds[::2])
        weights = np.array(found.weights, np.float64)
        if found.endings:
            weights = weights.repeat(len(languages))
            for term, language, weight in found.endings:
                weights[term * len(languages) + language] = weight
        if scale != 1:
            weights *= scale
        slots, firsts, self._positions = segment.wide_postings
        self.arrays = slots, firsts, numbers, np.array(bounds, np.int64), weights, segment.layout.slots, field

    def places(self, documents: Array) -> tuple[Array, Array]:
        return word_places(*self.arrays, self._positions, documents)

    def weights_at(self, places: Array) -> Array:
        return weights_at(*self.arrays, self._positions, places)


class Located:
    """A form as one segment has it. Making one reads the vocabulary, and no positions."""

    __slots__ = ("_among", "_form", "_segment", "_words", "lookalikes", "may_occur")

    def __init__(
        self,
        segment: Segment,
        visible: VisibleTerms,
        form: Form,
        field: str | None,
        fuzzy: FuzzySettings,
        among: Array | None = None,
    ) -> None:
        """`among` marks the only documents of the segment in which the form counts."""
        self._segment, self._form, self._among = segment, form, among
        number = segment.layout.numbers[field] if field else ANY_FIELD
        found = [
            word_variants(segment, visible, word, form.match_at(place), fuzzy)
            for place, word in enumerate(form.words)
        ]
        self.lookalikes = [each.lookalikes for each in found]
        """For each of the form's words."""
        self.may_occur = all(each.terms for each in found)
        weight = form.weight if len(found) == 1 else 1.0
        self._words = [_Word(segment, each, number, weight) for each in found] if self.may_occur else []

    @property
    def size(self) -> int:
        """It has at most so many postings."""
        return min(word.size for word in self._words)

    @property
    def is_plain(self) -> bool:
        """Whether its postings tell all: it is a single word, and counts in every document."""
        return len(self._words) == 1 and self._among is None

    def frequencies(self, weighing: Weighing) -> tuple[Array, Array]:
        """Documents, some more than once, and what is added to the frequency in each."""
        if not self.is_plain:
            (places, weights, _), stride = self.find(), self._segment.layout.slots
            weights = weights * slot_weights(*weighing, stride, places, 0)
            counts = weights.nonzero()[0]
            return (places[counts] >> 32) // stride, weights[counts]
        lengths, body_lengths, kinds, dilutions = weighing
        return posting_frequencies(*self._words[0].arrays, lengths, body_lengths, kinds, dilutions)

    def add_frequencies(self, weighing: Weighing, documents: Array, sums: Array) -> None:
        """Of a plain form: in some ascending documents, or in all if none is given."""
        lengths, body_lengths, kinds, dilutions = weighing
        add_frequencies(*self._words[0].arrays, lengths, body_lengths, kinds, dilutions, documents, sums)

    def mark_documents(self, weighing: Weighing, marks: Array) -> None:
        """Of a plain form."""
        mark_documents(*self._words[0].arrays, weighing.kinds, weighing.dilutions, marks)

    def find(self, documents: Array = EVERY_DOCUMENT) -> Occurrences:
        """The form's occurrences in all the segment's documents, or in some, which are ascending."""
        first, *others = self._words
        found = self._in_sequence(documents) if others else Occurrences(*first.places(documents))
        if self._among is None:
            return found
        counts = self._among[(found.places >> 32) // self._segment.layout.slots]
        return Occurrences(found.places[counts], found.weights[counts], found.width)

    def _in_sequence(self, documents: Array) -> Occurrences:
        """Where each word stands right after the one before, or for pieces at its place. The rarest goes first."""
        step = 0 if self._form.match == "pieces" else 1
        rarest, *others = sorted(range(len(self._words)), key=lambda n: self._words[n].size)
        places, weights = _distinct(*self._words[rarest].places(documents))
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
        return Occurrences(places, weights * self._form.weight, 1 + step * len(others))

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
