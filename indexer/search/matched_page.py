"""One hit's text, with the places where the query's words stand in it."""

from typing import NamedTuple

import numpy as np

from indexer.analysis.words import written_words
from indexer.engines.protocol import Candidates
from indexer.index.arrays import Array
from indexer.kernels.sentences import WHOLE
from indexer.search.excerpts import Source, excerpts
from indexer.search.results import Span

SIGNS_OF_LINKS = " #¶§🔗"
"""Many sites put one at the end of each heading."""
_WHOLE_WORD = 0.4
"""A match of less weight is a piece of a longer name, or only sounds alike."""


class Stretch(NamedTuple):
    """Some text of a body."""

    text: str
    offset: int
    """Its first byte in the body."""
    first: int
    stop: int
    """The number of its first word in the body, and of the word after its last."""


class MatchedPage:
    """`positions`, `widths`, `terms` and `weights` have a row for each match in the body, in reading order."""

    def __init__(self, candidates: Candidates, row: int) -> None:
        matching, documents = candidates.matching, candidates.documents[row : row + 1]
        snapshot, layout = matching.context.snapshot, matching.context.layout
        self.id = int(snapshot.ids[documents[0]])
        self.stored = snapshot.stored(int(documents[0]))
        self.record = self.stored.record()
        places = matching.places(documents)
        fields = (places.places >> 32) % layout.slots
        positions, self.terms, self.weights, self.widths = places.where(fields == layout.numbers["body"])
        self.positions = positions & 0xFFFFFFFF
        self.title_terms = places.terms[fields == layout.numbers["title"]]
        weights = np.array(matching.weights) * [not term.common for term in matching.terms]
        self.shares: Array = weights / (weights.sum() or 1)
        """Each term's share of the query's weight. Common words have none."""

    def stretch(self, text: str, offset: int) -> Stretch:
        first = self.stored.words_before(offset)
        return Stretch(text, offset, first, first + len(written_words(text)))

    def rows(self, first: int, stop: int) -> slice:
        """The matches among these words of the body."""
        return slice(*self.positions.searchsorted((first, stop)).tolist())

    def terms_in(self, stretch: Stretch) -> Array:
        """Those that it has as words of their own."""
        rows = self.rows(stretch.first, stretch.stop)
        terms: Array = self.terms[rows][self.weights[rows] >= _WHOLE_WORD]
        return terms

    def share(self, *terms: Array) -> float:
        """The share of the query's weight that these terms have together. Each counts once."""
        return float(self.shares[np.unique(np.concatenate(terms))].sum())

    def highlights(self, stretch: Stretch) -> list[Span]:
        """Of the words that are not common."""
        rows = self.rows(stretch.first, stretch.stop)
        matches = self.positions, self.widths * (self.shares[self.terms] > 0)
        (whole,) = excerpts([Source(stretch.text, WHOLE, rows.start, rows.stop, stretch.first)], matches)
        return whole.highlights
