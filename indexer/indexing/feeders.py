"""Starts feeders: processes that write shares of the OpenSearch index while its writer offers some."""

import subprocess
from pathlib import Path

from indexer.config.home import Home
from indexer.processes.commands import PYTHON_MODULE
from indexer.processes.file_locks import is_locked
from indexer.processes.pool import cores

WRITER_LOCK = "index"
"""The name of the lock in the store that the writer holds."""
INTERIM_LOCK = "interim"
"""And of the one under which a few awaited pages are written while the writer is busy."""
MAX_FEEDERS = 4
"""On one node. Each takes up to about 300 MB."""
_SHARES_FOR_EACH = 4
"""Fewer do not pay for starting a process."""


def place_file(home: Home, place: int) -> Path:
    """A feeder locks one of these, so that the writer and the worker together start only one for each core."""
    return home.path / f"feeder{place}.lock"


class Feeders:
    def __init__(self, home: Home, spared_cores: int = 0) -> None:
        self._home = home
        self._places = range(spared_cores, min(cores(), MAX_FEEDERS))
        self._running: dict[int, subprocess.Popen[bytes]] = {}

    def start(self, shares: int) -> None:
        """As many as so many shares are worth, if there are cores for them."""
        for place in self._places[: shares // _SHARES_FOR_EACH]:
            if place not in self._running and not is_locked(place_file(self._home, place)):
                command = [*PYTHON_MODULE, "indexer.indexing.feeder", str(self._home.path), str(place)]
                self._running[place] = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    start_new_session=True,  # Ctrl-C is for its starter
                )

    def collect_ended(self) -> bool:
        """Returns whether one of them has failed."""
        ended = [place for place, process in self._running.items() if process.poll() is not None]
        exit_codes = [self._running.pop(place).returncode for place in ended]
        return any(exit_codes)

    def close(self) -> None:
        """The writer takes over the shares that they had."""
        while self._running:
            _, process = self._running.popitem()
            process.kill()
            process.wait()
