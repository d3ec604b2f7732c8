"""Detects corrupt segments by their checksums."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from indexer.index import corruption_marker
from indexer.index.arrayfile import ArrayFile
from indexer.index.codec import SegmentEntry
from indexer.index.segment import Segment

VERIFIED_BYTES = 128 << 20
"""How much of an index is verified when it is opened. That takes a few hundredths of a second."""


def open_segments(folder: Path, entries: Sequence[SegmentEntry]) -> Iterator[tuple[SegmentEntry, Segment]]:
    """Opens segments. Verifies the smallest, any touched since it was written, and all if corruption is marked."""
    is_suspect = corruption_marker.is_set(folder)
    read = 0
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
