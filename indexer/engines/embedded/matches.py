"""The matches of one query in the embedded index: their counts, and the first of them in any order."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from indexer.engines.embedded.groups import Groups
from indexer.engines.embedded.label_columns import LabelColumns
from indexer.engines.embedded.nearest import NearestPassages
from indexer.engines.protocol import (
    BY_SCORE,
    COMING,
    MAX_CANDIDATES,
    MAX_FACET_VALUES,
    UNGROUPED,
    Candidates,
    Facet,
    FacetValues,
    Grouped,
    Order,
    SortKey,
)
from indexer.index.arrays import Array, greatest
from indexer.model.document import UNDATED, midnight
from indexer.model.filters import EVENT
from indexer.model.sort_keys import title_key
from indexer.model.vectors import Similar
from indexer.scoring.matching import Matching


class EmbeddedMatches:
    """A page's key is its document number. A row is an index into `_documents` and `_scores`."""

    def __init__(
        self, matching: Matching, mask: Array, groups: Groups, nearest: NearestPassages, columns: LabelColumns
    ) -> None:
        """`mask` marks the matches."""
        self._matching, self._mask, self._groups, self._nearest = matching, mask, groups, nearest
        self._snapshot, self._columns = matching.context.snapshot, columns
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

    def ids_of(self, keys: Array) -> Array:
        return self._snapshot.ids.take(keys)

    def facet_values(self, facets: Mapping[str, Facet], keys: Array) -> FacetValues:
        names: list[tuple[str, str]] = []
        numbers, owners = [keys[:0]], [keys[:0]]
        for name, facet in facets.items():
            if isinstance(facet, str):
                column = self._columns.of(facet)
                held, documents = column.held_by(keys)
                values, rows = np.unique(held, return_inverse=True)
                numbers.append(rows + len(names))
                owners.append(documents)
                names += [(name, column.name(value)) for value in values.tolist()]
                continue
            for value, groups in facet.items():
                owners.append(keys[self._snapshot.passing(groups)[keys]])
                numbers.append(np.full(len(owners[-1]), len(names)))
                names.append((name, value))
        return FacetValues(names, np.concatenate(numbers), np.concatenate(owners))

    def discard(self, keys: Array) -> None:
        self._mask[keys] = False

    def count(self) -> int:
        return len(self._documents)

    def facets(self, facets: Mapping[str, Facet], most: int = MAX_FACET_VALUES) -> dict[str, dict[str, int]]:
        return {name: self._counts(facet, most) for name, facet in facets.items()}

    def _counts(self, facet: Facet, most: int) -> dict[str, int]:
        if isinstance(facet, str):
            return self._columns.of(facet).commonest(self._mask, self._documents, most)
        counts = {
            value: np.count_nonzero(self._snapshot.passing(groups) & self._mask)
            for value, groups in facet.items()
        }
        return {value: int(count) for value, count in counts.items() if count}

    def best_count(self, order: Order) -> int:
        return min(len(self._documents), MAX_CANDIDATES)

    def best(self) -> Candidates:
        return self._candidates(self._top(BY_SCORE, MAX_CANDIDATES))

    def rescore(self, keys: Array, scores: Array) -> None:
        self._scores[self._documents.searchsorted(keys)] = scores

    def between(self, order: Order, start: int, stop: int) -> Candidates:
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

    def _values(self, key: SortKey, rows: Array | slice, count: int) -> Array:
        """Numbers that are greater for the rows that come earlier by this key, at least for the first `count`."""
        if key.column == "score":
            return self._scores[rows] if key.descending else -self._scores[rows]
        snapshot, documents = self._snapshot, self._documents[rows]
        if key.column == "id":
            return snapshot.ids[documents] if key.descending else ~snapshot.ids[documents]
        if key.column == "title":
            return self._by_title(documents, key.descending, count)
        if key.column in ("date", "upcoming"):
            values = snapshot.dates[documents]
            is_missing = values == UNDATED
            if key.column == "upcoming":
                today = midnight(self._matching.context.statistics.today)
                is_coming = snapshot.labelled([EVENT]) & (snapshot.column("event_ends") >= today)
                values = np.where(is_coming[documents], values - COMING, -values)
        else:
            column = self._columns.of(key.column)
            values = column.first[documents].astype(np.int64)
            is_missing = values == column.size
        return np.where(is_missing, UNDATED, values if key.descending else -values)

    def _top(self, order: Order, count: int) -> Array:
        """The first rows in this order. Only those that can be among them are sorted."""
        rows = self._contenders(order, slice(None), count)
        ascending = np.lexsort([self._values(key, rows, len(rows)) for key in reversed(order)])
        return rows[ascending[::-1][:count]]

    def _contenders(self, order: Order, among: Array | slice, count: int) -> Array:
        """Rows that include the first `count` of these, and not many more."""
        values = self._values(order[0], among, count)
        places = greatest(values, count)
        rows = places if isinstance(among, slice) else among[places]
        if len(rows) > 2 * count and order[1:]:  # many share the last value, so the next keys choose
            is_tied = values[places] == values[places].min()
            rows = np.append(rows[~is_tied], self._contenders(order[1:], rows[is_tied], count))
        return rows

    def _by_title(self, documents: Array, descending: bool, count: int) -> Array:
        """Merges the starts of the segments' own orders, in which ids break ties in the direction of the titles."""
        snapshot, sign = self._snapshot, 1 if descending else -1
        if len(snapshot.segments) == 1:
            return sign * snapshot.segments[0].title_ranks.take(documents)
        firsts: list[int] = []
        for segment, base in zip(snapshot.segments, snapshot.bases, strict=False):
            own = ((documents >= base) & (documents < base + segment.count)).nonzero()[0]
            firsts += own[greatest(sign * segment.title_ranks[documents[own] - base], count)].tolist()

        def key(place: int) -> tuple[str, int]:
            document = int(documents[place])
            return title_key(snapshot.stored(document).record().title), snapshot.ids[document]

        values = np.full(len(documents), UNDATED)
        values[sorted(firsts, key=key)] = sign * np.arange(len(firsts))
        return values
