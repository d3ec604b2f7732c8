"""The worker's main loop: when it looks for work, and when it stops."""

import logging
import time
from contextlib import ExitStack, closing, suppress
from math import inf
from threading import Event

from indexer.admin.recovery import recover
from indexer.cluster.mirror import is_mirror, sync
from indexer.config.home import Home
from indexer.config.reloading import wait_until_saved
from indexer.errors import ScavoError, UnavailableError
from indexer.index import corruption_marker
from indexer.jobs.dispatcher import Dispatcher
from indexer.jobs.enricher import Enricher
from indexer.jobs.feeding import Feeding
from indexer.jobs.leftovers import Leftovers
from indexer.jobs.pinger import Pinger
from indexer.jobs.wakeup import LEADER_LOCK, worker_file
from indexer.processes.file_locks import file_lock
from indexer.processes.operations import needs_recovery
from indexer.store.database import Lock, Store

_TICK_SECONDS = 0.25
_ENRICHING_SECONDS = 1
_IDLE_SECONDS = 10
"""How late a schedule may be noticed."""
_CLUSTER_SECONDS = 1.5
"""Other nodes cannot wake a worker, so in a cluster it polls this often, busy or not."""

logger = logging.getLogger(__name__)


class _Leadership:
    """One worker of a cluster starts the jobs: the leader, which holds a lock in the store."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._holding = ExitStack()
        self._lock: Lock | None = None

    def claim(self) -> bool:
        """Returns whether this worker is the leader, and makes it so if there is none."""
        if self._lock is not None:
            with suppress(UnavailableError):
                self._lock.check()
                return True
        self.close()
        with Store(self._home) as store:
            self._lock = self._holding.enter_context(store.lock(LEADER_LOCK, wait=False))
        return self._lock is not None

    def close(self) -> None:
        self._lock = None
        self._holding.close()


def work(home: Home, stopping: Event, until_idle: bool = False) -> None:
    """Runs jobs until `stopping` is set. A data folder has one worker; a second waits until the first ends."""
    home.create()
    while not stopping.is_set():
        with file_lock(worker_file(home), wait=False) as is_ours:
            if is_ours:
                with (
                    closing(_Leadership(home)) as leadership,
                    closing(Enricher(home)) as enricher,
                    closing(Pinger(home)) as pinger,
                    closing(Feeding(home)) as feeding,
                ):
                    _work(home, leadership, enricher, pinger, feeding, stopping, until_idle)
                return
        if until_idle:
            raise ScavoError(f"Another worker is running the jobs of {home.path}.")
        stopping.wait(1)


def _work(
    home: Home,
    leadership: _Leadership,
    enricher: Enricher,
    pinger: Pinger,
    feeding: Feeding,
    stopping: Event,
    until_idle: bool,
) -> None:
    # An empty data folder stays without a store, which is how `scavo up` knows a first start.
    while not (home.store_file.exists() or is_mirror(home)):
        if until_idle or stopping.wait(_TICK_SECONDS):
            return
    dispatcher, leftovers = Dispatcher(home), Leftovers(home)
    last_signals = None
    next_step_at = -inf
    last_problem = ""
    while not stopping.is_set():
        signals = worker_file(home).stat().st_mtime_ns, corruption_marker.is_set(home.index_path)
        if signals != last_signals or time.monotonic() >= next_step_at:
            last_signals = signals
            in_cluster = is_mirror(home)
            try:
                sync(home)
                if needs_recovery(home):
                    wait_until_saved(home.settings_file)
                    recover(home)
                is_leader = not in_cluster or leadership.claim()
                if until_idle and not (is_leader or dispatcher.is_busy):
                    raise ScavoError("A worker on another node is running the jobs.")
                pinger.step(is_leader)
                dispatcher.step(is_leader)
                if in_cluster:
                    feeding.step()
                if in_cluster and is_leader:
                    leftovers.step()
                enricher.step()
                last_problem = ""
            except (ScavoError, OSError) as error:
                dispatcher.forget_heartbeats()
                if until_idle:
                    raise
                if str(error) != last_problem:
                    logger.error("Jobs are waiting. %s", error)
                last_problem = str(error)
            if until_idle and not (dispatcher.is_busy or enricher.is_busy or pinger.has_work()):
                return
            pause = (
                0
                if dispatcher.is_busy
                else _ENRICHING_SECONDS
                if enricher.is_busy or until_idle
                else _IDLE_SECONDS
            )
            next_step_at = time.monotonic() + (_CLUSTER_SECONDS if in_cluster else pause)
        stopping.wait(_TICK_SECONDS)
    if dispatcher.is_busy:
        dispatcher.stop()
