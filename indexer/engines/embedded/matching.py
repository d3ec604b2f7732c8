"""Evaluates a query tree on whole arrays: which documents match, and their BM25F scores."""

from functools import reduce
from operator import and_, or_
from typing import NamedTuple

import numpy as np

from indexer.engines.embedded.scoring_context import ScoringContext
from indexer.engines.embedded.term_frequencies import TermFrequencies
from indexer.engines.embedded.variants import check_variant_count
from indexer.index.arrays import Array
from indexer.query.tree import All, Either, Form, Label, Node, Not, Term, sought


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
    def __init__(self, view: ScoringContext, tree: Node) -> None:
        self._view, self._variant_count = view, 0
        self._evidence: dict[tuple[tuple[Form, ...], str | None], TermFrequencies] = {}
        self.matches = self._evaluate(tree) & view.visible
        in_order = sorted(sought(tree), key=lambda term: term.span)
        self.terms = list({(term.forms, term.field): term for term in in_order}.values())
        self.evidence = [self._evidence_of(term) for term in self.terms]
        self.weights = [
            view.idf(term, evidence.holder_count) * (view.ranking.common_words if term.common else 1)
            for term, evidence in zip(self.terms, self.evidence, strict=True)
        ]
        """Each term's rarity; less if it is a common word."""

    def scores(self, documents: Array) -> Array:
        scores = np.zeros(len(documents), np.float32)
        for weight, evidence in zip(self.weights, self.evidence, strict=True):
            scores += self._view.saturated(evidence.frequencies(documents), weight)
        return scores

    def places(self, documents: Array) -> Places:
        shares, stride = self._view.snapshot.by_segment(documents), self._view.layout.slots
        parts = [
            (*found.places(), number, found.width)
            for number, evidence in enumerate(self.evidence)
            for found in evidence.find(shares, stride)
        ]
        places, weights, terms, widths = zip(*parts or [(documents[:0], np.zeros(0), 0, 0)], strict=True)
        kinds = np.array([terms, widths]).repeat([len(each) for each in places], axis=1)
        joined = Places(np.concatenate(places), kinds[0], np.concatenate(weights), kinds[1])
        joined = joined.where(joined.places.argsort(kind="stable"))
        # Where one word matches twice, the order of the two must not depend on the segment.
        if np.count_nonzero(joined.places[1:] == joined.places[:-1]):
            joined = joined.where(np.lexsort((joined.weights, joined.widths, joined.terms, joined.places)))
        return joined

    def _evaluate(self, node: Node) -> Array:
        match node:
            case Term():
                return self._evidence_of(node).held()
            case Label():
                return self._view.snapshot.labelled(node.labels)
            case Not():
                return ~self._evaluate(node.excluded)
            case All():
                return (
                    reduce(and_, map(self._evaluate, node.required)) if node.required else self._view.visible
                )
            case Either():
                return reduce(
                    or_, map(self._evaluate, node.choices), np.zeros(self._view.snapshot.count, bool)
                )

    def _evidence_of(self, term: Term) -> TermFrequencies:
        key, recent = (term.forms, term.field), self._view.recent_terms
        if key not in self._evidence:
            if (evidence := recent.get(key)) is None:
                evidence = TermFrequencies(self._view, term, self._variant_count)
                recent.put(key, evidence, evidence.size)
            self._evidence[key] = evidence
            self._variant_count += evidence.variant_count
            check_variant_count(self._variant_count, term)
        return self._evidence[key]
