"""Runs functions in worker processes, so that one that hangs or crashes costs only its own call.

The standard library's pool re-imports the main program (Scrapy, half a second) in every worker, needs two
threads beside the event loop, cannot end one overdue call, and outlives a parent that is killed.
"""

import asyncio
import os
import pickle
import shutil
import signal
import sys
import tempfile
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, ParamSpec, TypeVar

from indexer.errors import ScavoError
from indexer.processes.allocator import TOP_PAD
from indexer.processes.serving import LENGTH, MEMORY_MB, SCRATCH

P = ParamSpec("P")
T = TypeVar("T")

# The parent's path is passed on because under scrapyd the code lies in an egg that only the parent knows.
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from indexer.processes.serving import serve; serve()"
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",  # NumPy would start a busy thread a core
    "MALLOC_TOP_PAD_": str(TOP_PAD),
}
_FEW_CALLS = 16


class WorkerLostError(ScavoError):
    """The call crashed its worker or ran out of time."""


class _Call(NamedTuple):
    message: bytes
    answer: asyncio.Future[Any]


class WorkerProcess:
    """One process, started on first use and again after a crash. It takes calls in order."""

    def __init__(self, seconds: float | None = None, memory_mb: int | None = None) -> None:
        self._seconds, self._memory_mb = seconds, memory_mb
        self._calls: deque[_Call] = deque()
        self._input: asyncio.StreamWriter | None = None
        self._running: asyncio.Task[None] | None = None
        self._deadline: asyncio.Timeout | None = None

    @property
    def load(self) -> int:
        return len(self._calls)

    def call(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
        message = pickle.dumps((function, args, kwargs), pickle.HIGHEST_PROTOCOL)
        call = _Call(LENGTH.pack(len(message)) + message, asyncio.get_running_loop().create_future())
        self._calls.append(call)
        if self._running is None:
            self._running = asyncio.create_task(self._run())
        elif self._input is not None:
            self._input.write(call.message)
            if len(self._calls) == 1:
                self._restart_clock()
        return call.answer

    async def close(self) -> None:
        """Ends the process at once, and cancels the calls that it has not answered."""
        running = self._running
        while self._calls:
            self._calls.popleft().answer.cancel()
        if running is not None:
            running.cancel()
            await asyncio.wait([running])
        self._running = None

    async def _run(self) -> None:
        while self._calls:
            # Made only by a worker that needs it, so that a kill at any other moment leaves nothing behind.
            scratch = f"{tempfile.gettempdir()}/scavo-{os.urandom(12).hex()}"
            try:
                cause = await self._run_process(scratch)
            except OSError as error:
                cause = f"its worker could not start: {error}"
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
            if self._calls:
                self._answer(False, WorkerLostError(cause))
        self._running = None

    async def _run_process(self, scratch: str) -> str:
        """Collects answers until the process ends, and says why it did."""
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", _PROGRAM, *sys.path),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            limit=1 << 22,
            env=_ENVIRONMENT | os.environ | {SCRATCH: scratch, MEMORY_MB: str(self._memory_mb or "")},
            start_new_session=True,  # Ctrl-C is for the parent, which still needs its workers to finish
        )
        assert process.stdin is not None
        assert process.stdout is not None
        self._input = process.stdin
        try:
            async with asyncio.timeout(None) as self._deadline:
                process.stdin.write(b"".join(call.message for call in self._calls))
                while True:
                    self._restart_clock()
                    (length,) = LENGTH.unpack(await process.stdout.readexactly(LENGTH.size))
                    self._answer(*pickle.loads(await process.stdout.readexactly(length)))
        except TimeoutError:
            return f"it took longer than {self._seconds:g} seconds"
        except asyncio.IncompleteReadError:
            status = await process.wait()
            if status == -signal.SIGABRT and self._memory_mb:  # how native code meets a refused allocation
                return (
                    f"it crashed its worker, most likely by needing more than {self._memory_mb} MB of memory"
                )
            return f"its worker crashed ({signal.strsignal(-status) if status < 0 else f'status {status}'})"
        finally:
            self._input = self._deadline = None
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)  # with any program that it has started
            process.stdin.close()
            await process.stdout.read()
            await process.wait()

    def _restart_clock(self) -> None:
        if self._seconds is not None and self._deadline is not None and not self._deadline.expired():
            now = asyncio.get_running_loop().time()
            self._deadline.reschedule(now + self._seconds if self._calls else None)

    def _answer(self, succeeded: bool, value: Any) -> None:
        answer = self._calls.popleft().answer
        if not answer.cancelled():
            (answer.set_result if succeeded else answer.set_exception)(value)


class ProcessPool:
    """Gives each call to the least busy of several workers; `seconds` limits one call, `memory_mb` a worker."""

    def __init__(self, count: int, seconds: float | None = None, memory_mb: int | None = None) -> None:
        self._workers = [WorkerProcess(seconds, memory_mb) for _ in range(count)]

    def call(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
        return min(self._workers, key=lambda worker: worker.load).call(function, *args, **kwargs)

    def call_brief(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
        """Makes a short call. Waking a worker costs as much as a small page, so an awake one gets a few first."""
        worker = min(self._workers, key=lambda worker: worker.load // _FEW_CALLS)
        return worker.call(function, *args, **kwargs)

    def call_each(self, count: int, function: Callable[[], T]) -> list[asyncio.Future[T]]:
        """Calls the function in `count` workers, which starts them."""
        return [worker.call(function) for worker in self._workers[:count]]

    async def close(self) -> None:
        await asyncio.gather(*(worker.close() for worker in self._workers))


async def start_now(call: Callable[[], T]) -> T:
    """Makes the first calls to workers, and waits until they are sent. The event loop may then stand still."""
    answers = call()
    await asyncio.sleep(0)  # the processes are started
    await asyncio.sleep(0.005)  # and get their first call
    return answers


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
