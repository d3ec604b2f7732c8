"""Finds where a form of a query's term occurs in a segment."""

from typing import NamedTuple

import numpy as np

from indexer.analysis.gaps import marks_unless_spaced
from indexer.config.ranking import FuzzySettings
from indexer.index.arrays import Array, ranges, run_starts
from indexer.index.segment import Segment
from indexer.query.tree import Form
from indexer.scoring.variants import Variants, mark_variants, word_variants
from indexer.scoring.visible_terms import VisibleTerms

_FEW_TERMS = 24
"""Up to so many, slicing term by term beats building an index array."""
_LOOK_UP = 16
"""Looking a document up in a term's postings costs as much as reading so many of them."""


class Found(NamedTuple):
    """Postings, in no particular order; a slot may come more than once."""

    slots: Array
    weights: Array
    """Of one occurrence."""
    counts: Array
    firsts: Array
    positions: Array
    """Posting p has the positions `firsts[p]:firsts[p] + counts[p]`."""
    width: int = 1
    """Words to an occurrence."""

    def where(self, chosen: Array) -> "Found":
        slots, weights, counts, firsts, positions, width = self
        return Found(slots[chosen], weights[chosen], counts[chosen], firsts[chosen], positions, width)

    def places(self) -> tuple[Array, Array]:
        """Each occurrence as `slot << 32 | position`, and its weight."""
        counts = self.counts.astype(np.int64)
        places = (self.slots << 32).repeat(counts)
        places += self.positions.take(ranges(self.firsts, counts))
        return places, self.weights.repeat(counts)


