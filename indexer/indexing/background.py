"""Indexes in a process of its own, so that its caller loads neither NumPy nor Whoosh, and never waits."""

from typing import Protocol

from indexer.config.home import Home
from indexer.config.settings import load_settings
from indexer.processes.pool import WorkerProcess
from indexer.store.database import Store


def _run(home: Home | None, final: bool) -> int:
    from indexer.indexing import update

    if home is None:
        return 0
    settings = load_settings(home)
    with Store(home) as store:
        return update.update(store, settings) if final else update.update_during_crawl(store, settings)


def _run_awaited(home: Home, hides: bool, with_links: bool) -> int:
    from indexer.indexing import update

    with Store(home) as store:
        return update.update_awaited(store, load_settings(home), hides, with_links)


class Indexing(Protocol):
    """What a crawl needs to have its pages indexed."""

    async def update(self, final: bool) -> int:
        """Returns the number of searchable pages. The update is `final` once the crawl has ended."""

    async def close(self) -> None: ...


class IndexingWorker:
    def __init__(self, home: Home) -> None:
        self._home, self._worker = home, WorkerProcess()

    def warm_up(self) -> None:
        self._worker.call(_run, None, False)

    async def update(self, final: bool) -> int:
        """`update.update` if `final`, else `update.update_during_crawl`."""
        return await self._worker.call(_run, self._home, final)

    async def update_awaited(self, hides: bool, with_links: bool) -> int:
        return await self._worker.call(_run_awaited, self._home, hides, with_links)

    async def close(self) -> None:
        await self._worker.close()
