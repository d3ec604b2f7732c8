"""Changes the index. Searches see nothing of it until `commit`, and then all of it."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Self

import numpy as np
from whoosh.filedb.filestore import FileStorage

from indexer.errors import IndexUnusableError, ScavoError
from indexer.index import corruption_marker, toc
from indexer.index.arrayfile import ArrayFile
from indexer.index.build import build_segment
from indexer.index.codec import SegmentEntry
from indexer.index.merge import choose_merge, merge_segments
from indexer.index.segment import Segment
from indexer.index.snapshot import Snapshot, verify_checksum
from indexer.model.document import Document
from indexer.schema import Layout


class IndexBusyError(ScavoError):
    """Another process is writing the index."""


def write_segments(folder: Path, layout: Layout, documents: Iterable[Document]) -> list[SegmentEntry]:
    """Writes segments for `IndexWriter.add`. Any process may do so while that writer is open."""
    remaining = iter(documents)
    entries: list[SegmentEntry] = []
    while True:
        entry = SegmentEntry(toc.NAME)
        entry.count = build_segment(entry.path(folder), layout, remaining)
        if not entry.count:
            return entries
        entries.append(entry)


class IndexWriter:
    """Adds and deletes documents. Holds Whoosh's write lock while it is open."""

    def __init__(self, folder: Path, layout: Layout, wait: bool = True, keeps_layout: bool = False) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self.layout = folder, layout
        self._lock = FileStorage(str(folder)).lock(f"{toc.NAME}_WRITELOCK")
        if not self._lock.acquire(blocking=wait):
            raise IndexBusyError(f"Another process is writing the index in {folder}.")
        self._segments: list[tuple[SegmentEntry, Segment]] = []
        self._is_cleared = False
        self.is_new = toc.latest_generation(folder) < 0
        """There was no usable index with these fields, so this writer must be given every document."""
        try:
            snapshot = Snapshot.open(folder)
            self._segments = list(zip(snapshot.entries, snapshot.segments, strict=True))
            corruption_marker.clear(folder)  # its cause has passed: a lack of memory, for example
            if keeps_layout and self._segments:
                self.layout = snapshot.layout
            self.is_new = self.is_new or (bool(self._segments) and snapshot.layout != self.layout)
        except IndexUnusableError:
            self.is_new = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure is not None and not self.is_new:  # on a full disk, give the space back
                self._remove_uncommitted()
        finally:
            self._lock.release()

    def _remove_uncommitted(self) -> None:
        committed = toc.read_entries(self._folder, toc.latest_generation(self._folder))
        for path in set(self._folder.glob("*.arrays")) - {entry.path(self._folder) for entry in committed}:
            path.unlink()

    def clear(self) -> None:
        self._segments, self._is_cleared = [], True

    def delete(self, ids: Collection[int]) -> None:
        deleted = np.fromiter(ids, np.int64, len(ids))
        for entry, segment in self._segments:
            entry.set_live(entry.live() & ~np.isin(segment.columns.ids, deleted))
        self._segments = [(entry, segment) for entry, segment in self._segments if entry.doc_count()]

    def add(self, entries: Iterable[SegmentEntry]) -> None:
        """Adds segments. Their documents must not be in the index: delete them first."""
        for entry in entries:
            entry.written = entry.path(self._folder).stat().st_mtime_ns
            self._segments.append((entry, Segment(ArrayFile(entry.path(self._folder)))))

    @property
    def document_count(self) -> int:
        return sum(entry.doc_count() for entry, _ in self._segments)

    @property
    def size(self) -> int:
        return sum(segment.size for _, segment in self._segments)

    def commit(self, compact: bool = False) -> None:
        while True:
            live = [(segment, entry.live()) for entry, segment in self._segments]
            if not (chosen := choose_merge(live, compact)):
                break
            for entry, segment in map(self._segments.__getitem__, chosen):
                verify_checksum(self._folder, entry, segment.file)  # or the damage would get a new checksum
            merged = SegmentEntry(toc.NAME)
            merged.count = merge_segments(merged.path(self._folder), [live[n] for n in chosen])
            self._segments = [pair for n, pair in enumerate(self._segments) if n not in chosen]
            self.add([merged])
        toc.write_entries(self._folder, self.layout, [entry for entry, _ in self._segments])
        if self._is_cleared:
            corruption_marker.clear(self._folder)
