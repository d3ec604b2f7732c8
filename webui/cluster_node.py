"""Keeps a cluster's web node in step with the store: the operator's files come in, and counted queries go out.

Threads of its own do the talking, so a store that hangs holds up no request for long.
"""

import logging
import time
from collections.abc import Callable
from contextlib import closing
from threading import Condition, Event, Thread

from indexer.admin.query_log import count_spooled
from indexer.admin.query_spool import spool_file
from indexer.cluster.sync import reconcile
from indexer.config.home import Home
from indexer.errors import ScavoError, UnavailableError
from indexer.store.database import Store

_SYNC_SECONDS = 1
_COUNT_SECONDS = 5
_PATIENCE_SECONDS = 5
"""How long a request waits for the store."""

logger = logging.getLogger(__name__)


class Node:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._threads: list[Thread] = []
        self._turn = Condition()
        self._wanted, self._stopping = Event(), Event()
        self._begun = self._ended = 0
        self._begun_at = 0.0
        self._is_in_step = False

    def start(self) -> None:
        """The first request does this at the latest. Threads do not outlive a fork, so it must come after any."""
        with self._turn:
            if not self._threads:
                self._threads = [Thread(target=work, daemon=True) for work in (self._follow, self._count)]
                for thread in self._threads:
                    thread.start()

    def stop(self) -> None:
        """Hands in the last queries, since the node's folder may go with it."""
        self._stopping.set()
        self._wanted.set()
        for thread in self._threads:
            thread.join(_PATIENCE_SECONDS)

    def require_files(self) -> None:
        """For public answers. The files as last seen will do, so searching outlasts the store's absence."""
        has_files = self._home.mirror_file.exists
        if not ((self._ended and has_files()) or self._caught_up() or has_files()):
            raise UnavailableError("This node has not yet read its settings from the store.")

    def require_latest_files(self) -> None:
        """For whatever rests on who is asking: another node may just have let them in, or shut them out."""
        if not self._caught_up():
            raise UnavailableError("Without the store, there is no telling who may see what.")

    def _caught_up(self) -> bool:
        """Waits for a sync that begins after now."""
        self.start()
        with self._turn:
            awaited, since = (
                self._begun + 1,
                self._begun_at if self._begun > self._ended else time.monotonic(),
            )
            self._wanted.set()
            patience = since + _PATIENCE_SECONDS - time.monotonic()
            return self._turn.wait_for(lambda: self._ended >= awaited, patience) and self._is_in_step

    def _follow(self) -> None:
        with closing(_Errand(self._home, reconcile)) as errand:
            while not self._stopping.is_set():
                with self._turn:
                    self._wanted.clear()
                    self._begun, self._begun_at = self._begun + 1, time.monotonic()
                succeeded = errand.run()
                with self._turn:
                    self._ended, self._is_in_step = self._begun, succeeded
                    self._turn.notify_all()
                self._wanted.wait(_SYNC_SECONDS)

    def _count(self) -> None:
        with closing(_Errand(self._home, count_spooled)) as errand:
            is_last = False
            while not is_last:
                is_last = self._stopping.wait(_COUNT_SECONDS)
                if spool_file(self._home).exists():
                    errand.run()


class _Errand:
    """Work on the store that is tried again and again. A problem is logged when it begins."""

    def __init__(self, home: Home, work: Callable[[Home, Store], None]) -> None:
        self._home, self._work = home, work
        self._store: Store | None = None
        self._problem = ""

    def run(self) -> bool:
        try:
            self._store = self._store or Store(self._home)
            self._work(self._home, self._store)
        except Exception as error:  # the thread must go on, or the node would silently fall behind
            if str(error) != self._problem:
                logger.error("%s", error, exc_info=not isinstance(error, ScavoError))
            self._problem = str(error)
            return False
        self._problem = ""
        return True

    def close(self) -> None:
        if self._store:
            self._store.close()
