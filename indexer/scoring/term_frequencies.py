"""Sums the weighted frequency of one term in each document, whatever else the query holds."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from indexer.analysis.joining import Part, is_number
from indexer.index.arrays import Array, run_starts
from indexer.index.segment import Segment
from indexer.kernels.postings import looked_up
from indexer.query.splitting import split_forms
from indexer.query.tree import Form, Term
from indexer.scoring.context import ScoringContext
from indexer.scoring.occurrences import Located, Occurrences
from indexer.scoring.variants import MAX_VARIANTS, check_variant_count, part_keys

_FEW_POSTINGS = 12
"""A term with a posting for under one document in so many is summed sparsely: for its documents alone."""


class TermFrequencies:
    __slots__ = ("_bases", "_documents", "_frequencies", "_located", "doc_freq", "size", "variant_count")

    def __init__(self, context: ScoringContext, term: Term, spent: int) -> None:
        """`spent` is the number of variants that the query's other terms have."""
        self._bases = context.snapshot.bases
        self._located: dict[int, list[Located]] = {}
        """By segment: the forms that may occur in it; once summed, those that do."""
        self.variant_count = 0
        """Its words' lookalikes in visible documents, however those are spread over segments."""
        segments = context.snapshot.segments
        for form in (*term.forms, *split_forms(term, partial(_may_occur, context))):
            by_segment = [
                Located(segment, visible, form, term.field, context.fuzzy)
                for segment, visible in zip(segments, context.visible_terms, strict=True)
            ]
            if form in term.forms:  # hidden pages may be why a split is tried
                for lookalikes in zip(*(located.lookalikes for located in by_segment), strict=True):
                    self.variant_count += _distinct_count(segments, lookalikes)
                check_variant_count(spent + self.variant_count, term)
            for number, located in enumerate(by_segment):
                if located.may_occur:
                    self._located.setdefault(number, []).append(located)
        postings = sum(form.size for forms in self._located.values() for form in forms)
        self._documents: Array | None = None
        if postings * _FEW_POSTINGS < context.snapshot.count:
            self._documents, self._frequencies = self._sparse(context)
        else:
            self._frequencies = self._dense(context)
        self.doc_freq = int(np.count_nonzero(self._frequencies > 0))
        self.size = self._frequencies.nbytes * (1 if self._documents is None else 3)
        """Roughly, in bytes."""
        self.size += 500 + (1000 + 30 * self.variant_count) * len(self._located)

    def _worth(self, context: ScoringContext, number: int) -> tuple[Array, Array]:
        """The document of each posting in a segment, by the segment's numbers, and what the posting adds."""
        parts = [form.frequencies(context, self._bases[number]) for form in self._located[number]]
        forms = zip(self._located[number], parts, strict=True)
        self._located[number] = [form for form, (owners, _) in forms if len(owners)]
        return parts[0] if len(parts) == 1 else _joined(parts)

    def _dense(self, context: ScoringContext) -> Array:
        # Rounding to 32 bits hides the order in which each segment had the occurrences added.
        frequencies = np.zeros(self._bases[-1], np.float32)
        for number in self._located:
            start, stop = self._bases[number : number + 2]
            frequencies[start:stop] = np.bincount(*self._worth(context, number), stop - start)
        return frequencies

    def _sparse(self, context: ScoringContext) -> tuple[Array, Array]:
        parts = [(np.zeros(0, np.int64), np.zeros(0))]
        for number in self._located:
            owners, worth = self._worth(context, number)
            parts.append((owners + self._bases[number], worth))
        owners, worth = _joined(parts)
        order = owners.argsort(kind="stable")
        starts = run_starts(owners := owners[order])
        return owners[starts], np.add.reduceat(worth[order], starts).astype(np.float32)

    def held(self) -> Array:
        """Which documents have the term."""
        if self._documents is None:
            return self._frequencies > 0
        held = np.zeros(self._bases[-1], bool)
        held[self._documents] = self._frequencies > 0
        return held

    def of(self, documents: Array) -> Array:
        """The frequency in each: its occurrences, weighted by variant, field and length."""
        if self._documents is None:
            return self._frequencies.take(documents)
        return looked_up(self._documents, self._frequencies, documents)

    def find(self, shares: list[Array], stride: int) -> Iterator[Occurrences]:
        """Its occurrences in some documents of each segment, with slots numbered through the snapshot."""
        for number, forms in self._located.items():
            for form in forms if len(shares[number]) else ():
                found = form.find(shares[number])
                if number:
                    np.add(found.places, self._bases[number] * stride << 32, out=found.places)
                yield found


def _may_occur(context: ScoringContext, parts: Sequence[Part]) -> bool:
    """Whether a segment has all the parts. Most groups of digits exist somewhere, so they must also be in turn."""
    for number, segment in enumerate(context.snapshot.segments):
        has_key, languages = segment.vocabulary.has_key, segment.languages[0]
        for part in parts:
            if not any(map(has_key, part_keys(part, languages))):
                break
        else:
            if not is_number(parts):
                return True
            groups = Form(tuple(group for group, _ in parts), "exact")
            located = Located(segment, context.visible_terms[number], groups, None, context.fuzzy)
            if located.may_occur and len(located.find().places):
                return True
    return False


def _distinct_count(segments: Sequence[Segment], terms: Sequence[Array]) -> int:
    """Counts the different words among some terms of each segment. Past the limit, the count may be too low."""
    most = max(map(len, terms))
    if most > MAX_VARIANTS or most == sum(map(len, terms)):
        return most
    words = (segment.vocabulary.lines(own) for segment, own in zip(segments, terms, strict=True))
    return len(set[str]().union(*words))


def _joined(parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    owners, worth = zip(*parts, strict=True)
    return np.concatenate(owners), np.concatenate(worth)
