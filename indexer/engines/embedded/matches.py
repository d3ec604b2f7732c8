"""The matches of one query in the embedded index: their counts, and the first of them in any order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from heapq import merge
from itertools import islice

import numpy as np

from indexer.engines.embedded.groups import Groups
from indexer.engines.embedded.nearest import NearestPassages
from indexer.engines.protocol import (
    BY_SCORE,
    MAX_CANDIDATES,
    UNGROUPED,
    Candidates,
    FacetValues,
    Grouped,
    Order,
    SortKey,
    commonest,
)
from indexer.index.arrays import SAMPLE_STEP, Array, greatest
from indexer.index.segment import title_key
from indexer.index.snapshot import Snapshot
from indexer.model.document import UNDATED
from indexer.model.vectors import Similar
from indexer.schema import facet_fields
from indexer.scoring.matching import Matching


class EmbeddedMatches:
    """A page's key is its document number. A row is an index into `_documents` and `_scores`."""

    def __init__(self, matching: Matching, mask: Array, groups: Groups, nearest: NearestPassages) -> None:
        """`mask` marks the matches."""
        self._matching, self._mask, self._groups, self._nearest = matching, mask, groups, nearest
        self._snapshot = matching.context.snapshot
        self.doc_freqs = matching.doc_freqs

    @cached_property
    def _documents(self) -> Array:
        return self._mask.nonzero()[0]

    @cached_property
    def _scores(self) -> Array:
        return self._matching.scores(self._documents)

    def any(self) -> bool:
        return bool(self._mask.any())

    def keys_labelled(self, labels: Sequence[str]) -> list[Array]:
        return [(self._snapshot.labelled([label]) & self._mask).nonzero()[0] for label in labels]

    def visible_labelled(self, label: str) -> Candidates:
        documents = (self._snapshot.labelled([label]) & self._matching.context.visible).nonzero()[0]
        return Candidates(documents, self._matching.scores(documents), documents, self._matching)

    def near_duplicates(self) -> Grouped:
        return self._matched(self._groups.near_duplicates)

    def translations(self) -> Grouped:
        return self._matched(self._groups.translations)

    def _matched(self, visible: Grouped) -> Grouped:
        rows = self._mask.take(visible.keys).nonzero()[0] if len(visible.keys) else visible.keys
        if len(rows) < 2:
            return UNGROUPED
        documents = visible.keys[rows]
        return Grouped(
            documents, visible.groups[rows], self._matching.scores(documents), visible.locales[rows]
        )

    def facet_values(self, keys: Array) -> FacetValues:
        snapshot = self._snapshot
        known: dict[tuple[str, str], int] = {}
        numbers, owners = [keys[:0]], [keys[:0]]
        for segment, base, own in zip(
            snapshot.segments, snapshot.bases, snapshot.by_segment(keys), strict=False
        ):
            for name, field in facet_fields().items():
                names, first, more_documents, more_values = segment.label_values(field.name)
                has_first, is_own = first[own] < len(names), np.isin(more_documents, own)
                values, rows = np.unique(
                    np.append(first[own][has_first], more_values[is_own]), return_inverse=True
                )
                renumbered = [known.setdefault((name, names[value]), len(known)) for value in values.tolist()]
                numbers.append(np.array(renumbered, np.int64)[rows])
                owners.append(np.concatenate([own[has_first], more_documents[is_own]], dtype=np.int64) + base)
        return FacetValues(list(known), np.concatenate(numbers), np.concatenate(owners))

    def discard(self, keys: Array) -> None:
        self._mask[keys] = False

    def count(self) -> int:
        return len(self._documents)

    def facets(self) -> dict[str, dict[str, int]]:
        return facets(self._snapshot, self._documents)

    def best_count(self, order: Order) -> int:
        return min(len(self._documents), MAX_CANDIDATES)

    def best(self) -> Candidates:
        return self._candidates(self._top(BY_SCORE, MAX_CANDIDATES))

    def rescore(self, keys: Array, scores: Array) -> None:
        self._scores[self._documents.searchsorted(keys)] = scores

    def between(self, order: Order, start: int, stop: int) -> Candidates:
        if order[0].column == "title":
            return self._candidates(self._by_title(order[0].descending, start, stop))
        return self._candidates(self._top(order, stop)[start:])

    def locate(self, key: int) -> tuple[int, Candidates] | None:
        if not self._mask[key]:
            return None
        rows = self._top(BY_SCORE, self.count())
        place = int(np.argmax(self._documents[rows] == key))
        return place, self._candidates(rows[place : place + 1])

    def similar(self, vector: Array, count: int) -> list[Similar]:
        return self._nearest.find(vector, self._mask, count)

    def without_vectors(self, count: int) -> list[int]:
        documents = (self._mask & ~self._nearest.has_vectors).nonzero()[0]
        ids = self._snapshot.ids[documents]
        best: list[int] = ids[np.lexsort((ids, -self._matching.scores(documents)))[:count]].tolist()
        return best

    def words_starting(self, prefix: str) -> Mapping[str, float]:
        return self._matching.words_starting(prefix, self._mask)

    def _candidates(self, rows: Array) -> Candidates:
        documents = self._documents[rows]
        return Candidates(documents, self._scores[rows], documents, self._matching)

    def _values(self, key: SortKey, rows: Array | slice) -> Array:
        """Numbers that are greater for the rows that come earlier by this key."""
        if key.column == "score":
            return self._scores[rows] if key.descending else -self._scores[rows]
        if key.column == "id":
            ids = self._snapshot.ids[self._documents[rows]]
            return ids if key.descending else ~ids
        dates = self._snapshot.dates[self._documents[rows]]
        return dates if key.descending else np.where(dates == UNDATED, UNDATED, -dates)

    def _top(self, order: Order, count: int) -> Array:
        """The first rows in this order. Only those that can be among them are sorted."""
        values = self._values(order[0], slice(None))
        rows = greatest(values, count)
        if len(rows) > SAMPLE_STEP * count:  # many share the last value, so the next key chooses among them
            last = values[rows].min()
            tied = rows[values[rows] == last]
            rows = np.append(rows[values[rows] > last], tied[greatest(self._values(order[1], tied), count)])
        ascending = np.lexsort([self._values(key, rows) for key in reversed(order)])
        return rows[ascending[::-1][:count]]

    def _by_title(self, descending: bool, start: int, stop: int) -> Array:
        """Merges the segments' own orders, in which ids break ties in the direction of the titles."""
        snapshot, runs = self._snapshot, []
        shares = snapshot.by_segment(self._documents)
        for segment, base, own in zip(snapshot.segments, snapshot.bases, shares, strict=False):
            ranks = segment.title_ranks[own] * (1 if descending else -1)
            first = greatest(ranks, stop)
            runs.append((own[first[(-ranks[first]).argsort()]] + base).tolist())

        def key(document: int) -> tuple[str, int]:
            return title_key(snapshot.stored(document).record().title), snapshot.ids[document]

        documents = islice(merge(*runs, key=key, reverse=descending), start, stop)
        return self._documents.searchsorted(list(documents))


def facets(snapshot: Snapshot, documents: Array) -> dict[str, dict[str, int]]:
    """The commonest values of each facet among ascending documents, in that order."""
    fields = facet_fields()
    counts: dict[str, Counter[str]] = {name: Counter() for name in fields}
    for segment, own in zip(snapshot.segments, snapshot.by_segment(documents), strict=True):
        for name, field in fields.items() if len(own) else ():
            names, first, more_documents, more_values = segment.label_values(field.name)
            amounts = np.bincount(first.take(own), minlength=len(names) + 1)[:-1]
            if len(more_documents):
                amounts += np.bincount(more_values[np.isin(more_documents, own)], minlength=len(names))
            for value in amounts.nonzero()[0].tolist():
                counts[name][names[value]] += int(amounts[value])
    return {name: commonest(found) for name, found in counts.items()}
