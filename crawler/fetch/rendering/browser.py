"""Browser processes. Each takes one page at a time, so a page that hangs or crashes one harms no other."""

import asyncio
import shutil
import socket
import tempfile
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack, suppress
from typing import Any, TypeVar

from crawler.fetch.rendering.cdp import Channel, Connection, RenderError, pipe_channel, websocket_channel
from crawler.fetch.rendering.programs import Program, environment, socket_path

T = TypeVar("T")

CPU_SECONDS, MEMORY_MB = 5, 1024
"""What one page may take."""
_START_SECONDS, _CHECK_SECONDS = 30, 0.1
_MAX_BROWSERS, _PAGES_A_BROWSER = 4, 200
_NO_BROWSER = "there is no browser (run `pip install lightpanda`, or name Chromium in crawl.browser)"
# The shell ends the browser when its input closes, which also happens when the crawler is killed.
# Its output is a socket, which Chromium expects as descriptors 3 and 4.
_SUPERVISOR = """
"$@" 3<&1 4>&1 >/dev/null & exec >/dev/null
read -r _; kill -KILL $!; wait; rm -rf "$0"; kill -KILL 0
"""


class NoBrowserError(RenderError):
    """No page can be rendered."""


class Browser:
    def __init__(self, program: Program) -> None:
        self._program, self._cleanup = program, AsyncExitStack()
        self._shell: asyncio.subprocess.Process | None = None
        self._processes: list[Any] = []
        self.pages = 0

    async def start(self) -> None:
        try:
            async with asyncio.timeout(_START_SECONDS):
                self._connection = Connection(await self._launch())
                self._listening = asyncio.create_task(self._connection.listen())
                self._cleanup.callback(self._listening.cancel)
                await self._until_gone(self._connection.call("Browser.getVersion"))
        except (OSError, RenderError) as error:
            raise NoBrowserError(f"the browser {self._program.path} does not start") from error

    async def _launch(self) -> Channel:
        folder = tempfile.mkdtemp(prefix="scavo-")
        self._cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        ours, theirs = socket.socketpair()
        self._cleanup.enter_context(ours).setblocking(False)
        with theirs:
            self._shell = await asyncio.create_subprocess_exec(
                *("/bin/sh", "-c", _SUPERVISOR, folder, *self._program.command(folder)),
                stdin=asyncio.subprocess.PIPE,
                stdout=theirs.fileno(),
                stderr=asyncio.subprocess.DEVNULL,
                cwd=folder,
                env=environment(folder),
                start_new_session=True,
            )
        if not self._program.is_lightpanda:
            return await pipe_channel(ours, self._cleanup)
        while True:
            with suppress(OSError), socket.socket(socket.AF_UNIX) as probe:
                probe.connect(socket_path(folder))
                break
            with suppress(BlockingIOError):
                if not ours.recv(1):
                    raise RenderError("the browser crashed")
            await asyncio.sleep(0.01)
        return await websocket_channel(socket_path(folder), self._cleanup)

    async def run(self, work: Callable[[Connection], Coroutine[Any, Any, T]]) -> T:
        """Does one page's work, within the limits."""
        self.pages += 1
        return await self._until_gone(work(self._connection), self._watch())

    async def _until_gone(self, *jobs: Coroutine[Any, Any, T]) -> T:
        """Gives the outcome of the job that ends first, unless the browser ends before it."""
        tasks = [asyncio.create_task(job) for job in jobs]
        try:
            await asyncio.wait([*tasks, self._listening], return_when=asyncio.FIRST_COMPLETED)
            for task in tasks:
                if task.done():
                    return task.result()
            raise RenderError("the browser crashed")
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _watch(self) -> Any:
        """Raises when a limit is passed. It measures from outside, since typed arrays escape V8's own limit."""
        import psutil  # late: most crawls start no browser

        assert self._shell is not None
        at_first: dict[int, float] = {}
        while True:
            await asyncio.sleep(_CHECK_SECONDS)
            if not (self._processes and self._program.is_lightpanda):  # Chromium starts processes as it goes
                with suppress(psutil.Error):
                    self._processes = psutil.Process(self._shell.pid).children(recursive=True)
            for process in self._processes:
                with suppress(psutil.Error):
                    seconds = sum(process.cpu_times()[:2])
                    if seconds - at_first.setdefault(process.pid, seconds) > CPU_SECONDS:
                        raise RenderError(f"its scripts ran for more than {CPU_SECONDS} s")
                    if process.memory_info().rss > MEMORY_MB << 20:
                        raise RenderError(f"its scripts took more than {MEMORY_MB:,} MB of memory")

    async def close(self) -> None:
        async with self._cleanup:
            if self._shell:  # first, since a browser that hangs would not say goodbye
                await self._shell.communicate(b"\n")


class BrowserPool:
    """Starts browsers as they are needed. One whose page failed is not used again."""

    def __init__(self, program: Program | None) -> None:
        self._program = program
        self._room = asyncio.Semaphore(_MAX_BROWSERS)
        self._idle: list[Browser] = []
        self.problem = "" if program else _NO_BROWSER
        """Why nothing can be rendered."""

    async def run(self, work: Callable[[Connection], Coroutine[Any, Any, T]]) -> T:
        async with self._room:
            if self._program is None or self.problem:
                raise NoBrowserError(self.problem)
            browser = self._idle.pop() if self._idle else Browser(self._program)
            is_sound = False
            try:
                if not browser.pages:
                    await browser.start()
                result = await browser.run(work)
                is_sound = browser.pages < _PAGES_A_BROWSER and not self.problem
                return result
            except NoBrowserError as error:
                self.problem = str(error)
                raise
            finally:
                if is_sound:
                    self._idle.append(browser)
                else:
                    await browser.close()

    async def close(self) -> None:
        self._program = None
        while self._idle:
            await self._idle.pop().close()
