"""Finds where a form of a query's term occurs in a segment."""

from typing import NamedTuple

import numpy as np

from indexer.index.arrays import Array, ranges, run_starts
from indexer.index.segment import Segment
from indexer.query.tree import Form, Match
from indexer.search.variants import Expander, Variants

_FEW_TERMS = 24
"""Up to so many, slicing term by term beats building an index array."""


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
        places += self.positions[ranges(self.firsts.astype(np.int64), counts)]
        return places, self.weights.repeat(counts)


def find(segment: Segment, form: Form, expander: Expander) -> Found | None:
    words = []
    for place, word in enumerate(form.words):
        terms = expander.variants(segment, word, _match_at(form, place))
        if not terms.terms:
            return None
        words.append(_postings(segment, terms))
    found = (
        words[0]
        if len(words) == 1
        else _in_sequence(words, int(form.match != "pieces"), segment.count * segment.layout.slots)
    )
    if form.match == "pieces":  # one name, however many of its pieces were asked for
        found = found._replace(weights=found.weights ** (1 / len(words)))
    return found if form.weight == 1 else found._replace(weights=found.weights * form.weight)


def _match_at(form: Form, place: int) -> Match:
    if form.match == "part" and place > 0:
        return "prefix" if place == len(form.words) - 1 else "word"
    return "word" if form.match == "prefix" and place < len(form.words) - 1 else form.match


def _postings(segment: Segment, variants: Variants) -> Found:
    starts, slots, firsts, positions = segment.postings
    if len(variants.terms) <= _FEW_TERMS:
        spans = [(segment.start_of[term], segment.start_of[term + 1]) for term in variants.terms]
        sizes = np.array([end - begin for begin, end in spans])
        slots = np.concatenate([slots[begin:end] for begin, end in spans], dtype=np.int64)
        counts = np.concatenate([firsts[begin + 1 : end + 1] for begin, end in spans])
        firsts = np.concatenate([firsts[begin:end] for begin, end in spans])
    else:
        terms = np.array(variants.terms)
        sizes = (starts[terms + 1] - starts[terms]).astype(np.int64)
        chosen = ranges(starts[terms].astype(np.int64), sizes)
        slots, counts, firsts = slots[chosen].astype(np.int64), firsts[1:][chosen], firsts[chosen]
    counts -= firsts
    weights = np.array(variants.weights)
    if not variants.endings:
        return Found(slots, weights.repeat(sizes), counts, firsts, positions)
    codes, languages = segment.languages
    by_language = weights.repeat(len(codes))
    for term, language, weight in variants.endings:
        by_language[term * len(codes) + language] = weight
    cells = (
        np.arange(0, len(by_language), len(codes)).repeat(sizes) + languages[slots // segment.layout.slots]
    )
    weights = by_language[cells]
    found = Found(slots, weights, counts, firsts, positions)
    return found if weights.all() else found.where(weights.nonzero()[0])


def _in_sequence(words: list[Found], step: int, slot_count: int) -> Found:
    """Where each word stands `step` positions after the one before. Works from the rarest word up."""
    order = sorted(range(len(words)), key=lambda n: len(words[n].slots))
    slots = words[order[0]].slots
    for n in order[1:]:
        slots = words[n].slots[_marked(slots, slot_count)[words[n].slots]]
    places = weights = np.zeros(0, np.int64)
    for n in order:
        next_places, next_weights = _distinct(
            words[n].where(_marked(slots, slot_count)[words[n].slots].nonzero()[0])
        )
        next_places -= n * step
        if n == order[0] or not len(next_places):
            places, weights = next_places, next_weights
        else:
            nearest = np.minimum(next_places.searchsorted(places), len(next_places) - 1)
            follows = (next_places[nearest] == places).nonzero()[0]
            places, weights = places[follows], weights[follows] * next_weights[nearest[follows]]
        slots = (places + n * step) >> 32
    count = len(places)
    width = 1 + step * (len(words) - 1)
    return Found(slots, weights, np.ones(count, np.int64), np.arange(count), places & 0xFFFFFFFF, width)


def _marked(slots: Array, slot_count: int) -> Array:
    marks = np.zeros(slot_count, bool)
    marks[slots] = True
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
