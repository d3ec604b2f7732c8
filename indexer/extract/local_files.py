"""Opens a file of a folder without following a link out of it."""

import os
import stat
from contextlib import suppress
from email.utils import formatdate
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from indexer.extract.source import Source


class LocalFile(NamedTuple):
    """A file to read, as a source that has no body yet."""

    path: str
    source: Source
    modified: float
    needs_body: bool


def open_unlinked(path: str) -> int:
    """Opens a file, unless it or a folder above it has been swapped for a link since it was listed."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    with suppress(OSError):
        status = os.fstat(descriptor)
        if stat.S_ISREG(status.st_mode) and _real_path(descriptor, path) == path:
            return descriptor
    os.close(descriptor)
    raise OSError(0, "It is no longer a plain file of its folder")


def _real_path(descriptor: int, path: str) -> str:
    """The path of an open file. Linux tells it from the descriptor, so there is no race with a swap."""
    try:
        return os.readlink(f"/proc/self/fd/{descriptor}")  # noqa: PTH115 (a Path costs more than the call)
    except FileNotFoundError:
        return str(Path(path).resolve())


def loaded(file: LocalFile) -> Source:
    """Reads a file. One that is only listed is opened too, since nobody may find a file that Scavo may not read."""
    with os.fdopen(open_unlinked(file.path), "rb") as opened:
        body = opened.read() if file.needs_body else b""
    return replace(file.source, body=body, last_modified=formatdate(file.modified, usegmt=True))
