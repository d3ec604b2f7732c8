"""How other processes tell whether a worker is in, and tell it that there is work."""

from contextlib import AbstractContextManager
from pathlib import Path

from indexer.cluster.mirror import is_mirror
from indexer.config.home import Home
from indexer.processes.file_locks import file_lock, is_locked
from indexer.store.database import Store

LEAD = "jobs"
"""The name of the lock that one worker of a cluster holds."""


def _bell(home: Home) -> Path:
    return home.path / "worker.lock"


def has_worker(store: Store) -> bool:
    """On any node."""
    return is_locked(_bell(store.home)) or (is_mirror(store.home) and store.is_locked(LEAD))


def as_the_worker(home: Home) -> AbstractContextManager[bool]:
    """Of this data folder. Yields False if another process is."""
    home.create()
    return file_lock(_bell(home), wait=False)


def wake_worker(home: Home) -> None:
    """Only a worker on this node hears it."""
    home.create()
    _bell(home).touch()


def last_wakeup(home: Home) -> int:
    return _bell(home).stat().st_mtime_ns
