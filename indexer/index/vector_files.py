"""The embedded index's vectors on disk: immutable segments, and a manifest that names them.

They are known by document id, so merging the index leaves them alone. Of a document that is in several segments,
the last counts. All of it can be written again from the store, so a damaged file is simply taken for none.
"""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from secrets import token_hex
from typing import Self

import numpy as np
from msgspec import MsgspecError, Struct, json

from indexer.batching import batches
from indexer.index.arrayfile import ArrayFile, ArrayWriter
from indexer.index.arrays import Array, offsets
from indexer.model.vectors import PageVectors

_MANIFEST = "vectors.json"
_PAGES_AT_ONCE = 500


class Manifest(Struct, frozen=True):
    model: str = ""
    segments: tuple[str, ...] = ()


def sign_bits(vectors: Array) -> Array:
    """For each vector, the signs of its components in a row of 64-bit words."""
    count, width = vectors.shape
    signs = np.zeros((count, -(-width // 64) * 64), bool)
    signs[:, :width] = vectors > 0
    return np.packbits(signs, axis=1).view(np.uint64)


class VectorSegment:
    """The passages of page n are the rows from `starts[n]` to `starts[n + 1]`."""

    def __init__(self, path: Path) -> None:
        self.file = file = ArrayFile(path)
        self.ids, self.counts, self.starts = file["ids"], file["counts"], offsets(file["counts"])
        self.spans = file["spans"].reshape(-1, 2)
        self.values = file["values"].reshape(len(self.spans), -1)
        self.signs = [file[f"signs{word}"] for word in range(-(-self.values.shape[1] // 64))]
        """The columns of `sign_bits`."""


class VectorFiles:
    """One state of the files."""

    def __init__(
        self, folder: Path, stamp: int, manifest: Manifest, segments: Sequence[VectorSegment]
    ) -> None:
        self._folder, self.stamp, self.manifest, self.segments = folder, stamp, manifest, segments
        self._manifest_path = str(folder / _MANIFEST)

    @classmethod
    def open(cls, folder: Path) -> Self:
        while True:
            stamp = _stamp(folder / _MANIFEST)
            with suppress(OSError, ValueError, KeyError, MsgspecError):
                manifest = json.decode((folder / _MANIFEST).read_bytes(), type=Manifest)
                return cls(
                    folder, stamp, manifest, [VectorSegment(folder / name) for name in manifest.segments]
                )
            if _stamp(folder / _MANIFEST) == stamp:  # otherwise a writer has just moved on
                return cls(folder, stamp, Manifest(), [])

    def is_latest(self) -> bool:
        return _stamp(self._manifest_path) == self.stamp

    def current(self) -> list[Array]:
        """For each segment, which of its pages no later one has."""
        marks: list[Array] = []
        later = np.zeros(0, np.int64)
        for segment in reversed(self.segments):
            marks.insert(0, ~np.isin(segment.ids, later))
            later = np.append(later, segment.ids)
        return marks

    def replace(self, model: str, pages: Iterable[PageVectors]) -> None:
        """Needs the index's write lock, as `update` does."""
        self._commit(Manifest(model, self._write(pages)))

    def update(self, ids: Collection[int], read: Callable[[Collection[int]], Iterable[PageVectors]]) -> None:
        """Writes a segment of these pages. It takes in the last ones, until the one before is twice as large."""
        first, ids = len(self.segments), set(ids)
        while first and len(self.segments[first - 1].ids) < 2 * len(ids):
            first -= 1
            ids.update(self.segments[first].ids.tolist())
        self._commit(Manifest(self.manifest.model, self.manifest.segments[:first] + self._write(read(ids))))

    def _write(self, pages: Iterable[PageVectors]) -> tuple[str, ...]:
        """The name of a new segment, if there are any pages."""
        names: tuple[str, ...] = ()
        with ArrayWriter(self._folder) as writer:
            for batch in batches(pages, _PAGES_AT_ONCE):
                names = names or (f"{token_hex(8)}.vectors",)
                spans = np.frombuffer(b"".join(page.spans for page in batch), "<u4")
                values = np.frombuffer(b"".join(page.values for page in batch), np.int8)
                writer.append("ids", np.array([page.id for page in batch], np.int64))
                writer.append("counts", np.array([len(page.spans) // 8 for page in batch], np.uint32))
                writer.append("spans", spans)
                writer.append("values", values)
                for word, column in enumerate(sign_bits(values.reshape(len(spans) // 2, -1)).T):
                    writer.append(f"signs{word}", column)
            for name in names:
                writer.save(self._folder / name)
        return names

    def _commit(self, manifest: Manifest) -> None:
        draft = self._folder / f"{_MANIFEST}.draft"
        with draft.open("wb") as file:
            file.write(json.encode(manifest))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._folder / _MANIFEST)
        for path in self._folder.glob("*.vectors"):
            if path.name not in manifest.segments:
                path.unlink()


def _stamp(path: Path | str) -> int:
    """It changes whenever the file is replaced; 0 if there is none."""
    try:
        status = os.stat(path)  # noqa: PTH116 (every search asks)
    except OSError:
        return 0
    return status.st_mtime_ns + status.st_ino
