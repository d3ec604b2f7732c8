"""Worker processes that read pages, so that no page can stall or crash its caller."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Self, TypeVar

from msgspec.structs import replace

from indexer.config.reading import ReadingSettings
from indexer.errors import UnreadableError
from indexer.extract.local_files import LocalFile, loaded
from indexer.extract.source import Source
from indexer.model.visit import Outcome, Visit
from indexer.processes.pool import ProcessPool, WorkerLostError, cores

T = TypeVar("T")

_MAX_WORKERS = 8
_BRIEF_BYTES = 1 << 20


def _read(source: Source | None, failure: str = "") -> list[Visit]:
    from indexer.extract.extractor import extract  # the parsers are loaded in the workers alone

    return [] if source is None else [extract(source, failure)]


def _read_files(files: list[LocalFile], settings: ReadingSettings, failure: str = "") -> list[Visit]:
    from indexer.extract.extractor import extract

    visits = []
    for file in files:
        try:
            source = loaded(file)
        except OSError as error:
            visits.append(Visit(file.source.url, Outcome.FAILED, str(error.strerror)))
        else:
            visits.append(extract(replace(source, reading=settings), failure))
    return visits


class ExtractorPool:
    def __init__(self, settings: ReadingSettings = ReadingSettings()) -> None:  # noqa: B008
        self._settings = replace(settings, folders=(), local_urls={})
        self._workers = ProcessPool(min(cores(), _MAX_WORKERS), settings.seconds, settings.memory_mb)

    def warm_up(self) -> None:
        """Starts two workers, which then load the parsers while the caller does other things."""
        self._workers.call_each(2, partial(_read, None))

    async def extract(self, source: Source) -> Visit:
        return await self._read_one(source, partial(_read, replace(source, reading=self._settings)))

    async def run(self, parse: Callable[[], T]) -> T:
        """Any other parser, under the same limits."""
        try:
            return await self._workers.call(parse)
        except (WorkerLostError, RuntimeError) as error:
            raise UnreadableError(f"could not be read: {error}") from None

    async def read_files(self, files: list[LocalFile]) -> list[Visit]:
        """The worker opens the files itself. If it is lost, they are tried one by one."""
        if len(files) > 1:
            with suppress(WorkerLostError, RuntimeError):
                return await self._workers.call(_read_files, files, self._settings)
        return await asyncio.gather(
            *(self._read_one(file.source, partial(_read_files, [file], self._settings)) for file in files)
        )

    async def _read_one(self, source: Source, extract: Callable[[str], list[Visit]]) -> Visit:
        """After a failure, a second call makes what can be made without opening the file."""
        failure = ""
        is_page = "html" in source.content_type and len(source.body) < _BRIEF_BYTES
        call = self._workers.call_brief if is_page else self._workers.call
        for _ in range(2):
            try:
                return (await call(extract, failure))[0]
            except (WorkerLostError, RuntimeError) as error:
                failure = failure or f"could not be read: {error}"
        return Visit(source.url, Outcome.FAILED, failure, source.status)

    async def close(self) -> None:
        await self._workers.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
