"""Worker processes that read pages, so that no page can stall or crash its caller."""

from typing import Self

from indexer.extract.source import Source
from indexer.visits import Outcome, Visit
from indexer.workers import WorkerLostError, Workers, cores

SECONDS_A_PAGE = 60
_MAX_WORKERS = 8


def _read(source: Source | None) -> Visit | None:
    from indexer.extract.reader import read  # the parsers are loaded in the workers alone

    return None if source is None else read(source)


class Readers:
    def __init__(self) -> None:
        self._workers = Workers(min(cores(), _MAX_WORKERS), SECONDS_A_PAGE)

    def warm_up(self) -> None:
        """Starts two workers, which then load the parsers while the caller does other things."""
        for _ in range(2):
            self._workers.call(_read, None)

    async def read(self, source: Source) -> Visit:
        try:
            visit = await self._workers.call(_read, source)
        except (WorkerLostError, RuntimeError) as error:
            return Visit(source.url, Outcome.FAILED, f"could not be read: {error}", source.status)
        assert visit is not None
        return visit

    async def close(self) -> None:
        await self._workers.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
