"""Lets other processes see whether a worker is running, and wake it when there is work."""

from pathlib import Path

from indexer.cluster.mirror import is_mirror
from indexer.config.home import Home
from indexer.processes.file_locks import is_locked
from indexer.store.database import Store

LEADER_LOCK = "jobs"
"""The name of the lock in the store that one worker of a cluster holds."""


def worker_file(home: Home) -> Path:
    """The data folder's worker locks this file, and wakes when its modification time changes."""
    return home.path / "worker.lock"


def has_worker(store: Store) -> bool:
    """Whether a worker is running, on any node."""
    return is_locked(worker_file(store.home)) or (is_mirror(store.home) and store.is_locked(LEADER_LOCK))


def wake_worker(home: Home) -> None:
    """Wakes this node's worker. Those of other nodes poll."""
    home.create()
    worker_file(home).touch()
