"""Shares out a long computation among copies of this process, which need no time to start."""

import gc
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, BinaryIO, NoReturn, TypeVar

from indexer.errors import ScavoError
from indexer.processes.serving import answer_to

T = TypeVar("T")

_CHECK_SECONDS = 0.1


def can_fork() -> bool:
    """A copy has none of the other threads, so it would wait for ever for a lock that one of them holds."""
    return threading.active_count() == 1


def in_parallel(tasks: Sequence[Callable[[], T]]) -> list[T]:
    """Runs the first task here and each other one in a copy, which ends if this process fails or is killed.

    A copy has none of this process's open files, and so none of its locks. Call `Store.close_before_fork` first.
    """
    with ExitStack() as copies:
        answers = [copies.enter_context(_forked(task)) for task in tasks[1:]]
        return [tasks[0](), *map(_result, answers)]


@contextmanager
def _forked(task: Callable[[], object]) -> Iterator[BinaryIO]:
    """Yields the pipe that the copy's answer comes through."""
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as answer:
        with os.fdopen(writing, "wb"):
            parent = os.getpid()
            if not (copy := os.fork()):
                _run_copy(task, writing, parent)
        try:
            yield answer
        finally:
            os.kill(copy, signal.SIGKILL)
            os.waitpid(copy, 0)


def _result(answer: BinaryIO) -> Any:
    try:
        succeeded, value = pickle.load(answer)
    except (EOFError, pickle.UnpicklingError):
        raise ScavoError("A worker process crashed, perhaps for lack of memory.") from None
    if not succeeded:
        raise value
    return value


def _run_copy(task: Callable[[], object], answer: int, parent: int) -> NoReturn:
    try:
        gc.freeze()  # the collector would write to every object, and so copy it
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
        signal.signal(signal.SIGALRM, partial(_end_unless_child_of, parent))
        signal.setitimer(signal.ITIMER_REAL, _CHECK_SECONDS, _CHECK_SECONDS)
        # Objects still refer to these numbers, so they must not be closed and given out again.
        nothing = os.open(os.devnull, os.O_RDWR)
        for descriptor in set(map(int, os.listdir("/dev/fd"))) - {2, answer, nothing}:  # noqa: PTH208
            os.dup2(nothing, descriptor)
        with os.fdopen(answer, "wb") as pipe:
            pipe.write(answer_to(task))
    finally:
        os._exit(0)


def _end_unless_child_of(parent: int, *_: object) -> None:
    if os.getppid() != parent:
        os._exit(1)
