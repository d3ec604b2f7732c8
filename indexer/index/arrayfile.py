"""A file of named one-dimensional arrays, written in pieces and read through one memory map.

Layout: the arrays, each at a multiple of 8 bytes; a JSON table of them; the table's length in 8 bytes.
"""

import json
import mmap
import os
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Self

import numpy as np

from indexer.index.arrays import Array


class ArrayWriter:
    """Pieces of several arrays may come in any order, so each array waits in a file of its own."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._spools: dict[str, tuple[IO[bytes], list[tuple[np.dtype[Any], int]]]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for spool, _pieces in self._spools.values():
            spool.close()

    def append(self, name: str, piece: Array) -> None:
        """The array gets the widest type among its pieces."""
        if name not in self._spools:
            self._spools[name] = TemporaryFile(dir=self._path.parent), []  # noqa: SIM115 (closed on exit)
        spool, pieces = self._spools[name]
        spool.write(np.ascontiguousarray(piece).data)
        pieces.append((piece.dtype, piece.nbytes))

    def finish(self) -> None:
        """Returns once the file is on disk."""
        table = {}
        with self._path.open("wb") as file:
            for name, (spool, pieces) in self._spools.items():
                dtype = np.result_type(*(piece_type for piece_type, _ in pieces))
                start = file.tell()
                spool.seek(0)
                for piece_type, size in pieces:
                    file.write(np.frombuffer(spool.read(size), piece_type).astype(dtype, copy=False).data)
                spool.close()
                table[name] = dtype.str, start, (file.tell() - start) // dtype.itemsize
                file.write(bytes(-file.tell() % 8))
            footer = json.dumps(table).encode()
            file.write(footer + len(footer).to_bytes(8, "little"))
            file.flush()
            os.fsync(file.fileno())


class ArrayFile:
    """Stays readable after the file is deleted. A damaged file raises ValueError."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self.bytes = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._table = json.loads(self.bytes[-8 - int.from_bytes(self.bytes[-8:], "little") : -8])

    def __getitem__(self, name: str) -> Array:
        dtype, start, count = self._table[name]
        return np.frombuffer(self.bytes, dtype, count, start)

    def start_of(self, name: str) -> int:
        """Where the array lies in `bytes`."""
        return int(self._table[name][1])
