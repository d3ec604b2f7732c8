"""Worker processes that read pages, so that no page can stall or crash its caller."""

from typing import Self

from msgspec.structs import replace

from indexer.config.reading import ReadingSettings
from indexer.extract.source import Source
from indexer.visits import Outcome, Visit
from indexer.workers import WorkerLostError, Workers, cores

_MAX_WORKERS = 8


def _read(source: Source | None, failure: str = "") -> Visit | None:
    from indexer.extract.reader import read  # the parsers are loaded in the workers alone

    return None if source is None else read(source, failure)


class Readers:
    def __init__(self, settings: ReadingSettings = ReadingSettings()) -> None:  # noqa: B008
        self._settings = replace(settings, folders=())
        self._workers = Workers(min(cores(), _MAX_WORKERS), settings.seconds, settings.memory_mb)

    def warm_up(self) -> None:
        """Starts two workers, which then load the parsers while the caller does other things."""
        for _ in range(2):
            self._workers.call(_read, None)

    async def read(self, source: Source) -> Visit:
        source, failure = replace(source, reading=self._settings), ""
        for _ in range(2):
            try:
                visit = await self._workers.call(_read, source, failure)
            except (WorkerLostError, RuntimeError) as error:
                failure = f"could not be read: {error}"
            else:
                assert visit is not None
                return visit
        return Visit(source.url, Outcome.FAILED, failure, source.status)

    async def close(self) -> None:
        await self._workers.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
