"""A snapshot of the index in the data folder, as searching and the admin pages ask for it."""

import re
from collections import Counter
from collections.abc import Collection
from datetime import date
from pathlib import Path

import numpy as np

from indexer.config.ranking import FuzzySettings, RankingSettings
from indexer.engines.embedded.facets import facets
from indexer.engines.embedded.reader import EmbeddedReader
from indexer.engines.embedded.scoring_context import ScoringContext
from indexer.index.arrays import Array
from indexer.index.segment import Segment
from indexer.index.snapshot import Snapshot
from indexer.index.vocabulary import LABEL
from indexer.model.document import Record
from indexer.model.filters import PRIVATE
from indexer.search.request import Access

_UNDER = f"{LABEL}under:"
_STEP_END = re.compile("[/?]")


class EmbeddedIndex:
    def __init__(self, folder: Path, earlier: "EmbeddedIndex | None" = None) -> None:
        self.snapshot: Snapshot = Snapshot.open(folder, earlier.snapshot if earlier else None)
        self.location = str(folder)
        self.state = "-".join(map(str, self.snapshot.state))

    def is_latest(self) -> bool:
        return self.snapshot.is_latest(self.location)

    def verify(self) -> None:
        self.snapshot.verify(Path(self.location))

    def audience(
        self, private: Access, ranking: RankingSettings, fuzzy: FuzzySettings, today: date
    ) -> EmbeddedReader:
        return EmbeddedReader(ScoringContext(self.snapshot, ranking, fuzzy, private, today))

    def size(self) -> int:
        return sum(segment.size for segment in self.snapshot.segments)

    def census(self) -> tuple[int, dict[str, int]]:
        live = self.snapshot.live.nonzero()[0]
        return len(live), facets(self.snapshot, live)["site"]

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
                        counts[below] += _holder_count(segment, term, snapshot.live[base:])
                        term += 1
        return +counts

    def labelled(self, label: str) -> tuple[int, Record | None]:
        found = (self.snapshot.labelled([label]) & self.snapshot.live).nonzero()[0]
        return len(found), self.snapshot.stored(int(found[0])).record() if len(found) else None

    def held(self, labels: Collection[str], private: bool) -> set[str]:
        snapshot = self.snapshot
        counted = snapshot.live if private else snapshot.live & ~snapshot.labelled([PRIVATE])
        return {label for label in labels if counted[snapshot.labelled([label])].any()}


def _holder_count(segment: Segment, label: int, counted: Array) -> int:
    slots = segment.postings.slots[segment.start_of[label] : segment.start_of[label + 1]]
    return int(np.count_nonzero(counted[slots // segment.layout.slots]))
