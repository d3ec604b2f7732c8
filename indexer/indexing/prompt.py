"""Indexes pushed documents as they are stored. Those that arrive during one update share the next."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from indexer.config.home import Home
from indexer.errors import ScavoError
from indexer.indexing.background import IndexingWorker
from indexer.processes.operations import Operation

_RETRY_SECONDS = 5
_QUIET_SECONDS = 2
"""Link text is indexed once no document has come for so long. The next ones may link to the same pages."""

logger = logging.getLogger(__name__)


class PromptIndexing:
    """Keeps an operation's mark while the index lacks a change, so that after a crash the next process indexes it."""

    def __init__(self, home: Home) -> None:
        self._home, self._worker = home, IndexingWorker(home)
        self._operation: Operation | None = None
        self._writers = 0
        self._is_due = asyncio.Event()
        self._next_update = asyncio.Event()
        """Set once the update that has yet to begin has ended."""
        self._hides = False
        self._worker.warm_up()
        self._running = asyncio.create_task(self._keep_indexing())

    @property
    def is_busy(self) -> bool:
        return self._operation is not None

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Its block may change the store."""
        self._operation = self._operation or Operation(self._home)
        self._writers += 1
        try:
            yield
        finally:
            self._writers -= 1
            self._is_due.set()

    def update(self, hides: bool = False) -> asyncio.Event:
        """Asks for an update. The event is set once the index has all that is stored now."""
        self._hides |= hides
        self._is_due.set()
        return self._next_update

    async def _keep_indexing(self) -> None:
        quiet_seconds = None
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_due.wait(), quiet_seconds)
            done, hides, is_quiet = self._next_update, self._hides, not self._is_due.is_set()
            self._next_update, self._hides = asyncio.Event(), False
            self._is_due.clear()
            await self._update_until_done(hides, with_links=is_quiet)
            if self._operation and not (self._writers or self._is_due.is_set()):
                self._operation.finish()
                self._drop_operation()
            done.set()
            quiet_seconds = None if is_quiet else _QUIET_SECONDS

    async def _update_until_done(self, hides: bool, with_links: bool) -> None:
        last_problem = ""
        while True:
            try:
                await self._worker.update_awaited(hides, with_links)
                return
            except (ScavoError, RuntimeError) as error:
                if str(error) != last_problem:
                    logger.error("Pushed documents are stored, and wait for the index. %s", error)
                last_problem = str(error)
            await asyncio.sleep(_RETRY_SECONDS)

    def _drop_operation(self) -> None:
        if self._operation:
            self._operation.close()
            self._operation = None

    async def close(self) -> None:
        self._running.cancel()
        await self._worker.close()
        self._drop_operation()
