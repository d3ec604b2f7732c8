"""A snapshot of the index in the data folder: whole, and as one kind of searcher may see it."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from datetime import date
from functools import cached_property, lru_cache, partial
from pathlib import Path
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached
from msgspec.structs import replace

from indexer.config.settings import Settings
from indexer.engines.embedded.groups import Groups
from indexer.engines.embedded.label_columns import LabelColumns
from indexer.engines.embedded.matches import EmbeddedMatches
from indexer.engines.embedded.nearest import NearestPassages
from indexer.engines.protocol import MAX_FACET_VALUES
from indexer.index.arrays import Array
from indexer.index.corruption_marker import mark_unusable
from indexer.index.segment import Segment
from indexer.index.snapshot import Snapshot
from indexer.index.vector_files import VectorFiles
from indexer.index.vocabulary import LABEL
from indexer.model.document import Record
from indexer.model.filters import PRIVATE, Access, under_label
from indexer.query.tree import Form, Query, Term, url_pattern
from indexer.scoring.context import ScoringContext, Statistics
from indexer.scoring.matching import Matching
from indexer.scoring.term_frequencies import TermFrequencies
from indexer.scoring.variants import word_keys, word_variants

_UNDER = LABEL + under_label("")
_STEP_END = re.compile("[/?]")
TERM_ROOM = 32 << 20
"""Bytes for what is known of recent terms."""
_CACHED_URL_FILTERS = 16
"""A site's search form asks for the same ones every time."""
_CACHED_FORMS = 10_000


class EmbeddedIndex:
    def __init__(self, folder: Path, earlier: "EmbeddedIndex | None" = None) -> None:
        self.snapshot: Snapshot = Snapshot.open(folder, earlier.snapshot if earlier else None)
        self.location = str(folder)
        self._vectors = VectorFiles.open(folder)
        self._nearest = NearestPassages(self.snapshot, self._vectors)
        self._columns = LabelColumns(self.snapshot)
        self.layout = self.snapshot.layout if self.snapshot.segments else None
        self.model = self._vectors.manifest.model
        self.written_at = self.snapshot.state[1] / 1e9
        self.state = "-".join(map(str, (*self.snapshot.state, *self._vectors.manifest.segments)))

    def is_latest(self) -> bool:
        return self.snapshot.is_latest(self.location) and self._vectors.is_latest()

    def verify(self) -> None:
        self.snapshot.verify(Path(self.location))
        if not all(segment.file.is_intact() for segment in self._vectors.segments):
            raise mark_unusable(Path(self.location), "is damaged (its vectors fail their checksum)")

    def reader(self, private: Access, settings: Settings, today: date) -> "EmbeddedReader":
        return EmbeddedReader(self.snapshot, self._nearest, self._columns, private, settings, today)

    def size(self) -> int:
        return self.snapshot.size + sum(len(segment.file.bytes) for segment in self._vectors.segments)

    def census(self) -> tuple[int, dict[str, int]]:
        live = self.snapshot.live.nonzero()[0]
        return len(live), self._columns.of("host").commonest(self.snapshot.live, live, MAX_FACET_VALUES)

    def counts_below(self, place: str | None) -> Counter[str]:
        snapshot = self.snapshot
        counts: Counter[str] = Counter()
        for prefix in [_UNDER] if place is None else [f"{_UNDER}{place}/", f"{_UNDER}{place}?"]:
            for segment, base in zip(snapshot.segments, snapshot.bases, strict=False):
                vocabulary = segment.vocabulary
                terms = vocabulary.range_of(prefix)
                term = terms.start
                while term < terms.stop:
                    below = vocabulary[term].decode().removeprefix(_UNDER)
                    # A place sorts before what lies under it. A question mark may also be part of a name.
                    marks = _STEP_END.finditer(below, len(prefix) - len(_UNDER))
                    if cut := next((mark for mark in marks if below[: mark.start()] in counts), None):
                        term = vocabulary.range_of(_UNDER + below[: cut.end()]).stop
                    else:
                        counts[below] += _doc_freq(segment, term, snapshot.live[base:])
                        term += 1
        return +counts

    def labelled(self, label: str) -> tuple[int, Record | None]:
        found = (self.snapshot.labelled([label]) & self.snapshot.live).nonzero()[0]
        return len(found), self.snapshot.stored(int(found[0])).record() if len(found) else None

    def held(self, labels: Collection[str], private: bool) -> set[str]:
        snapshot = self.snapshot
        counted = snapshot.live if private else snapshot.live & ~snapshot.labelled([PRIVATE])
        return {label for label in labels if counted[snapshot.labelled([label])].any()}


