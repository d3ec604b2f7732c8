"""Takes work from the store's queue. Any number of processes, on any nodes, can do so at once."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

from indexer.store import enrichments
from indexer.store.database import Connection, Store
from indexer.store.enrichments import Task

_POLL_SECONDS = 0.5


class Progress(NamedTuple):
    """How background work tells of itself."""

    say: Callable[[str], None]
    waiting: Callable[[Task, int], None]
    """Is given the number of pages that still wait for a task."""


def _lock_name(holder: int) -> str:
    return f"enrich-{holder}"


class WorkQueue:
    def __init__(self, store: Store, holder: int) -> None:
        self._store, self._holder = store, holder

    def claim(self, task: Task, size: int) -> list[int]:
        """The keys of the next rows. Waits while other workers hold all of them, and gives none when all are done."""
        while True:
            with self._store.writing() as connection:
                if keys := enrichments.claim(connection, task, self._holder, size):
                    return keys
                if not enrichments.waiting(connection, task):
                    return []
            if not self.free_abandoned():
                time.sleep(_POLL_SECONDS)

    def finish(self, connection: Connection, task: Task) -> None:
        """Call it in the transaction that stores the results."""
        enrichments.finish(connection, task, self._holder)

    def free_abandoned(self) -> bool:
        """Frees the rows of workers that have died. Returns whether there were any."""
        with self._store.reading() as connection:
            holders = enrichments.holders(connection)
        dead = [
            each for each in holders if each == self._holder or not self._store.is_locked(_lock_name(each))
        ]
        for holder in dead:
            with self._store.writing() as connection:
                enrichments.release(connection, holder)
        return bool(dead)


@contextmanager
def work_queue(store: Store) -> Iterator[WorkQueue]:
    for holder in count():
        with store.lock(_lock_name(holder), wait=False) as lock:
            if lock is not None:
                queue = WorkQueue(store, holder)
                queue.free_abandoned()
                yield queue
                return
