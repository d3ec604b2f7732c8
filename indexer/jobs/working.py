"""The worker's life: when it looks for work, and when it stops."""

import logging
import time
from threading import Event

from indexer.config.home import Home
from indexer.errors import ScavoError
from indexer.jobs.doorbell import as_the_worker, last_rung

_TICK = 0.25
_IDLE_SECONDS = 10
"""How late a schedule, or a job added from another machine, may be noticed."""

logger = logging.getLogger(__name__)


def work(home: Home, stopping: Event, until_idle: bool = False) -> None:
    """A data folder has one worker. A second stands by, and takes over when the first ends."""
    while not stopping.is_set():
        with as_the_worker(home) as is_ours:
            if is_ours:
                _work(home, stopping, until_idle)
                return
        if until_idle:
            raise ScavoError(f"Another worker is running the jobs of {home.path}.")
        stopping.wait(1)


def _work(home: Home, stopping: Event, until_idle: bool) -> None:
    # An empty data folder stays without a store, which is how `scavo up` knows a first start.
    while not home.store_file.exists():
        if until_idle or stopping.wait(_TICK):
            return
    from indexer.jobs.worker import Worker

    worker = Worker(home)
    rung, looked_at, last_problem = 0, 0.0, ""
    while not stopping.is_set():
        if worker.is_busy or rung != last_rung(home) or time.monotonic() - looked_at > _IDLE_SECONDS:
            rung, looked_at = last_rung(home), time.monotonic()
            try:
                worker.step()
            except (ScavoError, OSError) as error:
                if until_idle:
                    raise
                if str(error) != last_problem:
                    logger.error("Jobs are waiting. %s", last_problem := str(error))
            if until_idle and not worker.is_busy:
                return
        stopping.wait(_TICK)
    if worker.is_busy:
        worker.stop()