class _Word:
    """The runs of postings, one for each of a word's variants."""

    __slots__ = ("_begins", "_by_language", "_runs", "_segment", "_sizes", "_weights", "size")

    def __init__(self, segment: Segment, found: Variants) -> None:
        self._segment, self._weights = segment, np.array(found.weights)
        if len(found.terms) <= _FEW_TERMS:
            self._runs = [slice(segment.start_of[term], segment.start_of[term + 1]) for term in found.terms]
            self._begins = np.array([run.start for run in self._runs])
            self._sizes = np.array(sizes := [run.stop - run.start for run in self._runs])
            self.size: int = sum(sizes)
        else:
            self._runs = []
            starts, terms = segment.postings.starts, np.array(found.terms)
            self._begins = starts[terms].astype(np.int64)
            self._sizes = starts[terms + 1] - self._begins
            self.size = int(self._sizes.sum())
        self._by_language = None
        if found.endings:
            self._by_language = self._weights[:, None].repeat(len(segment.languages[0]), axis=1)
            for term, language, weight in found.endings:
                self._by_language[term, language] = weight

    def postings(self, documents: Array | None) -> Found:
        """The postings of all the segment's documents, or of some, which are ascending."""
        segment, stride = self._segment, self._segment.layout.slots
        _, slots, firsts, _ = segment.postings
        if documents is not None and self._runs and _LOOK_UP * len(documents) * len(self._runs) < self.size:
            # The last slot of a document holds its labels, and never a word.
            bounds = (documents * stride).astype(slots.dtype).repeat(2)
            bounds[1::2] += stride - 1
            edges = np.array([slots[run].searchsorted(bounds) for run in self._runs])
            sizes = edges[:, 1::2] - edges[:, ::2]
            chosen = ranges((edges[:, ::2] + self._begins[:, None]).ravel(), sizes.ravel())
            return self._chosen(chosen, np.add.reduce(sizes, axis=1))
        if self._runs:
            found = self._weighed(
                np.concatenate([slots[run] for run in self._runs], dtype=np.int64),
                np.concatenate([firsts[run] for run in self._runs]),
                np.concatenate([firsts[run.start + 1 : run.stop + 1] for run in self._runs]),
                self._sizes,
            )
        else:
            found = self._chosen(ranges(self._begins, self._sizes), self._sizes)
        if documents is None:
            return found
        return found.where(_marked(documents, segment.count).take(found.slots // stride).nonzero()[0])

    def _chosen(self, chosen: Array, per_run: Array) -> Found:
        _, slots, firsts, _ = self._segment.postings
        return self._weighed(slots[chosen].astype(np.int64), firsts[chosen], firsts[1:][chosen], per_run)

    def _weighed(self, slots: Array, firsts: Array, lasts: Array, per_run: Array) -> Found:
        segment = self._segment
        lasts -= firsts
        if self._by_language is None:
            return Found(slots, self._weights.repeat(per_run), lasts, firsts, segment.postings.positions)
        cells = np.arange(0, self._by_language.size, self._by_language.shape[1]).repeat(per_run)
        cells += segment.languages[1].take(slots // segment.layout.slots)
        found = Found(slots, self._by_language.take(cells), lasts, firsts, segment.postings.positions)
        return found if found.weights.all() else found.where(found.weights.nonzero()[0])


class Located:
    """A form as one segment has it. Making one reads the vocabulary, and no positions."""

    __slots__ = ("_field", "_form", "_segment", "_words", "lookalikes")

    def __init__(
        self, segment: Segment, visible: VisibleTerms, form: Form, field: str | None, fuzzy: FuzzySettings
    ) -> None:
        self._segment, self._form, self._field = segment, form, field
        self._words: list[_Word] = []
        self.lookalikes: list[Array] = []
        """For each of the form's words."""
        for place, word in enumerate(form.words):
            found = word_variants(segment, visible, word, form.match_at(place), fuzzy)
            self.lookalikes.append(found.lookalikes)
            if found.terms:
                self._words.append(_Word(segment, found))

    @property
    def may_occur(self) -> bool:
        return len(self._words) == len(self._form.words)

    @property
    def size(self) -> int:
        """It has at most so many postings."""
        return min(word.size for word in self._words)

    def find(self, documents: Array | None = None) -> Found:
        """The form's occurrences in all the segment's documents, or in some, which are ascending."""
        form, layout = self._form, self._segment.layout
        found = self._words[0].postings(documents) if len(self._words) == 1 else self._in_sequence(documents)
        if self._field:
            found = found.where(found.slots % layout.slots == layout.numbers[self._field])
        if form.match == "pieces":  # one name, however many of its pieces were asked for
            found = found._replace(weights=found.weights ** (1 / len(self._words)))
        return found if form.weight == 1 else found._replace(weights=found.weights * form.weight)

    def _in_sequence(self, documents: Array | None) -> Found:
        """Where each word stands right after the one before, or for pieces at its place. The rarest goes first."""
        step = 0 if self._form.match == "pieces" else 1
        count, stride = self._segment.count, self._segment.layout.slots
        order = sorted(range(len(self._words)), key=lambda n: self._words[n].size)
        words = {order[0]: self._words[order[0]].postings(documents)}
        slots = words[order[0]].slots
        if self._field:  # spares reading the positions in other fields
            slots = slots[slots % stride == self._segment.layout.numbers[self._field]]
        for n in order[1:]:
            if not len(slots):
                break
            is_few = documents is not None or _LOOK_UP * len(slots) < self._words[n].size
            candidates = _marked(slots // stride, count).nonzero()[0] if is_few else None
            words[n] = self._words[n].postings(candidates)
            slots = words[n].slots[_marked(slots, count * stride)[words[n].slots]]
        places, weights = np.zeros(0, np.int64), np.zeros(0)
        for n, word in words.items() if len(slots) else ():
            next_places, next_weights = _distinct(
                word.where(_marked(slots, count * stride)[word.slots].nonzero()[0])
            )
            next_places -= n * step
            if n == order[0] or not len(next_places):
                places, weights = next_places, next_weights
            else:
                nearest = np.minimum(next_places.searchsorted(places), len(next_places) - 1)
                follows = (next_places[nearest] == places).nonzero()[0]
                places, weights = places[follows], weights[follows] * next_weights[nearest[follows]]
            slots = (places + n * step) >> 32
        if len(places) and "spaced" in self._form.matches:
            stays = self._is_spaced(places)
            places, weights, slots = places[stays], weights[stays], slots[stays]
        width = 1 + step * (len(order) - 1)
        return Found(
            slots, weights, np.ones(len(places), np.int64), np.arange(len(places)), places & 0xFFFFFFFF, width
        )

    def _is_spaced(self, places: Array) -> Array:
        """Which occurrences have only a space after each of their `spaced` words."""
        segment, form = self._segment, self._form
        stays = np.ones(len(places), bool)
        documents = _marked((places >> 32) // segment.layout.slots, segment.count).nonzero()[0]
        for n in (n for n, match in enumerate(form.matches) if match == "spaced"):
            for mark in marks_unless_spaced(*form.words[n : n + 2]):
                if (found := mark_variants(segment, mark)).terms:
                    marked, _ = _Word(segment, found).postings(documents).places()
                    stays &= marked.searchsorted(places + n) == marked.searchsorted(places + n, "right")
        return stays


def _marked(numbers: Array, count: int) -> Array:
    marks = np.zeros(count, bool)
    marks[numbers] = True
    return marks


def _distinct(found: Found) -> tuple[Array, Array]:
    """Sorted places. Where a name matches by several of its pieces, the best counts."""
    places, weights = found.places()
    if (places[1:] > places[:-1]).all():
        return places, weights
    order = places.argsort(kind="stable")
    places = places[order]
    starts = run_starts(places)
    return places[starts], np.maximum.reduceat(weights[order], starts)
