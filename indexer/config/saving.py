"""Changes files of the data folder: one writer at a time, and never half a file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock

from indexer.config.home import Home
from indexer.config.mistakes import plainly
from indexer.config.settings import Settings
from indexer.errors import InputError, ScavoError


@contextmanager
def locked(home: Home) -> Iterator[None]:
    """Holds the lock under which a file is read, changed and written back. It is not reentrant."""
    home.create()
    try:
        with FileLock(home.path / "edit.lock"):  # a new one each time, so threads exclude each other too
            yield
    except OSError as error:
        raise ScavoError(f"Cannot write in {home.path}: {error.strerror}.") from error


def replace_file(path: Path, content: bytes) -> None:
    """Writes a file atomically, under `locked`. A new file is private; an old one keeps its mode and links."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.new")
    with draft.open("wb") as file:
        draft.chmod(path.stat().st_mode if path.exists() else 0o600)
        with suppress(PermissionError):  # after `sudo scavo password`, the server must still read the file
            owner = (path if path.exists() else path.parent).stat()
            os.chown(draft, owner.st_uid, owner.st_gid)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def checked(tables: dict[str, Any]) -> Settings:
    try:
        return msgspec.convert(tables, Settings)
    except msgspec.ValidationError as error:
        raise InputError(f"{plainly(error)}.") from None
