"""What a view of the index says about one term of a query, whatever else the query holds."""

from collections.abc import Iterator

import numpy as np

from indexer.index.arrays import Array
from indexer.query.tree import Term
from indexer.search.occurrences import Found, Located
from indexer.search.variants import check_variant_count
from indexer.search.view import View

_FEW_HOLDERS = 8
"""A term that less than one document in so many holds keeps a list of them, not a value for every document."""


class Evidence:
    __slots__ = ("_bases", "_frequencies", "_holders", "_located", "holder_count", "size", "variant_count")

    def __init__(self, view: View, term: Term, spent: int) -> None:
        """`spent` is the number of variants that the query's other terms have."""
        snapshot, stride = view.snapshot, view.layout.slots
        self._bases = snapshot.bases
        self._located: list[tuple[int, Located]] = []
        self.variant_count = 0
        """In the segment where it has most."""
        frequencies = np.zeros(snapshot.count, np.float32)
        for number, segment in enumerate(snapshot.segments):
            forms = [Located(segment, form, term.field, view.fuzzy) for form in term.forms]
            self.variant_count = max(self.variant_count, sum(form.variant_count for form in forms))
            check_variant_count(spent + self.variant_count, term)
            base, sums = self._bases[number], None
            for form in (form for form in forms if form.may_occur):
                self._located.append((number, form))
                found = form.find()
                worth = found.weights * found.counts
                worth *= view.slot_weights[base * stride :].take(found.slots)
                more = np.bincount(found.slots // stride, worth, segment.count)
                sums = more if sums is None else sums + more
            if sums is not None:
                # Rounding hides the order in which each segment had the occurrences added.
                frequencies[base : base + segment.count] = sums
        holds = frequencies > 0
        self.holder_count = int(np.count_nonzero(holds))
        self._holders = holds.nonzero()[0] if self.holder_count * _FEW_HOLDERS < snapshot.count else None
        self._frequencies = frequencies if self._holders is None else frequencies[self._holders]
        self.size = self._frequencies.nbytes * (1 if self._holders is None else 3)
        """Roughly, in bytes."""
        self.size += 500 + (1000 + 30 * self.variant_count) * len(self._located)

    def frequencies(self) -> Array:
        """By document: occurrences, weighted by variant, field and length. Not to be changed."""
        if self._holders is None:
            return self._frequencies
        frequencies = np.zeros(self._bases[-1], np.float32)
        frequencies[self._holders] = self._frequencies
        return frequencies

    def find(self, shares: list[Array], stride: int) -> Iterator[Found]:
        """Its occurrences in some documents of each segment, with slots numbered through the snapshot."""
        for number, form in self._located:
            if len(shares[number]):
                found = form.find(shares[number])
                yield found._replace(slots=found.slots + self._bases[number] * stride) if number else found
