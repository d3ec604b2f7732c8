"""Changes the index. Searches see nothing of it until `commit`, and then all of it."""

from collections.abc import Callable, Collection, Iterable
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
from indexer.processes.file_locks import file_lock, is_locked
from indexer.schema import Layout

_WRITE_LOCK, _COMMIT_LOCK = f"{toc.NAME}_WRITELOCK", f"{toc.NAME}_COMMITLOCK"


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


def is_being_written(folder: Path) -> bool:
    return is_locked(folder / _WRITE_LOCK)


class IndexWriter:
    """Adds and deletes documents. Holds Whoosh's write lock while it is open."""

    _lock_name = _WRITE_LOCK

    def __init__(self, folder: Path, layout: Layout, wait: bool = True, keeps_layout: bool = False) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self.layout = folder, layout
        self._lock = FileStorage(str(folder)).lock(self._lock_name)
        if not self._lock.acquire(blocking=wait):
            raise IndexBusyError(f"Another process is writing the index in {folder}.")
        self._segments: list[tuple[SegmentEntry, Segment]] = []
        self._is_cleared = False
        self._generation = toc.latest_generation(folder)
        self.is_new = self._generation < 0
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
        with file_lock(self._folder / _COMMIT_LOCK, wait=True):
            committed = toc.read_entries(self._folder, toc.latest_generation(self._folder))
            kept = {entry.path(self._folder) for entry in committed}
            for path in set(self._folder.glob("*.arrays")) - kept:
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

    def commit(self, compact: bool = False, catch_up: Callable[[], None] = lambda: None) -> None:
        """This replaces what an `InterimWriter` has committed meanwhile. `catch_up` must then change the same here."""
        self._merge(compact)
        with file_lock(self._folder / _COMMIT_LOCK, wait=True):
            if toc.latest_generation(self._folder) != self._generation:
                catch_up()
            toc.delete_others(self._folder, self._write_table())
        if self._is_cleared:
            corruption_marker.clear(self._folder)

    def _write_table(self) -> list[SegmentEntry]:
        entries = [entry for entry, _ in self._segments]
        toc.write_entries(self._folder, self.layout, entries)
        self._generation = toc.latest_generation(self._folder)
        return entries

    def _merge(self, compact: bool) -> None:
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


class InterimWriter(IndexWriter):
    """Makes a small change while another writer is open, and holds up only that one's commit.

    It deletes no file, since it cannot tell which of them the other writer is about to commit.
    """

    _lock_name = _COMMIT_LOCK

    def _remove_uncommitted(self) -> None:
        """The other writer's commit does that."""

    def commit(self, compact: bool = False, catch_up: Callable[[], None] = lambda: None) -> None:
        self._merge(compact)
        self._write_table()
