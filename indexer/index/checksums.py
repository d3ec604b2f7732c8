"""Notices a segment whose bytes are no longer those that were written."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from indexer.index import corruption_marker
from indexer.index.arrayfile import ArrayFile
from indexer.index.codec import SegmentEntry
from indexer.index.segment import Segment

VERIFIED_BYTES = 128 << 20
"""So much of an index is read whole when it is opened, which takes a few hundredths of a second."""


def open_segments(folder: Path, entries: Sequence[SegmentEntry]) -> Iterator[tuple[SegmentEntry, Segment]]:
    """Verifies the smallest, any whose file has been touched since it was written, and all after an alarm."""
    read, is_suspect = 0, corruption_marker.is_set(folder)
    for entry in sorted(entries, key=lambda entry: entry.count):
        file = ArrayFile(path := entry.path(folder))
        read += len(file.bytes)
        if is_suspect or read <= VERIFIED_BYTES or path.stat().st_mtime_ns != entry.written:
            verify(folder, entry, file)
        yield entry, Segment(file)


def verify(folder: Path, entry: SegmentEntry, file: ArrayFile) -> None:
    if not file.is_intact():
        raise corruption_marker.mark_unusable(
            folder, f"is damaged ({entry.path(folder).name} fails its checksum)"
        )
