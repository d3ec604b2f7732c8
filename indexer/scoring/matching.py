"""Evaluates a query tree on whole arrays: which documents match, and their BM25F scores."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import reduce
from operator import and_, or_
from typing import NamedTuple

import numpy as np

from indexer.index.arrays import Array, ranges
from indexer.kernels import compiling
from indexer.kernels.frequencies import add_scores
from indexer.kernels.positions import in_reading_order
from indexer.query.tree import All, Either, Enough, Form, Label, Node, Not, Pages, Query, Term
from indexer.scoring.context import PREFERENCE, ScoringContext
from indexer.scoring.term_frequencies import TermFrequencies
from indexer.scoring.variants import check_variant_count

_NO_WEIGHTS = np.zeros(0)


class Places(NamedTuple):
    """The occurrences of a query's terms in some documents, in reading order."""

    places: Array
    """`slot << 32 | position`"""
    terms: Array
    weights: Array
    widths: Array

    def where(self, chosen: Array) -> "Places":
        return Places(self.places[chosen], self.terms[chosen], self.weights[chosen], self.widths[chosen])


class Matching:
    def __init__(
        self,
        context: ScoringContext,
        query: Query,
        look_up: Callable[[ScoringContext, Term, int], TermFrequencies] = TermFrequencies,
        doc_freqs: Sequence[int] = (),
    ) -> None:
        """`look_up` may be a cache. `doc_freqs` are those of the whole index, if the snapshot is only a part."""
        compiling.expect(context.snapshot.size)
        self.context, self.terms, self._look_up = context, query.terms, look_up
        self._variant_count = 0
        self._known: dict[tuple[tuple[Form, ...], str | None], TermFrequencies] = {}
        self.matches = self._evaluate(query.tree) & context.visible
        self.frequencies = list(map(self._frequencies_of, self.terms))
        self.doc_freqs = doc_freqs or [frequencies.doc_freq for frequencies in self.frequencies]
        self.weights = list(map(context.statistics.term_weight, self.terms, self.doc_freqs))
        self._meaning: Array | None = None
        if query.meaning_scores:
            self._meaning = np.zeros(context.snapshot.count + 1, np.float32)  # the last is for unknown ids
            documents = context.snapshot.documents_with(list(query.meaning_scores))
            self._meaning[documents] = list(query.meaning_scores.values())
        self.boosts = context.boosts
        if query.preferred:
            is_preferred = context.snapshot.labelled(query.preferred)
            self.boosts = np.where(is_preferred, PREFERENCE * self.boosts, self.boosts)

    def scores(self, documents: Array) -> Array:
        """BM25F and meaning, times the boosts: all of a score that needs no positions."""
        scores = self.meaning_scores(documents)
        for weight, frequencies in zip(self.weights, self.frequencies, strict=True):
            add_scores(frequencies.of(documents), weight, self.context.ranking.saturation, scores)
        scores *= self.boosts.take(documents)
        return scores

    def meaning_scores(self, documents: Array) -> Array:
        return (
            np.zeros(len(documents), np.float32) if self._meaning is None else self._meaning.take(documents)
        )

    def places(self, documents: Array) -> Places:
        """Reads the positions of the terms in some documents, which are ascending."""
        shares, stride = self.context.snapshot.by_segment(documents), self.context.layout.slots
        places, weights = [documents[:0]], [_NO_WEIGHTS]
        parts: list[int] = []
        for number, frequencies in enumerate(self.frequencies):
            for found in frequencies.find(shares, stride):
                places.append(found.places)
                weights.append(found.weights)
                parts += len(found.places), number, found.width
        joined = np.concatenate(places)
        order = joined.argsort(kind="stable")
        return Places(*in_reading_order(joined, np.concatenate(weights), np.array(parts, np.int64), order))

    def words_starting(self, prefix: str, among: Array) -> dict[str, float]:
        """The words that have a prefix, and how prominent each is in the documents that are marked."""
        context, stride = self.context, self.context.layout.slots
        counts: defaultdict[str, float] = defaultdict(float)
        segments, bases = context.snapshot.segments, context.snapshot.bases
        for segment, base, visible in zip(segments, bases, context.visible_terms, strict=False):
            vocabulary, postings = segment.vocabulary, segment.postings
            terms = vocabulary.starting_with(prefix, bool(context.fuzzy.accents))
            terms = terms[(vocabulary.word_lengths[terms] > 0) & visible.mask(terms)]
            starts = postings.starts[terms].astype(np.int64)
            sizes = postings.starts[terms + 1].astype(np.int64) - starts
            slots = postings.slots[ranges(starts, sizes)].astype(np.int64) + base * stride
            # A word that titles and headings use is what people look for.
            worth = context.field_weights[slots % stride] * (
                among[slots // stride] & context.quoted_slots[slots]
            )
            totals = np.bincount(np.arange(len(terms)).repeat(sizes), worth, len(terms))
            # Every word is added up, since one that leads in no segment may lead in all of them together.
            for word, total in zip(
                vocabulary.lines(terms[totals > 0]), totals[totals > 0].tolist(), strict=True
            ):
                counts[word] += total
        # Rounding hides the order in which the segments were added.
        return dict(zip(counts, np.round(list(counts.values()), 6).tolist(), strict=True))

    def _evaluate(self, node: Node) -> Array:
        match node:
            case Term():
                return self._frequencies_of(node).held()
            case Label():
                return self.context.snapshot.labelled(node.labels)
            case Enough():
                held = np.zeros(self.context.snapshot.count, np.float32)
                for term, weight in zip(node.terms, node.weights, strict=True):
                    held += self._frequencies_of(term).held() * np.float32(weight)
                return held >= node.least
            case Pages():
                named = np.zeros(self.context.snapshot.count + 1, bool)  # the last is for unknown ids
                named[self.context.snapshot.documents_with(node.ids)] = True
                return named[:-1]
            case Not():
                return ~self._evaluate(node.excluded)
            case All():
                required = map(self._evaluate, node.required)
                return reduce(and_, required) if node.required else self.context.visible
            case Either():
                nothing = np.zeros(self.context.snapshot.count, bool)
                return reduce(or_, map(self._evaluate, node.choices), nothing)

    def _frequencies_of(self, term: Term) -> TermFrequencies:
        key = term.forms, term.field
        if (frequencies := self._known.get(key)) is None:
            frequencies = self._known[key] = self._look_up(self.context, term, self._variant_count)
            self._variant_count += frequencies.variant_count
            check_variant_count(self._variant_count, term)
        return frequencies
