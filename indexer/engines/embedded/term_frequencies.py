"""What a view of the index says about one term of a query, whatever else the query holds."""

from collections.abc import Iterator

import numpy as np

from indexer.engines.embedded.occurrences import Found, Located
from indexer.engines.embedded.scoring_context import ScoringContext
from indexer.engines.embedded.variants import check_variant_count
from indexer.index.arrays import Array, run_starts
from indexer.query.tree import Term

_FEW_POSTINGS = 12
"""A term with a posting for less than one document in so many keeps a list of its holders, not a value for every
document."""
_LOOK_UP = 200
"""Looking a document up in that list costs as much as so many values do."""


class TermFrequencies:
    __slots__ = ("_bases", "_frequencies", "_holders", "_located", "holder_count", "size", "variant_count")

    def __init__(self, view: ScoringContext, term: Term, spent: int) -> None:
        """`spent` is the number of variants that the query's other terms have."""
        self._bases = view.snapshot.bases
        self._located: dict[int, list[Located]] = {}
        """By segment: the forms that may occur in it."""
        self.variant_count = 0
        """In the segment where it has most."""
        for number, segment in enumerate(view.snapshot.segments):
            forms = [Located(segment, form, term.field, view.fuzzy) for form in term.forms]
            self.variant_count = max(self.variant_count, sum(form.variant_count for form in forms))
            check_variant_count(spent + self.variant_count, term)
            if forms := [form for form in forms if form.may_occur]:
                self._located[number] = forms
        postings = sum(form.size for forms in self._located.values() for form in forms)
        self._holders: Array | None = None
        if postings * _FEW_POSTINGS < view.snapshot.count:
            self._holders, self._frequencies = self._by_holder(view)
        else:
            self._frequencies = self._by_document(view)
        self.holder_count = int(np.count_nonzero(self._frequencies > 0))
        self.size = self._frequencies.nbytes * (1 if self._holders is None else 3)
        """Roughly, in bytes."""
        self.size += 500 + (1000 + 30 * self.variant_count) * len(self._located)

    def _worth(self, view: ScoringContext, number: int) -> tuple[Array, Array]:
        """The document of each posting in a segment, by the segment's numbers, and what the posting adds."""
        parts = []
        for form in self._located[number]:
            found = form.find()
            owners = found.slots // view.layout.slots
            worth = found.weights * found.counts
            worth *= view.weights_of(found.slots, owners, self._bases[number])
            parts.append((owners, worth))
        return parts[0] if len(parts) == 1 else _joined(parts)

    def _by_document(self, view: ScoringContext) -> Array:
        # Rounding to 32 bits hides the order in which each segment had the occurrences added.
        frequencies = np.zeros(self._bases[-1], np.float32)
        for number in self._located:
            start, stop = self._bases[number : number + 2]
            frequencies[start:stop] = np.bincount(*self._worth(view, number), stop - start)
        return frequencies

    def _by_holder(self, view: ScoringContext) -> tuple[Array, Array]:
        parts = [(np.zeros(0, np.int64), np.zeros(0))]
        for number in self._located:
            owners, worth = self._worth(view, number)
            parts.append((owners + self._bases[number], worth))
        owners, worth = _joined(parts)
        order = owners.argsort(kind="stable")
        starts = run_starts(owners := owners[order])
        return owners[starts], np.add.reduceat(worth[order], starts).astype(np.float32)

    def held(self) -> Array:
        """Which documents have it."""
        if self._holders is None:
            return self._frequencies > 0
        held = np.zeros(self._bases[-1], bool)
        held[self._holders] = self._frequencies > 0
        return held

    def frequencies(self, documents: Array) -> Array:
        """In each: its occurrences, weighted by variant, field and length."""
        if self._holders is None:
            return self._frequencies.take(documents)
        if len(self._holders) and len(documents) * _LOOK_UP < self._bases[-1]:
            rows = self._holders[:-1].searchsorted(documents)
            looked_up: Array = self._frequencies[rows] * (self._holders[rows] == documents)
            return looked_up
        frequencies = np.zeros(self._bases[-1], np.float32)
        frequencies[self._holders] = self._frequencies
        return frequencies.take(documents)

    def find(self, shares: list[Array], stride: int) -> Iterator[Found]:
        """Its occurrences in some documents of each segment, with slots numbered through the snapshot."""
        for number, forms in self._located.items():
            for form in forms if len(shares[number]) else ():
                found = form.find(shares[number])
                yield found._replace(slots=found.slots + self._bases[number] * stride) if number else found


def _joined(parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    owners, worth = zip(*parts, strict=True)
    return np.concatenate(owners), np.concatenate(worth)
