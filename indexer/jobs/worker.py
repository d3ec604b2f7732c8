"""The worker's life: when it looks for work, and when it stops."""

import logging
import time
from contextlib import ExitStack, closing, suppress
from math import inf
from threading import Event
from typing import TYPE_CHECKING

from indexer.cluster.mirror import is_mirror, sync
from indexer.config.home import Home
from indexer.errors import ScavoError, UnavailableError
from indexer.index import corruption_marker
from indexer.jobs.wakeup import LEAD, as_the_worker, last_wakeup

if TYPE_CHECKING:
    from indexer.store.database import Lock

_TICK = 0.25
_IDLE_SECONDS = 10
"""How late a schedule may be noticed."""
_CLUSTER_SECONDS = 1.5
"""Other nodes cannot ring, so a cluster's worker looks this often, and no oftener for being busy."""

logger = logging.getLogger(__name__)


class _Lead:
    """One worker of a cluster starts the jobs: the one that holds a lock in the store."""

    def __init__(self, home: Home) -> None:
        self._home, self._holding = home, ExitStack()
        self._lock: Lock | None = None

    def is_ours(self) -> bool:
        from indexer.store.database import Store

        if self._lock is not None:
            with suppress(UnavailableError):
                self._lock.check()
                return True
        self.close()
        with Store(self._home) as store:
            self._lock = self._holding.enter_context(store.lock(LEAD, wait=False))
        return self._lock is not None

    def close(self) -> None:
        self._lock = None
        self._holding.close()


def work(home: Home, stopping: Event, until_idle: bool = False) -> None:
    """A data folder has one worker. A second stands by, and takes over when the first ends."""
    while not stopping.is_set():
        with as_the_worker(home) as is_ours:
            if is_ours:
                with closing(_Lead(home)) as lead:
                    _work(home, lead, stopping, until_idle)
                return
        if until_idle:
            raise ScavoError(f"Another worker is running the jobs of {home.path}.")
        stopping.wait(1)


def _work(home: Home, lead: _Lead, stopping: Event, until_idle: bool) -> None:
    # An empty data folder stays without a store, which is how `scavo up` knows a first start.
    while not (home.store_file.exists() or is_mirror(home)):
        if until_idle or stopping.wait(_TICK):
            return
    from indexer.jobs.dispatcher import Dispatcher

    worker = Dispatcher(home)
    heard, looked_at, last_problem, is_shared = (0, False), -inf, "", False
    while not stopping.is_set():
        pause = _CLUSTER_SECONDS if is_shared else 0 if worker.is_busy else _IDLE_SECONDS
        signs = last_wakeup(home), corruption_marker.is_set(home.index_path)
        if signs != heard or time.monotonic() - looked_at >= pause:
            heard, looked_at, is_shared = signs, time.monotonic(), is_mirror(home)
            try:
                sync(home)
                leads = not is_shared or lead.is_ours()
                if until_idle and not (leads or worker.is_busy):
                    raise ScavoError("A worker on another node is running the jobs.")
                worker.step(leads)
                last_problem = ""
            except (ScavoError, OSError) as error:
                worker.lose_touch()
                if until_idle:
                    raise
                if str(error) != last_problem:
                    logger.error("Jobs are waiting. %s", last_problem := str(error))
            if until_idle and not worker.is_busy:
                return
        stopping.wait(_TICK)
    if worker.is_busy:
        worker.stop()
