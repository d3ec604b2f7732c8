"""What scores depend on besides the page itself. As in the embedded engine, only visible pages count."""

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

import numpy as np

from indexer.config.ranking import FuzzySettings, RankingSettings
from indexer.index.document import Document
from indexer.index.snapshot import Snapshot
from indexer.query.tree import Form, Term
from indexer.schema import Layout
from indexer.search.view import View, rarity

TermKey = tuple[tuple[Form, ...], str | None]
"""What makes two terms of a query the same."""


class Statistics(NamedTuple):
    layout: Layout
    ranking: RankingSettings
    fuzzy: FuzzySettings
    today: date
    page_count: int
    average_lengths: dict[int, float]
    """By number, of the fields that some page has."""

    def field_weight(self, number: int) -> float:
        field = self.layout.fields[number]
        return self.ranking.weights.get(field.name, field.weight)

    def searched(self, term: Term) -> list[int]:
        """The numbers of the fields in which it counts."""
        fields = self.layout.fields
        return [
            n for n in self.average_lengths if self.field_weight(n) and term.field in (None, fields[n].name)
        ]


class FinalistsView(View):
    """A few documents, which score as they do among all."""

    def __init__(self, documents: list[Document], whole: Statistics, holders: Mapping[TermKey, int]) -> None:
        super().__init__(Snapshot.of(whole.layout, documents), whole.ranking, whole.fuzzy, True, whole.today)
        self._page_count, self._holders = whole.page_count, holders
        self.average_lengths = np.array([whole.average_lengths.get(n, 1.0) for n in range(self.layout.slots)])

    def idf(self, term: Term, holders: int) -> float:
        # A term that is only ever excluded has no score, and has not been counted.
        return rarity(self._page_count, min(self._holders.get((term.forms, term.field), 0), self._page_count))
