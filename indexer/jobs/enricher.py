"""Has `scavo enrich` run beside the worker's jobs whenever there is work for it. Every node's worker does so."""

import os
import subprocess
import time
from contextlib import suppress
from math import inf

from indexer.config.home import Home
from indexer.config.reloading import file_signature
from indexer.config.settings import Settings, load_settings
from indexer.engines.registry import open_index
from indexer.enrich.run import has_scan_work, has_work
from indexer.errors import ScavoError
from indexer.processes.commands import PYTHON_MODULE
from indexer.store import enrichments
from indexer.store.database import Store
from indexer.store.enrichments import Task

_RETRY_SECONDS = 600
_IDLE_SECONDS = 60
"""It looks again after so long, even if the index is as it was: Tesseract may have been installed."""
_LOWEST_PRIORITY = 19


class Enricher:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._process: subprocess.Popen[bytes] | None = None
        self._settings: Settings | None = None
        """Those under which it last ran."""
        self._idle_state: object = None
        """The state of the index, the queue and the models in which there was nothing to do."""
        self._idle_until = self._retry_at = -inf

    @property
    def is_busy(self) -> bool:
        return self._process is not None

    def step(self) -> None:
        """After a failure, such as a download without a network, it waits a while or for other settings."""
        settings = load_settings(self._home)
        if not self._settings or settings.meaning != self._settings.meaning:
            self.close()
            self._settings, self._idle_state, self._retry_at = settings, None, -inf
        if self._process and (status := self._process.poll()) is not None:
            self.close()
            self._retry_at = time.monotonic() + _RETRY_SECONDS if status else -inf
        if not self._process and self._has_work(settings):
            self._process = subprocess.Popen(
                [*PYTHON_MODULE, "indexer", "--home", self._home.path, "enrich", "--tied"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
            )
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self._process.pid, _LOWEST_PRIORITY)

    def _has_work(self, settings: Settings) -> bool:
        """While it waits after a failure, only scans count: they need no model."""
        moment = time.monotonic()
        with suppress(ScavoError), Store(self._home) as store:  # the dispatcher sees to an unusable index
            with store.reading() as connection:
                waiting = [enrichments.waiting(connection, task) for task in Task]
            state = open_index(self._home, settings).state, waiting, file_signature(self._home.models_path)
            if state != self._idle_state or moment >= self._idle_until:
                if moment >= self._retry_at and has_work(store, settings):
                    return True
                self._idle_state, self._idle_until = state, moment + _IDLE_SECONDS
                return moment < self._retry_at and has_scan_work(store)
        return False

    def close(self) -> None:
        """It loses only the batch that it was working on."""
        if self._process:
            self._process.terminate()
            self._process.communicate()
            self._process = None
