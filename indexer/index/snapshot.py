"""One generation of the index, which stays as it is while later ones are written."""

import os
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from itertools import accumulate, pairwise
from operator import and_
from pathlib import Path
from typing import Self

import numpy as np

from indexer.index import corruption_marker, toc
from indexer.index.arrayfile import ArrayFile
from indexer.index.arrays import Array
from indexer.index.codec import SegmentEntry
from indexer.index.segment import Segment
from indexer.index.stored_fields import StoredFields
from indexer.index.vocabulary import key
from indexer.model.filters import LabelGroups
from indexer.schema import Layout

VERIFIED_BYTES = 128 << 20
"""How much of an index is verified when it is opened. That takes a few hundredths of a second."""
State = tuple[int, int]


def _open_segments(folder: Path, entries: Sequence[SegmentEntry]) -> Iterator[tuple[SegmentEntry, Segment]]:
    """Opens segments. Verifies the smallest, any touched since it was written, and all if corruption is marked."""
    is_suspect = corruption_marker.is_set(folder)
    read = 0
    for entry in sorted(entries, key=lambda entry: entry.count):
        file = ArrayFile(path := entry.path(folder))
        read += len(file.bytes)
        if is_suspect or read <= VERIFIED_BYTES or path.stat().st_mtime_ns != entry.written:
            verify_checksum(folder, entry, file)
        yield entry, Segment(file)


def verify_checksum(folder: Path, entry: SegmentEntry, file: ArrayFile) -> None:
    if not file.is_intact():
        raise corruption_marker.mark_unusable(
            folder, f"is damaged ({entry.path(folder).name} fails its checksum)"
        )


def _state_of(folder: Path) -> State:
    """The generation and its time. They change with the index, even if its folder is deleted and made again."""
    while (generation := toc.latest_generation(folder)) >= 0:
        try:
            return generation, os.stat(toc.table_path(folder, generation)).st_mtime_ns  # noqa: PTH116
        except FileNotFoundError:
            if toc.latest_generation(folder) == generation:
                break
    return -1, 0


class Snapshot:
    """Reads one generation. Documents are numbered through all segments, the deleted ones included."""

    def __init__(self, state: State, entries: Sequence[SegmentEntry], segments: Sequence[Segment]) -> None:
        self.state, self.entries, self.segments = state, entries, segments
        self.layout = segments[0].layout if segments else Layout()
        self.bases = list(accumulate((segment.count for segment in segments), initial=0))
        self.count = self.bases[-1]
        self.size = sum(segment.size for segment in segments)
        """In bytes."""
        self.live = np.ones(self.count, bool)
        for entry, base in zip(entries, self.bases, strict=False):
            self.live[base : base + entry.count] = entry.live()

    @classmethod
    def open(cls, folder: Path, earlier: "Snapshot | None" = None) -> Self:
        """The latest generation; empty if there is no index. Segments of `earlier` are not opened again."""
        known = dict(zip(earlier.entries, earlier.segments, strict=True)) if earlier else {}
        while True:
            state = _state_of(folder)
            try:
                entries = toc.read_entries(folder, state[0]) if state[0] >= 0 else []
                opened = known | dict(_open_segments(folder, [e for e in entries if e not in known]))
                return cls(state, entries, [opened[entry] for entry in entries])
            except (OSError, ValueError, KeyError) as error:
                if _state_of(folder) == state:  # otherwise a writer has just moved on
                    raise corruption_marker.mark_unusable(folder, f"is damaged ({error})") from error

    def verify(self, folder: Path) -> None:
        """Reads all segments, and raises IndexUnusableError if one is damaged."""
        for entry, segment in zip(self.entries, self.segments, strict=True):
            verify_checksum(folder, entry, segment.file)

    def is_latest(self, folder: str) -> bool:
        """Whether no later generation exists. Every search asks, so this avoids listing the folder."""
        generation, written = self.state
        try:
            return (
                generation >= 0
                and os.stat(toc.table_path(folder, generation)).st_mtime_ns == written  # noqa: PTH116
                and not os.access(toc.table_path(folder, generation + 1), os.F_OK)
            )
        except OSError:
            return False

    def by_segment(self, documents: Array) -> list[Array]:
        """Splits ascending document numbers by segment, and makes them relative to their segment."""
        if len(self.segments) == 1:
            return [documents]
        bounds = pairwise(documents.searchsorted(self.bases).tolist())
        return [documents[start:stop] - base for (start, stop), base in zip(bounds, self.bases, strict=False)]

    def stored(self, document: int) -> StoredFields:
        n = bisect_right(self.bases, document) - 1
        return self.segments[n].stored(document - self.bases[n])

    def column(self, name: str) -> Array:
        """One of `indexer.index.segment.Columns`, through all segments."""
        columns = [getattr(segment.columns, name) for segment in self.segments]
        if len(columns) == 1:
            only: Array = columns[0]
            return only
        return np.concatenate(columns) if columns else np.zeros(0, np.int64)

    @cached_property
    def ids(self) -> Array:
        return self.column("ids")

    @cached_property
    def _by_id(self) -> tuple[Array, Array]:
        """The ids of the live documents, ascending, and their numbers; then a last entry for all other ids."""
        documents = self.live.nonzero()[0]
        documents = documents[self.ids[documents].argsort()]
        return np.append(self.ids[documents], 0), np.append(documents, -1)

    def documents_with(self, ids: Sequence[int] | Array) -> Array:
        """The live document with each id, or -1."""
        known, documents = self._by_id
        wanted = np.asarray(ids, np.int64)
        rows = known[:-1].searchsorted(wanted)
        return np.where(known[rows] == wanted, documents[rows], -1)

    @cached_property
    def dates(self) -> Array:
        return self.column("dates")

    def passing(self, groups: LabelGroups) -> Array:
        """Which documents have a label of each group."""
        return reduce(and_, map(self.labelled, groups))

    def labelled(self, labels: Sequence[str]) -> Array:
        """Which documents have any of these labels."""
        found = np.zeros(self.count, bool)
        for segment, base in zip(self.segments, self.bases, strict=False):
            starts, slots = segment.postings.starts, segment.postings.slots
            for terms in segment.vocabulary.with_keys([key("label", label) for label in labels]):
                for term in terms:
                    found[base:][slots[starts[term] : starts[term + 1]] // self.layout.slots] = True
        return found