def _doc_freq(segment: Segment, label: int, counted: Array) -> int:
    slots = segment.postings.slots[segment.start_of[label] : segment.start_of[label + 1]]
    return int(np.count_nonzero(counted[slots // segment.layout.slots]))


class EmbeddedReader:
    def __init__(
        self,
        snapshot: Snapshot,
        nearest: NearestPassages,
        columns: LabelColumns,
        private: Access,
        settings: Settings,
        today: date,
    ) -> None:
        visible = snapshot.live
        if private is not True:
            visible = visible & (~snapshot.labelled([PRIVATE]) | snapshot.labelled(private or ()))
        self._snapshot, self._nearest, self._columns, self._visible = snapshot, nearest, columns, visible
        self.languages: Mapping[str, int] = _languages(snapshot, visible)
        count, averages = int(visible.sum()), _average_lengths(snapshot, visible)
        self.statistics = Statistics(
            snapshot.layout, settings.ranking, settings.fuzzy, today, count, averages, settings.boosts()
        )
        self._contexts = {
            is_sentence: ScoringContext(snapshot, visible, self.statistics, is_sentence)
            for is_sentence in (False, True)
        }
        self._cached_frequencies = cached(
            LRUCache(TERM_ROOM, getsizeof=lambda term: term.size),
            key=lambda context, term, spent: (context, term.forms, term.field),
            lock=Lock(),
        )(TermFrequencies)
        self._may_occur = lru_cache(_CACHED_FORMS)(partial(_may_occur, self._contexts[False]))
        self._knows = lru_cache(_CACHED_FORMS)(partial(_knows, self._contexts[False]))
        self._groups = Groups(snapshot, visible)
        self._with_url = lru_cache(_CACHED_URL_FILTERS)(partial(_with_url, snapshot))

    def _term_frequencies(self, context: ScoringContext, term: Term, spent: int) -> TermFrequencies:
        """Each neighbour gives a word another joined form. Nearly all are on no page, and must not miss the cache."""
        if len(term.forms) > 1:
            kept = [
                form for form in term.forms[1:] if form.splits or len(form.words) > 1 or self._may_occur(form)
            ]
            term = replace(term, forms=(term.forms[0], *kept))
        return self._cached_frequencies(context, term, spent)

    @cached_property
    def is_embedded(self) -> bool:
        return bool(self._nearest.has_vectors[self._visible].all())

    def match(self, query: Query) -> EmbeddedMatches:
        matching = Matching(self._contexts[query.is_sentence], query, self._term_frequencies)
        mask = matching.matches
        if query.dates is not None:
            mask = mask & (self._snapshot.dates >= query.dates[0]) & (self._snapshot.dates < query.dates[1])
        if query.restrict:
            mask = mask & self._with_url(url_pattern(query.restrict))
        if query.exclude:
            mask = mask & ~self._with_url(url_pattern(query.exclude))
        return EmbeddedMatches(matching, mask, self._groups, self._nearest, self._columns)

    def acronyms(self, starts: Collection[str]) -> Counter[str]:
        counts: Counter[str] = Counter()
        for segment, base in zip(self._snapshot.segments, self._snapshot.bases, strict=False):
            for term in {term for start in starts for term in segment.vocabulary.range_of(LABEL + start)}:
                label = segment.vocabulary[term].decode().removeprefix(LABEL)
                counts[label] += _doc_freq(segment, term, self._visible[base:])
        return +counts

    def knows(self, word: str) -> bool:
        return self._knows(word)

    def neighbours(self, word: str, edits: int) -> Counter[str]:
        frequencies: Counter[str] = Counter()
        quoted = self._contexts[False].quoted_slots
        for segment, base in zip(self._snapshot.segments, self._snapshot.bases, strict=False):
            for term, candidate in segment.vocabulary.within(word, edits).items():
                slots = segment.postings.slots[segment.start_of[term] : segment.start_of[term + 1]]
                frequencies[candidate] += int(np.count_nonzero(quoted[base * segment.layout.slots :][slots]))
        return +frequencies


def _knows(context: ScoringContext, word: str) -> bool:
    keys, _ = word_keys(word, (), False)
    for segment, visible in zip(context.snapshot.segments, context.visible_terms, strict=True):
        if any(map(visible.has_any, segment.vocabulary.with_keys(keys))):
            return True
    return False


def _may_occur(context: ScoringContext, form: Form) -> bool:
    """Of a form of one word."""
    word, match = form.words[0], form.match_at(0)
    for segment, visible in zip(context.snapshot.segments, context.visible_terms, strict=True):
        if word_variants(segment, visible, word, match, context.fuzzy).terms:
            return True
    return False


def _languages(snapshot: Snapshot, visible: Array) -> Counter[str]:
    counts: Counter[str] = Counter()
    for segment, base in zip(snapshot.segments, snapshot.bases, strict=False):
        codes, numbers = segment.languages
        amounts = np.bincount(numbers, visible[base : base + segment.count]).astype(int)
        counts.update(dict(zip(codes, amounts.tolist(), strict=True)))
    return counts


def _average_lengths(snapshot: Snapshot, visible: Array) -> dict[int, float]:
    totals, counts = np.zeros((2, snapshot.layout.slots))
    for segment, base in zip(snapshot.segments, snapshot.bases, strict=False):
        lengths = segment.columns.lengths.compress(visible[base : base + segment.count], axis=0)
        totals += np.einsum("ij->j", lengths, dtype=np.int64)
        counts += np.einsum("ij->j", lengths > 0, dtype=np.int64)
    return {field: totals[field] / counts[field] for field in counts.nonzero()[0].tolist()}


def _with_url(snapshot: Snapshot, pattern: re.Pattern[str]) -> Array:
    """Which documents have a URL that matches."""
    lines = (line for segment in snapshot.segments for line in segment.urls())
    return np.fromiter((any(map(pattern.match, line.split(" "))) for line in lines), bool, snapshot.count)
