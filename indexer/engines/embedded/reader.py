"""One view of a snapshot, and the words that its visible documents have."""

from collections import Counter
from sys import maxsize

import numpy as np

from indexer.engines.embedded.answer import EmbeddedAnswer
from indexer.engines.embedded.scoring_context import ScoringContext
from indexer.engines.embedded.variants import word_keys
from indexer.index.segment import Segment
from indexer.query.parse import QueryOptions
from indexer.search.request import Request

_GLANCE = 100


class EmbeddedReader:
    def __init__(self, view: ScoringContext) -> None:
        self._view, self.page_count, self.layout = view, view.visible_count, view.layout

    @property
    def main_languages(self) -> list[str]:
        return self._view.main_languages

    def answer(self, wording: QueryOptions, request: Request) -> EmbeddedAnswer:
        return EmbeddedAnswer(self, self._view, wording, request)

    def knows(self, word: str) -> bool:
        snapshot, (keys, _) = self._view.snapshot, word_keys(word, (), False)
        return any(
            self._holders(segment, base, term, _GLANCE) or self._holders(segment, base, term)
            for segment, base in zip(snapshot.segments, snapshot.bases, strict=False)
            for terms in segment.vocabulary.with_keys(keys)
            for term in terms
        )

    def neighbours(self, word: str, edits: int) -> Counter[str]:
        snapshot = self._view.snapshot
        frequencies: Counter[str] = Counter()
        for segment, base in zip(snapshot.segments, snapshot.bases, strict=False):
            for term, candidate in segment.vocabulary.within(word, edits).items():
                frequencies[candidate] += self._holders(segment, base, term)
        return +frequencies

    def _holders(self, segment: Segment, base: int, term: int, among: int = maxsize) -> int:
        """In how many fields of visible documents the term occurs, going by its first postings."""
        view, start = self._view, segment.start_of[term]
        stop = min(segment.start_of[term + 1], start + among)
        if view.visible_count == view.snapshot.count:
            return stop - start
        owners = segment.postings.slots[start:stop] // view.layout.slots
        return int(np.count_nonzero(view.visible[base:][owners]))
