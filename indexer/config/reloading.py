"""Keeps what was read from a file until the file changes."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Generic, Self, TypeVar

from indexer.errors import ScavoError

T = TypeVar("T")
FileSignature = tuple[int, int, int]

logger = logging.getLogger(__name__)


def file_signature(path: Path | str) -> FileSignature | None:
    """Changes when the file does. Every search asks, mostly about files that are not there, and `access`
    says so without an exception."""
    if os.access(path, os.F_OK):
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116
            return status.st_ino, status.st_mtime_ns, status.st_size
    return None


def signatures_under(*tops: Path) -> dict[str, FileSignature]:
    """Of these files, and of those in these folders, by path. What editors leave beside a file is passed over."""
    paths = [str(top) for top in tops if not top.is_dir()]
    for top in tops:
        for folder, folders, names in os.walk(top):
            folders[:] = [name for name in folders if not name.startswith(".")]
            paths += [f"{folder}/{name}" for name in names if not name.startswith(".") and name[-1] != "~"]
    return {path: stamp for path in paths if (stamp := file_signature(path))}


class Reloading(Generic[T]):
    """A file that turns invalid is reported once, and what it said before still holds."""

    def __init__(self, stamp: Callable[[], object], read: Callable[[], T], otherwise: T) -> None:
        self._stamp, self._read = stamp, read
        self._known: tuple[object, T] = (), otherwise

    @classmethod
    def file(cls, path: Path, read: Callable[[], T], otherwise: T) -> Self:
        return cls(partial(file_signature, str(path)), read, otherwise)

    def __call__(self) -> T:
        stamp = self._stamp()
        known, value = self._known
        if stamp != known:
            try:
                value = self._read()
            except ScavoError as error:
                logger.error("%s", error)
            self._known = stamp, value
        return value
