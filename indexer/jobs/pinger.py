"""Keeps `crawler.pings` running beside the worker's jobs, once pings can be expected. In a cluster, the leader does."""

import os
import subprocess
import time
from math import inf

from indexer.admin import accounts_file
from indexer.admin.callers import Role
from indexer.config.home import Home
from indexer.processes.commands import PYTHON_MODULE
from indexer.store import hosts, pings
from indexer.store.database import Store

_RESTART_SECONDS = 10
_MAX_WAIT_SECONDS = 600


class Pinger:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._process: subprocess.Popen[bytes] | None = None
        self._started_at = -inf

    def has_work(self) -> bool:
        """For a worker that stops when it is idle. Runs that keep failing must not hold that up for ever."""
        if self._process is None or time.monotonic() > self._started_at + _MAX_WAIT_SECONDS:
            return False
        with Store(self._home) as store, store.reading() as connection:
            return pings.has_work_now(connection)

    def step(self, is_leader: bool) -> None:
        if self._process and (not is_leader or self._process.poll() is not None):
            self.close()
        may_start = is_leader and time.monotonic() > self._started_at + _RESTART_SECONDS
        if not self._process and may_start and self._expects_pings():
            self._started_at = time.monotonic()
            self._process = subprocess.Popen(
                [*PYTHON_MODULE, "crawler.pings", self._home.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # a process that forks must have no threads
                start_new_session=True,  # Ctrl-C is for the worker
            )

    def _expects_pings(self) -> bool:
        """An installation that nothing pings is spared the memory."""
        tokens = accounts_file.read(self._home).tokens.values()
        with Store(self._home) as store, store.reading() as connection:
            if any(token.scope is Role.WRITE_TOKEN for token in tokens) and hosts.named(connection):
                return True
            return pings.has_valid_key(connection) or pings.has_work_now(connection)

    def close(self) -> None:
        if self._process:
            self._process.communicate()
            self._process = None
