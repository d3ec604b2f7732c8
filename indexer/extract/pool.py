"""Worker processes that extract pages, so that no page can stall or crash its caller."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Self, TypeVar

from msgspec.structs import replace

from indexer.config.reading import ReadingSettings
from indexer.errors import UnreadableError
from indexer.extract import tasks
from indexer.extract.local_files import LocalFile
from indexer.extract.source import Source
from indexer.model.visit import Outcome, Visit
from indexer.processes.pool import ProcessPool, WorkerLostError, cores

T = TypeVar("T")

_MAX_WORKERS = 8
_BRIEF_BYTES = 1 << 20


class ExtractorPool:
    def __init__(self, settings: ReadingSettings = ReadingSettings()) -> None:  # noqa: B008
        self._settings = replace(settings, folders=(), local_urls={})
        self.size = min(cores(), _MAX_WORKERS)
        self._workers = ProcessPool(self.size, settings.seconds, settings.memory_mb)

    def warm_up(self, count: int = 2) -> list[asyncio.Future[None]]:
        """Starts some workers, which load the HTML extractor while the caller does other things."""
        return self._workers.call_each(count, tasks.load_html_extractor)

    async def extract(self, source: Source) -> Visit:
        task = partial(tasks.extract_source, replace(source, reading=self._settings))
        return await self._extract_one(source, task)

    async def extract_all(self, sources: list[Source]) -> list[Visit]:
        """Extracts small pages in one call. If the worker dies, they are tried one by one."""
        with suppress(WorkerLostError, RuntimeError):
            return await self._workers.call(
                tasks.extract_sources, [replace(source, reading=self._settings) for source in sources]
            )
        return await asyncio.gather(*map(self.extract, sources))

    async def run(self, parse: Callable[[], T]) -> T:
        """Runs any other parser under the same limits."""
        try:
            return await self._workers.call(parse)
        except (WorkerLostError, RuntimeError) as error:
            raise UnreadableError(f"could not be read: {error}") from None

    async def thumbnail(self, body: bytes) -> bytes:
        """Raises `UnreadableError` if the image gives none."""
        return await self.run(partial(tasks.make_thumbnail, body))

    async def read_files(self, files: list[LocalFile]) -> list[Visit]:
        """Extracts local files, which the worker opens itself. If it dies, they are tried one by one."""
        if len(files) > 1:
            with suppress(WorkerLostError, RuntimeError):
                return await self._workers.call(tasks.extract_files, files, self._settings)
        return await asyncio.gather(
            *(
                self._extract_one(file.source, partial(tasks.extract_files, [file], self._settings))
                for file in files
            )
        )

    async def _extract_one(self, source: Source, task: Callable[[str], list[Visit]]) -> Visit:
        """Runs the task. If that fails, a second call makes the visit without opening the file."""
        failure = ""
        is_small_page = "html" in source.content_type and len(source.body) < _BRIEF_BYTES
        call = self._workers.call_brief if is_small_page else self._workers.call
        for _ in range(2):
            try:
                return (await call(task, failure))[0]
            except (WorkerLostError, RuntimeError) as error:
                failure = failure or f"could not be read: {error}"
        return Visit(source.url, Outcome.FAILED, failure, source.status, file=source.file)

    async def close(self) -> None:
        await self._workers.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
