"""Indexes in a process of its own, so that its caller loads neither NumPy nor Whoosh, and never waits."""

from indexer.config.home import Home
from indexer.workers import Worker


def _run(home: Home | None, final: bool) -> int:
    from indexer.jobs import indexing

    if home is None:
        return 0
    return indexing.update(home) if final else indexing.update_meanwhile(home)


class IndexingWorker:
    def __init__(self, home: Home) -> None:
        self._home, self._worker = home, Worker()

    def warm_up(self) -> None:
        self._worker.call(_run, None, False)

    async def update(self, final: bool) -> int:
        """`indexing.update` if `final`, else `indexing.update_meanwhile`."""
        return await self._worker.call(_run, self._home, final)

    async def close(self) -> None:
        await self._worker.close()
