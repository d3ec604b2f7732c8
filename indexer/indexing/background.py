"""Indexes in a process of its own, so that its caller loads neither NumPy nor Whoosh, and never waits."""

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


class IndexingWorker:
    def __init__(self, home: Home) -> None:
        self._home, self._worker = home, WorkerProcess()

    def warm_up(self) -> None:
        self._worker.call(_run, None, False)

    async def update(self, final: bool) -> int:
        """`update.update` if `final`, else `update.update_during_crawl`."""
        return await self._worker.call(_run, self._home, final)

    async def close(self) -> None:
        await self._worker.close()
