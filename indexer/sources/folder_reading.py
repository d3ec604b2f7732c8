"""Has the extractors read a folder's files. It loads no store, so that they can start while that is loaded."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator

from indexer.config.reading import ReadingSettings
from indexer.extract.local_files import LocalFile
from indexer.extract.pool import ExtractorPool
from indexer.model.visit import Visit
from indexer.processes.pool import start_now

_BATCH_FILES, _BATCH_BYTES = 50, 1 << 20
_BATCHES_AHEAD, _BYTES_AHEAD = 32, 128 << 20
_BATCHES_A_WORKER = 3
"""The others wait for whichever worker is free first, so that all finish together."""
_SAVE_FILES, _SAVE_BYTES = 1500, 16 << 20


class FolderReader:
    """The extractors, and the event loop that they belong to. After `close`, they start again when needed."""

    def __init__(self, settings: ReadingSettings) -> None:
        self._extractors = ExtractorPool(settings)
        self._runner = asyncio.Runner()
        self._warming: list[asyncio.Future[None]] = []

    def warm_up(self) -> None:
        self._warming = self._runner.run(start_now(self._extractors.warm_up))

    def read(
        self, files: list[LocalFile], note: Callable[[list[Visit]], None], save: Callable[[list[Visit]], None]
    ) -> None:
        """Gives all visits to `note`, and in larger batches to `save`. Then it ends the extractors."""
        try:
            self._runner.run(self._read(files, note, save))
        finally:
            self.close()

    def close(self) -> None:
        with self._runner:
            self._runner.run(self._extractors.close())
        self._runner, self._warming = asyncio.Runner(), []

    async def _read(
        self, files: list[LocalFile], note: Callable[[list[Visit]], None], save: Callable[[list[Visit]], None]
    ) -> None:
        """Saves in a thread, so that the workers' answers are collected, and their clocks stopped, meanwhile."""
        # A warm-up may have timed out while the loop stood still. That ends its worker, so files wait for it.
        await asyncio.gather(*self._warming, return_exceptions=True)
        extracting = _Batches(self._extractors, files)
        unsaved: list[Visit] = []
        size, left = 0, len(files)
        try:
            while visits := await extracting.next():
                note(visits)
                unsaved += visits
                size += sum(len(visit.copy.original) for visit in visits if visit.copy)
                left -= len(visits)
                # Towards the end it saves ever sooner, since the workers have nothing to do during the last save.
                if len(unsaved) >= min(_SAVE_FILES, left) or size >= _SAVE_BYTES:
                    await asyncio.to_thread(save, unsaved)
                    unsaved, size = [], 0
        finally:
            extracting.cancel()


class _Batches:
    """Keeps the workers supplied with batches, whose visits it hands out in order."""

    def __init__(self, extractors: ExtractorPool, files: list[LocalFile]) -> None:
        self._extractors, self._waiting = extractors, _batches(files)
        self._begun: deque[tuple[asyncio.Task[list[Visit]], int]] = deque()
        self._turns = asyncio.Semaphore(_BATCHES_A_WORKER * extractors.size)

    async def _read(self, batch: list[LocalFile]) -> list[Visit]:
        async with self._turns:
            return await self._extractors.read_files(batch)

    def cancel(self) -> None:
        for task, _ in self._begun:
            task.cancel()

    def _supply(self) -> None:
        while len(self._begun) < _BATCHES_AHEAD and sum(size for _, size in self._begun) < _BYTES_AHEAD:
            batch, size = next(self._waiting, ([], 0))
            if not batch:
                break
            self._begun.append((asyncio.create_task(self._read(batch)), size))

    async def next(self) -> list[Visit]:
        """Empty at the end."""
        self._supply()
        return await self._begun.popleft()[0] if self._begun else []


def _batches(files: list[LocalFile]) -> Iterator[tuple[list[LocalFile], int]]:
    """Each with its bytes. Small pages travel together; a document may need all the time there is."""
    batch: list[LocalFile] = []
    size = 0
    for file in files:
        if file.needs_body and not file.path.lower().endswith((".html", ".htm", ".txt", ".md")):
            yield [file], file.source.size
            continue
        batch.append(file)
        if file.needs_body:
            size += file.source.size
        if len(batch) >= _BATCH_FILES or size >= _BATCH_BYTES:
            yield batch, size
            batch, size = [], 0
    if batch:
        yield batch, size
