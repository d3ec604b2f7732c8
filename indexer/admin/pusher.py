"""Takes a serving process's pushed documents: has them extracted, stores them, and has them indexed.

Other processes do the heavy work, so searches go on meanwhile. They start with the first push, and end when no
more have come for a while. One thread's event loop drives them.
"""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass, field
from functools import partial
from threading import Lock, Thread
from typing import Any, TypeVar

from msgspec import Raw

from indexer.admin.recovery import recover
from indexer.batching import batches, batches_weighing
from indexer.config.home import Home
from indexer.config.settings import Settings, load_settings
from indexer.extract.pool import ExtractorPool
from indexer.indexing.prompt import PromptIndexing
from indexer.lifecycle.pushes import Saved, save_pushed, withdraw
from indexer.model.visit import Outcome, Visit
from indexer.processes.operations import needs_recovery
from indexer.processes.pool import cores
from indexer.sources.pings import queue_images
from indexer.sources.push_batches import MayChange, Refusal, checked, checked_addresses, refusal
from indexer.sources.push_documents import document_address
from indexer.store.database import Connection, Store
from indexer.urls.identity import page_id

T = TypeVar("T")

WAIT_SECONDS = 30
"""An answer waits no longer for the index, which a rebuild may be writing."""
_IDLE_SECONDS = 120
_CHUNK_BYTES, _DOCUMENT_BYTES = 2 << 20, 5000
"""A chunk is one call of an extractor and one transaction. Each document counts so many bytes more than it has."""


@dataclass
class Receipt:
    done: list[str] = field(default_factory=list)
    """The addresses that were stored or deleted."""
    refused: list[Refusal] = field(default_factory=list)
    hides: bool = False
    is_indexed: bool = False


class _Workers:
    def __init__(self, home: Home, settings: Settings) -> None:
        self.extractors = ExtractorPool(settings.reading)
        self.indexing = PromptIndexing(home)

    async def close(self) -> None:
        await asyncio.gather(self.extractors.close(), self.indexing.close())


