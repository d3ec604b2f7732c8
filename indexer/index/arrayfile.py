"""A file of named one-dimensional arrays, written in pieces and read through one memory map.

Layout: the arrays, each at a multiple of 8 bytes; a JSON table of them; the table's length, and a checksum
of all that, in 8 bytes each.
"""

import json
import mmap
import os
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Self

import numpy as np
from xxhash import xxh3_64, xxh3_64_digest

from indexer.index.arrays import Array


class ArrayWriter:
    """Writes an array file. Pieces may come in any order, so each array waits in a temporary file."""

    def __init__(self, folder: Path | None) -> None:
        """With no folder, the arrays wait in memory."""
        self._folder = folder
        self._spools: dict[str, tuple[IO[bytes], list[tuple[np.dtype[Any], int]]]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for spool, _pieces in self._spools.values():
            spool.close()

    def temporary_file(self) -> IO[bytes]:
        return TemporaryFile(dir=self._folder) if self._folder else BytesIO()

    def append(self, name: str, piece: Array) -> None:
        """Adds a piece to an array, which gets the widest type among its pieces."""
        if name not in self._spools:
            self._spools[name] = self.temporary_file(), []
        spool, pieces = self._spools[name]
        spool.write(np.ascontiguousarray(piece).data)
        pieces.append((piece.dtype, piece.nbytes))

    def save(self, path: Path) -> None:
        """Writes the file, and returns once it is on disk."""
        with path.open("wb") as file:
            file.writelines(self.pieces())
            file.flush()
            os.fsync(file.fileno())

    def pieces(self) -> Iterator[bytes]:
        """The file's bytes. They can be read only once."""
        checksum = xxh3_64()
        for piece in self._unchecked_pieces():
            checksum.update(piece)
            yield piece
        yield checksum.digest()

    def _unchecked_pieces(self) -> Iterator[bytes]:
        table, start = {}, 0
        for name, (spool, pieces) in self._spools.items():
            dtype = np.result_type(*{piece_type for piece_type, _ in pieces})
            spool.seek(0)
            for piece_type, size in pieces:
                data = spool.read(size)
                yield data if piece_type == dtype else np.frombuffer(data, piece_type).astype(dtype).tobytes()
            spool.close()
            count = sum(size // piece_type.itemsize for piece_type, size in pieces)
            table[name] = dtype.str, start, count
            yield bytes(padding := -count * dtype.itemsize % 8)
            start += count * dtype.itemsize + padding
        footer = json.dumps(table).encode()
        yield footer + len(footer).to_bytes(8, "little")


class SpillFile:
    """Keeps arrays in a temporary file, and so out of memory, until they are all wanted back."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._extents: list[tuple[np.dtype[Any], int, int]] = []

    def put(self, *arrays: Array) -> None:
        for values in arrays:
            self._extents.append((values.dtype, len(values), self._file.tell()))
            self._file.write(values.data)
            self._file.write(bytes(-values.nbytes % 8))

    def arrays(self) -> Iterator[Array]:
        self._file.flush()
        data = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        return (np.frombuffer(data, *extent) for extent in self._extents)


class ArrayFile:
    """Reads an array file, even after it is deleted. A file whose end is damaged raises ValueError."""

    def __init__(self, source: Path | bytes) -> None:
        self.bytes: mmap.mmap | bytes
        if isinstance(source, Path):
            with source.open("rb") as file:
                self.bytes = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        else:
            self.bytes = source
        self._table = json.loads(self.bytes[-16 - int.from_bytes(self.bytes[-16:-8], "little") : -16])

    def is_intact(self) -> bool:
        """Whether the checksum matches. Reads the whole file."""
        return xxh3_64_digest(memoryview(self.bytes)[:-8]) == self.bytes[-8:]

    def __contains__(self, name: str) -> bool:
        return name in self._table

    def __getitem__(self, name: str) -> Array:
        dtype, start, count = self._table[name]
        return np.frombuffer(self.bytes, dtype, count, start)

    def start_of(self, name: str) -> int:
        """Where the array lies in `bytes`."""
        return int(self._table[name][1])
