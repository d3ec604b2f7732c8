"""Sums the weighted frequency of one term in each document, whatever else the query holds."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from indexer.analysis.joining import Part, is_number
from indexer.index.arrays import Array
from indexer.index.segment import Segment
from indexer.kernels.frequencies import looked_up, summed
from indexer.query.splitting import split_forms
from indexer.query.tree import Form, Term
from indexer.scoring.context import ScoringContext
from indexer.scoring.occurrences import EVERY_DOCUMENT, Located, Occurrences
from indexer.scoring.variants import MAX_VARIANTS, check_variant_count

_FEW_POSTINGS = 40
"""A word with a posting for under one document in so many is summed for its documents alone."""
_MANY_POSTINGS = 20_000
"""A word with more is at first only counted, since the query's rarer words may leave few documents to score."""
_LOOK_UP = 12
"""Looking a document up in a word's postings costs as much as reading so many of them."""
_NO_SUMS = np.zeros(0, np.int64), np.zeros(0)


class TermFrequencies:
    """Phrases and rare words are summed at once. A frequent word is summed for the documents that are asked for."""

    __slots__ = (
        "_bits",
        "_context",
        "_dense",
        "_frequent",
        "_located",
        "_postings",
        "_sparse",
        "doc_freq",
        "size",
        "variant_count",
    )

    def __init__(self, context: ScoringContext, term: Term, spent: int) -> None:
        """`spent` is the number of variants that the query's other terms have."""
        self._context = context
        self.variant_count = 0
        """Its words' lookalikes in visible documents, however those are spread over segments."""
        self._located = self._locate(term, spent)
        """The forms that occur, each with the number of its segment."""
        words = [each for each in self._located if each[1].is_plain]
        self._postings = sum(form.size for _, form in words)
        self._frequent = words if self._postings * _FEW_POSTINGS >= context.snapshot.count else []
        self._sparse = self._sum_others()
        """Documents, ascending, and their frequencies from all forms but the frequent ones."""
        self._dense: Array | None = None
        self._bits: Array | None = None
        if not self._frequent:
            self.doc_freq = len(self._sparse[0])
        elif self._postings <= _MANY_POSTINGS:
            self._dense = self._sum(EVERY_DOCUMENT)
            self.doc_freq = int(np.count_nonzero(self._dense > 0))
        else:
            marks = self._marked()
            self._bits, self.doc_freq = np.packbits(marks), int(np.count_nonzero(marks))
        self.size = sum(each.nbytes for each in (*self._sparse, self._dense, self._bits) if each is not None)
        """Roughly, in bytes."""
        self.size += context.snapshot.count * sum(bool(form.within) for form in term.forms)
        self.size += 500 + (1000 + 30 * self.variant_count) * len(self._located)

    def _locate(self, term: Term, spent: int) -> list[tuple[int, Located]]:
        context, segments = self._context, self._context.snapshot.segments
        found = []
        for form in (*term.forms, *split_forms(term, partial(_may_occur, context))):
            among = context.snapshot.labelled(form.within) if form.within else None
            by_segment = [
                Located(
                    segment, visible, form, term.field, context.fuzzy, None if among is None else among[base:]
                )
                for segment, visible, base in zip(
                    segments, context.visible_terms, context.snapshot.bases, strict=False
                )
            ]
            if form in term.forms:  # hidden pages may be why a split is tried
                for lookalikes in zip(*(located.lookalikes for located in by_segment), strict=True):
                    self.variant_count += _distinct_count(segments, lookalikes)
                check_variant_count(spent + self.variant_count, term)
            found += [(number, located) for number, located in enumerate(by_segment) if located.may_occur]
        return found

    def _sum_others(self) -> tuple[Array, Array]:
        """Also forgets the forms that turn out to be in no visible document."""
        parts, bases = [], self._context.snapshot.bases
        for each in [each for each in self._located if each not in self._frequent]:
            number, form = each
            owners, added = form.frequencies(self._context.weighing[number])
            if len(owners):
                parts.append((owners + bases[number] if number else owners, added))
            else:
                self._located.remove(each)
        owners, added = (
            map(np.concatenate, zip(*parts, strict=True)) if parts[1:] else (parts or [_NO_SUMS])[0]
        )
        return summed(owners, added, owners.argsort(kind="stable"))

    def _marked(self) -> Array:
        context = self._context
        marks = np.zeros(context.snapshot.count, np.uint8)
        marks[self._sparse[0]] = 1
        for number, form in self._frequent:
            form.mark_documents(context.weighing[number], marks[context.snapshot.bases[number] :])
        return marks

    def _sum(self, documents: Array) -> Array:
        """The frequencies in some ascending documents, or in all if none is given."""
        snapshot, weighing = self._context.snapshot, self._context.weighing
        if len(documents):
            shares, starts = snapshot.by_segment(documents), documents.searchsorted(snapshot.bases).tolist()
            sums = looked_up(*self._sparse, documents).astype(np.float64)
        else:
            shares, starts = [EVERY_DOCUMENT] * len(weighing), snapshot.bases
            sums = np.zeros(snapshot.count)
            sums[self._sparse[0]] = self._sparse[1]
        for number, form in self._frequent:
            if starts[number] < starts[number + 1]:
                form.add_frequencies(weighing[number], shares[number], sums[starts[number] :])
        return sums.astype(
            np.float32
        )  # which hides the order in which each segment had the occurrences added

    def held(self) -> Array:
        """Which documents have the term."""
        if self._dense is not None:
            return self._dense > 0
        if self._bits is not None:
            return np.unpackbits(self._bits, count=self._context.snapshot.count).view(bool)
        held = np.zeros(self._context.snapshot.count, bool)
        held[self._sparse[0]] = True
        return held

    def of(self, documents: Array) -> Array:
        """The frequency in each: its occurrences, weighted by variant, field and length."""
        if not (self._frequent and len(documents)):
            return looked_up(*self._sparse, documents)
        dense = self._context.recent_sums.get(self) if self._dense is None else self._dense
        if dense is None and len(documents) * _LOOK_UP < self._postings:
            if (documents[1:] > documents[:-1]).all():
                return self._sum(documents)
            ascending, rows = np.unique(documents, return_inverse=True)
            return self._sum(ascending)[rows]
        if dense is None:
            self._context.recent_sums.put(self, dense := self._sum(EVERY_DOCUMENT))
        return dense.take(documents)

    def find(self, shares: list[Array], stride: int) -> Iterator[Occurrences]:
        """Its occurrences in some documents of each segment, with slots numbered through the snapshot."""
        for number, form in self._located:
            if len(shares[number]):
                found = form.find(shares[number])
                if number:
                    np.add(
                        found.places, self._context.snapshot.bases[number] * stride << 32, out=found.places
                    )
                yield found


def _may_occur(context: ScoringContext, parts: Sequence[Part]) -> bool:
    """Whether a segment has all the parts. Most groups of digits exist somewhere, so they must also be in turn."""
    for number, segment in enumerate(context.snapshot.segments):
        for part in parts:
            if not context.has_part[number](part):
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
