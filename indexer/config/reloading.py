"""Keeps what was read from a file until the file changes."""

import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Generic, Self, TypeVar

from indexer.errors import ScavoError

T = TypeVar("T")
FileSignature = tuple[int, int, int]

DEBOUNCE_SECONDS = 0.3
"""A file must be unchanged for this long. An editor may empty it first, and half a file has too few rules."""

logger = logging.getLogger(__name__)


def file_signature(path: Path | str) -> FileSignature | None:
    """A value that changes when the file does. Every search asks, mostly about missing files, which `access`
    reports without the cost of an exception."""
    if os.access(path, os.F_OK):
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116
            return status.st_ino, status.st_mtime_ns, status.st_size
    return None


def wait_until_saved(path: Path) -> None:
    seen = None
    while (signature := file_signature(path)) != seen:
        seen = signature
        time.sleep(DEBOUNCE_SECONDS)


def signatures_under(*tops: Path) -> dict[str, FileSignature]:
    """The signatures of these files and of those in these folders, by path. Editors' backups are skipped."""
    paths = [str(top) for top in tops if not top.is_dir()]
    for top in tops:
        for folder, folders, names in os.walk(top):
            folders[:] = [name for name in folders if not name.startswith(".")]
            paths += [f"{folder}/{name}" for name in names if not name.startswith(".") and name[-1] != "~"]
    return {path: signature for path in paths if (signature := file_signature(path))}


class Reloading(Generic[T]):
    """Call it for a file's current value. If the file turns invalid, that is logged once and the old value holds."""

    def __init__(self, signature: Callable[[], object], read: Callable[[], T], otherwise: T) -> None:
        self._signature, self._read = signature, read
        self._known: tuple[object, T] = (), otherwise

    @classmethod
    def file(cls, path: Path, read: Callable[[], T], otherwise: T) -> Self:
        return cls(partial(file_signature, str(path)), read, otherwise)

    def __call__(self) -> T:
        signature = self._signature()
        known, value = self._known
        if signature != known:
            try:
                value = self._read()
            except ScavoError as error:
                logger.error("%s", error)
            self._known = signature, value
        return value
