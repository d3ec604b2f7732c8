"""`python -m crawler.pings HOME` waits for pings with the crawler loaded, and forks a run for each site that has some.

Loading the crawler takes longer than all the rest. The worker starts this program, and ends it by closing its input.
"""

import gc
import logging
import multiprocessing
import sys
import time
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path

from crawler.pings.run import load_modules, run
from crawler.pings.spider import ImageSpider, PingSpider
from indexer.config.home import Home
from indexer.errors import ScavoError
from indexer.store import pings
from indexer.store.database import Store

MAX_RUNS = 4
"""At once, each for another site, so that a slow site holds up no other."""
_POLL_SECONDS = 0.1
_REOPEN_SECONDS = 5
"""The store may have been moved or replaced."""
_RETRY_SECONDS = 10
_STOP_SECONDS = 5


class Runs:
    """Those of one spider, at most one for each site."""

    def __init__(self, home: Home, spider: type[PingSpider], most: int) -> None:
        self._home, self._spider, self._most = home, spider, most
        self._running: dict[str, BaseProcess] = {}
        self._failed_at: dict[str, float] = {}
        self._started_at: dict[str, float] = {}

    def start(self, store: Store, due: list[str]) -> None:
        """The site that has waited longest for a run comes first."""
        self._collect_ended()
        for origin in sorted(due, key=lambda origin: self._started_at.get(origin, 0)):
            is_resting = (
                origin in self._failed_at and time.monotonic() < self._failed_at[origin] + _RETRY_SECONDS
            )
            if not is_resting and origin not in self._running and len(self._running) < self._most:
                store.close()  # no connection may be shared with the new process
                process = multiprocessing.get_context("fork").Process(
                    target=run, args=[self._home, self._spider, origin]
                )
                process.start()
                self._running[origin], self._started_at[origin] = process, time.monotonic()

    def _collect_ended(self) -> None:
        for origin, process in list(self._running.items()):
            if process.exitcode is not None:
                if process.exitcode:
                    self._failed_at[origin] = time.monotonic()
                self._running.pop(origin).close()

    def stop(self) -> None:
        """Their pings stay in the store."""
        for process in self._running.values():
            process.terminate()
        for process in self._running.values():
            process.join(_STOP_SECONDS)
            process.kill()


def _is_told_to_stop(seconds: float) -> bool:
    return bool(wait([sys.stdin.fileno()], seconds))


def serve(home: Home) -> None:
    load_modules()
    gc.freeze()  # the collector would write to every module's objects, and so copy them into each run
    page_runs, image_runs = Runs(home, PingSpider, MAX_RUNS), Runs(home, ImageSpider, 1)
    while not _is_told_to_stop(0):
        reopen_at = time.monotonic() + _REOPEN_SECONDS
        try:
            with Store(home) as store:
                while time.monotonic() < reopen_at and not _is_told_to_stop(_POLL_SECONDS):
                    with store.reading() as connection:
                        with_pages, with_images = (
                            pings.due_origins(connection),
                            pings.image_origins(connection),
                        )
                    page_runs.start(store, with_pages)
                    image_runs.start(store, with_images)
        except (ScavoError, OSError) as error:
            logging.getLogger(__name__).error("Pinged pages are waiting. %s", error)
            _is_told_to_stop(_REOPEN_SECONDS)
    page_runs.stop()
    image_runs.stop()


serve(Home(Path(sys.argv[1])))
