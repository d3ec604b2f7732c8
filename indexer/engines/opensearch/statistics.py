"""What scores depend on besides the page itself. As in the embedded engine, only visible pages count."""

import re
from collections.abc import Callable, Collection, Mapping
from datetime import date
from typing import NamedTuple

import numpy as np

from indexer.config.ranking import FuzzySettings, RankingSettings
from indexer.engines.embedded.scoring_context import ScoringContext, rarity
from indexer.index.snapshot import Snapshot
from indexer.model.document import Document
from indexer.query.tree import Form, Term
from indexer.schema import Layout

TermKey = tuple[tuple[Form, ...], str | None]
"""What makes two terms of a query the same."""

_FEW_TERMS = 500
"""Looking for more in every chunk takes longer than analysing it."""


class Statistics(NamedTuple):
    layout: Layout
    ranking: RankingSettings
    fuzzy: FuzzySettings
    today: date
    page_count: int
    average_lengths: dict[int, float]
    """By number, of the fields that some page has."""

    def rarity(self, holders: int) -> float:
        return rarity(
            self.page_count, min(holders, self.page_count)
        )  # pages may have come since it was counted

    def field_weight(self, number: int) -> float:
        field = self.layout.fields[number]
        return self.ranking.weights.get(field.name, field.weight)

    def searched(self, term: Term) -> list[int]:
        """The numbers of the fields in which it counts."""
        fields = self.layout.fields
        return [
            n for n in self.average_lengths if self.field_weight(n) and term.field in (None, fields[n].name)
        ]


class FinalistsView(ScoringContext):
    """A few documents, which score as they do among all."""

    def __init__(
        self,
        documents: list[Document],
        whole: Statistics,
        holders: Mapping[TermKey, int],
        terms: Collection[str],
    ) -> None:
        """`terms` are all that the query's words stand for. No other word need be found in the documents."""
        snapshot = Snapshot.of(
            whole.layout, documents, _may_hold(terms) if len(terms) <= _FEW_TERMS else None
        )
        super().__init__(snapshot, whole.ranking, whole.fuzzy, True, whole.today)
        self._whole, self._holders = whole, holders
        self.average_lengths = np.array([whole.average_lengths.get(n, 1.0) for n in range(self.layout.slots)])

    def idf(self, term: Term, holders: int) -> float:
        # A term that is only ever excluded has no score, and has not been counted.
        return self._whole.rarity(self._holders.get((term.forms, term.field), 0))


def _may_hold(terms: Collection[str]) -> Callable[[bytes], object]:
    """The terms of an ASCII chunk, pieces included, stand in it as they are but for letter case."""
    search = re.compile(b"|".join(re.escape(term.encode()) for term in terms) or b"^$").search
    return lambda chunk: not chunk.isascii() or search(chunk.lower())
