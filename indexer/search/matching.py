"""Evaluates a query tree on whole arrays: which documents match, and their BM25F scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from indexer.index.arrays import Array
from indexer.query.tree import All, Either, Form, Label, Node, Not, Term, sought
from indexer.search.occurrences import Found, find
from indexer.search.variants import Expander
from indexer.search.view import View


class Evidence(NamedTuple):
    """One term's occurrences in all segments, with slots numbered through the snapshot."""

    found: list[tuple[Found, Array]]
    """Each with its postings' documents."""
    frequencies: Array
    """By document: occurrences, weighted by variant, field and length."""
    holders: Array
    weight: float
    """Its rarity; less if it is a common word."""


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
    def __init__(self, view: View, tree: Node) -> None:
        self._view, self._expander = view, Expander(view.fuzzy)
        self._evidence: dict[tuple[tuple[Form, ...], str | None], Evidence] = {}
        self.matches = self._evaluate(tree) & view.visible
        in_order = sorted(sought(tree), key=lambda term: term.span)
        self.terms = list({(term.forms, term.field): term for term in in_order}.values())
        self.evidence = [self._evidence_of(term) for term in self.terms]

    def term_scores(self, evidence: Evidence, documents: Array) -> Array:
        return evidence.weight * self._view.saturated(evidence.frequencies[documents])

    def scores(self, documents: Array) -> Array:
        scores = np.zeros(len(documents))
        for evidence in self.evidence:
            scores += self.term_scores(evidence, documents)
        return scores

    def places(self, documents: Array | Sequence[int]) -> Places:
        wanted = np.zeros(self._view.snapshot.count, bool)
        wanted[documents] = True
        places, weights = [np.zeros(0, np.int64)], [np.zeros(0)]
        kinds = [(0, 0, 0)]
        for number, evidence in enumerate(self.evidence):
            for found, owners in evidence.found:
                more_places, more_weights = found.where(wanted.take(owners).nonzero()[0]).places()
                places.append(more_places)
                weights.append(more_weights)
                kinds.append((number, found.width, len(more_places)))
        terms, widths, counts = np.array(kinds).T
        joined = Places(
            np.concatenate(places), terms.repeat(counts), np.concatenate(weights), widths.repeat(counts)
        )
        joined = joined.where(joined.places.argsort(kind="stable"))
        # Where one word matches twice, the order of the two must not depend on the segment.
        if (joined.places[1:] == joined.places[:-1]).any():
            joined = joined.where(np.lexsort((joined.weights, joined.widths, joined.terms, joined.places)))
        return joined

    def _evaluate(self, node: Node) -> Array:
        match node:
            case Term():
                return self._evidence_of(node).holders
            case Label():
                return self._view.snapshot.labelled(node.labels)
            case Not():
                return ~self._evaluate(node.excluded)
            case All():
                matches = self._view.visible
                for child in node.required:
                    matches = matches & self._evaluate(child)
                return matches
            case Either():
                matches = np.zeros(self._view.snapshot.count, bool)
                for child in node.choices:
                    matches |= self._evaluate(child)
                return matches

    def _evidence_of(self, term: Term) -> Evidence:
        if (term.forms, term.field) not in self._evidence:
            self._evidence[term.forms, term.field] = self._gather(term)
        evidence = self._evidence[term.forms, term.field]
        return (
            evidence._replace(weight=evidence.weight * self._view.ranking.common_words)
            if term.common
            else evidence
        )

    def _gather(self, term: Term) -> Evidence:
        view, snapshot = self._view, self._view.snapshot
        all_found, frequencies = [], np.zeros(snapshot.count)
        for segment, base in zip(snapshot.segments, snapshot.bases, strict=False):
            for found in filter(None, (find(segment, form, self._expander) for form in term.forms)):
                if term.field:
                    found = found.where(found.slots % view.layout.slots == view.layout.numbers[term.field])
                owners = found.slots // view.layout.slots
                if base:
                    found = found._replace(slots=found.slots + base * view.layout.slots)
                worth = found.weights * found.counts
                worth *= view.slot_weights.take(found.slots)
                frequencies[base : base + segment.count] += np.bincount(owners, worth, segment.count)
                all_found.append((found, owners + base if base else owners))
        holders = frequencies > 0
        return Evidence(all_found, frequencies, holders, view.idf(int(np.count_nonzero(holders))))
