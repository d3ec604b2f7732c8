"""How other processes tell whether a worker is in, and tell it that there is work."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from indexer.config.home import Home


def _bell(home: Home) -> Path:
    return home.path / "worker.lock"


def is_locked(path: Path) -> bool:
    """A lock ends with the processes that hold it, however they end."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def has_worker(home: Home) -> bool:
    return is_locked(_bell(home))


@contextmanager
def as_the_worker(home: Home) -> Iterator[bool]:
    """Yields False if another process is."""
    home.create()
    with _bell(home).open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            yield False
        else:
            yield True


def ring(home: Home) -> None:
    _bell(home).touch()


def last_rung(home: Home) -> int:
    return _bell(home).stat().st_mtime_ns