class Pusher:
    """When a call returns, its changes are on disk. If they hide something, it also waits for the index."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._lock = Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._workers: _Workers | None = None
        self._store: tuple[object, Store] | None = None
        self._requests = 0
        self._idling: asyncio.Task[None] | None = None

    def put(self, documents: list[Raw], may_change: MayChange, wait: bool) -> Receipt:
        return self._run(self._put(*self._prepare(), documents, may_change, wait))

    def delete(self, urls: Sequence[str], may_change: MayChange) -> Receipt:
        return self._run(self._delete(*self._prepare(), urls, may_change))

    def close(self) -> None:
        if loop := self._loop:
            self._run(self._rest())
            self._loop = None
            loop.call_soon_threadsafe(loop.stop)

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                Thread(target=_run_until_stopped, args=[self._loop], daemon=True).start()
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def _prepare(self) -> tuple[Store, Settings]:
        """Opens the store anew if it has moved or was replaced. A new one is given today's rules."""
        settings, file = load_settings(self._home), self._home.store_file

        def identity() -> object:
            return settings.store.url or (file.exists() and file.stat().st_ino)

        with self._lock:
            if self._store is None or self._store[0] != identity():
                self._close_store()
                store = Store(self._home, durable=True)
                self._store = identity(), store
            store = self._store[1]
        if needs_recovery(self._home, settings):
            recover(self._home)
        return store, settings

    async def _put(
        self, store: Store, settings: Settings, documents: list[Raw], may_change: MayChange, wait: bool
    ) -> Receipt:
        receipt = Receipt()
        async with self._working(settings, receipt, wait) as workers:

            async def extract(chunk: list[tuple[int, Raw]]) -> dict[int, Visit]:
                sources = {}
                for index, raw in chunk:
                    if isinstance(source := checked(index, raw, settings, may_change), Refusal):
                        receipt.refused.append(source)
                    else:
                        sources[index] = source
                visits = await workers.extractors.extract_all(list(sources.values())) if sources else []
                return dict(zip(sources, visits, strict=True))

            async def save(visits: dict[int, Visit]) -> None:
                for index, visit in list(visits.items()):
                    if visit.outcome is not Outcome.KEPT:
                        receipt.refused.append(refusal(index, visit.url, visits.pop(index).reason))
                urls = {index: visit.url for index, visit in visits.items()}
                await _save(store, workers, receipt, urls, partial(_store, list(visits.values()), may_change))

            extracting: deque[asyncio.Task[dict[int, Visit]]] = deque()
            for chunk in batches_weighing(enumerate(documents), _weight, _CHUNK_BYTES):
                extracting.append(asyncio.create_task(extract(chunk)))
                if len(extracting) > cores():
                    await save(await extracting.popleft())
            while extracting:
                await save(await extracting.popleft())
        return receipt

    async def _delete(
        self, store: Store, settings: Settings, given: Sequence[str], may_change: MayChange
    ) -> Receipt:
        urls, refused = checked_addresses(given, document_address, may_change)
        receipt = Receipt(refused=refused)
        async with self._working(settings, receipt, wait=True) as workers:
            for batch in map(dict, batches(urls.items())):
                await _save(store, workers, receipt, batch, partial(withdraw, urls=list(batch.values())))
        return receipt

    @asynccontextmanager
    async def _working(self, settings: Settings, receipt: Receipt, wait: bool) -> AsyncIterator[_Workers]:
        """Lends the workers for one request, and completes its receipt."""
        if self._idling:
            self._idling.cancel()
        workers = self._workers = self._workers or _Workers(self._home, settings)
        self._requests += 1
        try:
            with workers.indexing.changing():
                yield workers
            receipt.refused.sort(key=lambda refused: refused.index)
            if receipt.hides or (wait and receipt.done):
                with suppress(TimeoutError):
                    updated = workers.indexing.update(receipt.hides)
                    receipt.is_indexed = await asyncio.wait_for(updated.wait(), WAIT_SECONDS)
        finally:
            self._requests -= 1
            if not self._requests:
                self._idling = asyncio.create_task(self._rest_when_idle(workers))

    async def _rest_when_idle(self, workers: _Workers) -> None:
        await asyncio.sleep(_IDLE_SECONDS)
        while workers.indexing.is_busy:
            await asyncio.sleep(_IDLE_SECONDS)
        self._idling = None
        await self._rest()

    async def _rest(self) -> None:
        workers, self._workers = self._workers, None
        if self._idling:
            self._idling.cancel()
        self._close_store()
        if workers:
            await workers.close()

    def _close_store(self) -> None:
        """A closed store connects again when it is used."""
        if self._store:
            self._store[1].close()


def _run_until_stopped(loop: asyncio.AbstractEventLoop) -> None:
    with closing(loop):
        loop.run_forever()


def _weight(numbered: tuple[int, Raw]) -> int:
    return len(numbered[1]) + _DOCUMENT_BYTES


def _store(visits: list[Visit], may_change: MayChange, connection: Connection) -> Saved:
    saved = save_pushed(connection, visits)
    if pictured := [page_id(visit.url) for visit in visits if visit.copy and visit.copy.image_id]:
        queue_images(connection, pictured, may_change)
    return saved


async def _save(
    store: Store,
    workers: _Workers,
    receipt: Receipt,
    urls: dict[int, str],
    change: Callable[[Connection], Saved],
) -> None:
    """Runs one transaction, on the pages with these addresses. They are given by their place in the request."""

    def transaction() -> Saved:
        with store.writing() as connection:
            return change(connection)

    if not urls:
        return
    saved = await asyncio.to_thread(transaction)
    workers.indexing.update(saved.hides)
    receipt.hides |= saved.hides
    for index, url in urls.items():
        if cause := saved.refusals.get(page_id(url)):
            receipt.refused.append(refusal(index, url, cause))
        else:
            receipt.done.append(url)
