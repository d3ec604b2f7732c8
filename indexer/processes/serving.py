"""A worker's side of `indexer.processes.pool`. It is apart so that a worker starts without loading asyncio."""

import fcntl
import gc
import os
import pickle
import resource
import shutil
import signal
import struct
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NoReturn

from indexer.errors import ScavoError

LENGTH = struct.Struct("<Q")
"""Precedes each call and each answer."""
MEMORY_MB, SCRATCH = "SCAVO_WORKER_MEMORY_MB", "SCAVO_WORKER_SCRATCH"
_PIPE_BYTES = 1 << 20


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yields an empty folder, which also goes away if this worker is ended for taking too long."""
    if SCRATCH in os.environ:
        (folder := Path(os.environ[SCRATCH])).mkdir(0o700)
    else:
        folder = Path(tempfile.mkdtemp(prefix="scavo-"))
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _limit_memory(size: int) -> None:
    """Limits data rather than address space, much of which runtimes reserve and never use."""
    with suppress(ValueError, OSError):  # a lower limit is in force already, or the system has none
        resource.setrlimit(resource.RLIMIT_DATA, (size, size))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _end_with(parent: int) -> None:
    """Ends this worker once its parent is killed, since nobody else would end a call that hangs."""
    signal.signal(signal.SIGALRM, lambda *_: os.getppid() == parent or _end())
    signal.setitimer(signal.ITIMER_REAL, 1, 1)


def _end() -> NoReturn:
    """Deletes the scratch folder and kills this worker's process group, as the parent would."""
    shutil.rmtree(os.environ[SCRATCH], ignore_errors=True)
    os.killpg(os.getpid(), signal.SIGKILL)
    raise SystemExit


def answer_to(task: Callable[[], object]) -> bytes:
    """Runs the task, and pickles whether it succeeded with its result or its error."""
    try:
        return pickle.dumps((True, task()), pickle.HIGHEST_PROTOCOL)
    except ScavoError as error:
        return pickle.dumps((False, error))
    except Exception as error:
        failure = RuntimeError(f"{type(error).__name__}: {error}")
        failure.add_note(traceback.format_exc())
        return pickle.dumps((False, failure))


def _call(message: bytes) -> object:
    function, args, kwargs = pickle.loads(message)
    return function(*args, **kwargs)


def serve() -> None:
    """Answers calls until the input ends, as it does when the parent dies."""
    calls, answers = sys.stdin.buffer, os.dup(1)
    gc.set_threshold(20_000)
    if megabytes := os.environ.get(MEMORY_MB):
        _limit_memory(int(megabytes) << 20)
        _end_with(os.getppid())
    for pipe in (calls.fileno(), answers):
        with suppress(AttributeError, OSError):  # where it can be had, fewer switches between the processes
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    os.dup2(2, 1)  # whatever a library prints must not land among the answers
    with os.fdopen(answers, "wb") as output:
        while header := calls.read(LENGTH.size):
            answer = answer_to(partial(_call, calls.read(*LENGTH.unpack(header))))
            try:
                output.write(LENGTH.pack(len(answer)) + answer)
                output.flush()
            except BrokenPipeError:
                _end()
    _end()
