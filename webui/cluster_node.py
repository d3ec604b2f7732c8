"""Keeps a cluster's web node in step with the store: the operator's files come in, and counted queries go out.

Only its two threads talk to the store, so a store that hangs holds up no request for long.
"""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack
from math import inf
from threading import Event, Lock, Thread

from indexer.admin.query_log import count_spooled, spool_file
from indexer.cluster.sync import reconcile
from indexer.config.home import Home
from indexer.errors import ScavoError, UnavailableError
from indexer.processes.operations import note_expiry
from indexer.store import pages
from indexer.store.database import Store

_SYNC_SECONDS = 1
_COUNT_SECONDS = 5
_STORE_TIMEOUT_SECONDS = 5

logger = logging.getLogger(__name__)


class Node:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._threads = [
            Thread(target=work, daemon=True) for work in (self._keep_syncing, self._keep_counting)
        ]
        self._started = Lock()
        self._sync_wanted = Event()
        self._stopping = Event()
        self._first_sync: Future[bool] = Future()
        self._next_sync = self._first_sync
        self._sync_deadline = inf
        """When the sync that is under way counts as hung."""
        self._has_failed = False

    def start(self) -> None:
        """Starts the threads once, at the first request at the latest. They would not outlive a fork."""
        if self._started.acquire(blocking=False):
            for thread in self._threads:
                thread.start()

    def stop(self) -> None:
        """Hands in the last queries, since the node's folder may go with it."""
        self._stopping.set()
        self._sync_wanted.set()
        for thread in self._threads:
            thread.join(_STORE_TIMEOUT_SECONDS)

    def require_files(self) -> None:
        """For public answers. The files as last seen will do, so searching goes on while the store is away."""
        has_files = self._home.mirror_file.exists
        if not ((self._first_sync.done() and has_files()) or self._sync_now() or has_files()):
            raise UnavailableError("This node has not yet read its settings from the store.")

    def require_latest_files(self) -> None:
        """For answers that depend on who is asking: another node may just have let them in, or shut them out."""
        if not self._sync_now():
            raise UnavailableError("Without the store, there is no telling who may see what.")

    def require_store(self) -> None:
        """For requests that read the store themselves. While it is away or hangs, they would hold every thread."""
        if self._has_failed or time.monotonic() > self._sync_deadline:
            raise UnavailableError("The store does not answer.")

    def _sync_now(self) -> bool:
        """Waits for a sync that begins after now, and says whether it succeeded in time."""
        sync = self._next_sync
        self.start()
        self._sync_wanted.set()
        wait([sync], min(_STORE_TIMEOUT_SECONDS, self._sync_deadline - time.monotonic()))
        return sync.done() and sync.result()

    def _keep_syncing(self) -> None:
        attempts = _attempts(self._home, _sync)
        while not self._stopping.is_set():
            self._sync_wanted.clear()
            sync = self._next_sync
            self._next_sync = Future()
            self._sync_deadline = time.monotonic() + _STORE_TIMEOUT_SECONDS
            self._has_failed = not next(attempts)
            sync.set_result(not self._has_failed)
            self._sync_deadline = inf
            self._sync_wanted.wait(_SYNC_SECONDS)

    def _keep_counting(self) -> None:
        attempts = _attempts(self._home, count_spooled)
        is_last = False
        while not is_last:
            is_last = self._stopping.wait(_COUNT_SECONDS)
            if spool_file(self._home).exists():
                next(attempts)


def _sync(home: Home, store: Store) -> None:
    """Syncs the files, and learns of a page that another node has indexed and that expires before all others."""
    reconcile(home, store)
    with store.reading() as connection:
        next_expiry = pages.next_expiry(connection)
    note_expiry(home, next_expiry)


def _attempts(home: Home, work: Callable[[Home, Store], None]) -> Iterator[bool]:
    """Each `next` tries the work and says whether it succeeded. A problem is logged only when it begins."""
    store: Store | None = None
    problem = ""
    with ExitStack() as stack:
        while True:
            try:
                store = store or stack.enter_context(Store(home))
                work(home, store)
            except Exception as error:  # the thread must go on, or the node would silently fall behind
                if str(error) != problem:
                    logger.error("%s", error, exc_info=not isinstance(error, ScavoError))
                problem = str(error)
                yield False
            else:
                problem = ""
                yield True
