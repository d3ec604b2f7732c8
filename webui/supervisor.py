"""Keeps child processes running for as long as this one does. It starts no thread, so that it may fork."""

import logging
import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Sequence
from multiprocessing.process import BaseProcess

Task = tuple[str, Callable[[int], None]]
"""What the log calls a child, and what it runs. It is given a pipe, and must end when that closes, which happens
however this process ends."""

_TICK = 0.25
_FIRST_PAUSE, _LONGEST_PAUSE = 1, 60
"""Seconds before a child is replaced. They double while its like keep dying young."""

logger = logging.getLogger(__name__)


class _Child:
    def __init__(self, task: Task, pipe: tuple[int, int]) -> None:
        (self._name, self._work), self._pipe = task, pipe
        self.process: BaseProcess | None = None
        self._pause, self._due_at = 0, time.monotonic()

    def tend(self) -> None:
        if self.process and not self.process.is_alive():
            self._replace_later(f"ended with status {self.process.exitcode}")
        elif not self.process and time.monotonic() >= self._due_at:
            process = multiprocessing.get_context("fork").Process(target=self._run)
            try:
                process.start()
                self.process = process
            except OSError as error:
                self._replace_later(f"could not start ({error.strerror})")

    def _replace_later(self, fate: str) -> None:
        died_young = time.monotonic() - self._due_at < _LONGEST_PAUSE
        self._pause = min(max(_FIRST_PAUSE, 2 * self._pause * died_young), _LONGEST_PAUSE)
        self.process, self._due_at = None, time.monotonic() + self._pause
        logger.error("%s %s. Another starts in %d s.", self._name, fate, self._pause)

    def _run(self) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.setsid()  # Ctrl-C is for the parent, which then closes the pipe
        signal.signal(signal.SIGINT, signal.default_int_handler)
        os.close(self._pipe[1])
        self._work(self._pipe[0])


def keep(tasks: Sequence[Task]) -> None:
    """Until SIGTERM or Ctrl-C. Then it waits while the children finish what they are at."""
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, _: signals.append(number))
    pipe = os.pipe()
    children = [_Child(task, pipe) for task in tasks]
    try:
        while not signals:
            for child in children:
                child.tend()
            time.sleep(_TICK)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C does not wait
        os.close(pipe[1])
        for child in children:
            if child.process:
                child.process.join()
