"""Has `scavo enrich` run beside the worker's jobs whenever there is work for it. Every node's worker does so."""

import os
import subprocess
import time
from contextlib import suppress
from math import inf

from indexer.config.home import Home
from indexer.config.meaning import OFF
from indexer.config.settings import Settings, load_settings
from indexer.engines.registry import open_index
from indexer.enrich.run import has_work
from indexer.errors import ScavoError
from indexer.processes.commands import PYTHON_MODULE
from indexer.store.database import Store

_RETRY_SECONDS = 600
_LOWEST_PRIORITY = 19


class Enricher:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._process: subprocess.Popen[bytes] | None = None
        self._settings: Settings | None = None
        """Those under which it last ran."""
        self._idle_state: str | None = None
        """The state of the index in which there was nothing to do."""
        self._retry_at = -inf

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
            self._process, self._retry_at = None, time.monotonic() + _RETRY_SECONDS if status else -inf
        if not self._process and time.monotonic() >= self._retry_at and self._has_work(settings):
            self._process = subprocess.Popen(
                [*PYTHON_MODULE, "indexer", "--home", self._home.path, "enrich"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
            )
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self._process.pid, _LOWEST_PRIORITY)

    def _has_work(self, settings: Settings) -> bool:
        if settings.meaning.chosen == OFF:
            return False
        with suppress(ScavoError), Store(self._home) as store:  # the dispatcher sees to an unusable index
            if (state := open_index(self._home, settings).state) != self._idle_state:
                if has_work(store, settings):
                    return True
                self._idle_state = state
        return False

    def close(self) -> None:
        """It loses only the batch that it was working on."""
        if self._process:
            self._process.terminate()
            self._process.wait()
            self._process = None
