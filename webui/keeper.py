"""Keeps a worker running for as long as the server does."""

import logging
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from indexer.config.home import Home
from indexer.programs import PYTHON_MODULE

_TICK = 0.25
_FIRST_PAUSE, _LONGEST_PAUSE = 1, 60
"""Seconds before a new worker starts. They double while workers keep dying young."""

logger = logging.getLogger(__name__)


@contextmanager
def kept_worker(home: Home) -> Iterator[None]:
    """Leaving waits while the worker puts its crawls away."""
    stopping = Event()
    keeper = Thread(target=_keep, args=(home, stopping), daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stopping.set()
        keeper.join()


def _keep(home: Home, stopping: Event) -> None:
    pause = 0
    while not stopping.wait(pause):
        began = time.monotonic()
        try:
            fate = f"ended with status {_run(home, stopping)}"
        except OSError as error:
            fate = f"could not start ({error.strerror})"
        died_young = time.monotonic() - began < _LONGEST_PAUSE
        pause = min(max(_FIRST_PAUSE, 2 * pause * died_young), _LONGEST_PAUSE)
        if not stopping.is_set():
            logger.error("The worker %s. Another starts in %d s.", fate, pause)


def _run(home: Home, stopping: Event) -> int:
    """The worker ends when its input closes, which happens however this process ends."""
    with subprocess.Popen(
        [*PYTHON_MODULE, "indexer", "worker", "--tied"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        env=os.environ | {"SCAVO_HOME": str(home.path)},
        start_new_session=True,
    ) as worker:
        while worker.poll() is None and not stopping.wait(_TICK):
            pass
    return worker.returncode
