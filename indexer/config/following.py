"""Keeps what was read from a file until the file changes."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from indexer.errors import ScavoError

T = TypeVar("T")

logger = logging.getLogger(__name__)


def stamp_of(path: Path | str) -> tuple[int, int, int] | None:
    """Changes when the file does. Every search asks, mostly about files that are not there, and `access`
    says so without an exception."""
    if os.access(path, os.F_OK):
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116
            return status.st_ino, status.st_mtime_ns, status.st_size
    return None


class Followed(Generic[T]):
    """A file that turns invalid is reported once, and what it said before still holds."""

    def __init__(self, path: Path, read: Callable[[], T], otherwise: T) -> None:
        self._path, self._read = path, read
        self._known: tuple[object, T] = (), otherwise

    def __call__(self) -> T:
        stamp = stamp_of(self._path)
        known, value = self._known
        if stamp != known:
            try:
                value = self._read()
            except ScavoError as error:
                logger.error("%s", error)
            self._known = stamp, value
        return value
