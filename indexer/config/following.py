"""Keeps what was read from a file until the file changes."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from indexer.errors import ScavoError

T = TypeVar("T")

logger = logging.getLogger(__name__)


class Followed(Generic[T]):
    """A file that turns invalid is reported once, and what it said before still holds."""

    def __init__(self, path: Path, read: Callable[[], T], otherwise: T) -> None:
        self._path, self._read = path, read
        self._known: tuple[object, T] = (), otherwise

    def __call__(self) -> T:
        try:
            status = self._path.stat()
            stamp = status.st_ino, status.st_mtime_ns, status.st_size
        except OSError:
            stamp = None
        known, value = self._known
        if stamp != known:
            try:
                value = self._read()
            except ScavoError as error:
                logger.error("%s", error)
            self._known = stamp, value
        return value
