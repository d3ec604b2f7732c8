"""Takes the visits into the store, and from there to the index."""

import asyncio
import gc
import math
import time
from collections.abc import Callable
from contextlib import closing

from scrapy.statscollectors import StatsCollector
from twisted.python.failure import Failure

from crawler.control import CrawlControl
from crawler.frontier.session import CrawlSession
from crawler.items import VisitItem
from crawler.retry import UNDER_WAY, ServerRetry
from indexer.config.home import Home
from indexer.errors import ScavoError, UnavailableError
from indexer.extract.pool import ExtractorPool
from indexer.indexing.background import Indexing
from indexer.jobs.post_crawl import after_crawl
from indexer.model.visit import Outcome
from indexer.processes.operations import Operation

SEARCHABLE = "scavo/searchable"
"""The statistic that holds the number of pages in the index once the crawl has ended."""
_TICK_SECONDS = 0.2
_LEAST_PAUSE, _LONGEST_PAUSE = 2.0, 60.0
"""Seconds between updates of the index while a crawl runs."""
_MAX_PAUSES = 3
_FAST_VISITS = 100
"""A crawl is fast if it makes this many visits in `_LEAST_PAUSE`."""


class StorePipeline:
    """Joins the crawl session, has it save the visits at intervals, and leaves it at the end."""

    def __init__(self, session: CrawlSession, extractors: ExtractorPool, control: CrawlControl) -> None:
        self._session, self._extractors, self._control = session, extractors, control
        self._saving: asyncio.Task[None] | None = None

    def join(self) -> None:
        """Runs once the engine has started: a failure before that would close the spider without a report."""
        try:
            self._session.join()
        except Exception as error:
            self._control.fail(error)
        else:
            gc.freeze()  # all that is imported by now stays, so the collector need not keep walking it
            gc.set_threshold(10_000)  # a crawl makes many short-lived objects, and few need collecting
            gc.enable()
            self._saving = asyncio.create_task(self._keep_saving())

    def on_error(self, failure: Failure) -> None:
        """Fails the crawl when a callback or a pipeline raises. Scrapy would go on, and report success."""
        assert failure.value is not None
        self._control.fail(failure.value)

    def process_item(self, item: VisitItem) -> VisitItem:
        try:
            self._session.record(item)
        except ScavoError as error:
            self._control.fail(error)
        return item

    async def _keep_saving(self) -> None:
        budget = self._session.budget
        deadline = time.monotonic() + (self._session.plan.options.max_time or math.inf)
        while self._control.failure is None:
            await asyncio.sleep(_TICK_SECONDS)
            try:
                self._session.save_if_due()
            except Exception as error:
                self._control.fail(error)
                return
            if time.monotonic() > deadline and not budget.is_out_of_time:
                budget.is_out_of_time = True
                self._control.stop("max_time")
            else:
                self._control.wake()  # another crawler may have queued links, or ended

    async def end_crawl(self) -> None:
        """Has the crawl judged while the spider stays open. The extractors start again when they are needed."""
        await self._extractors.close()
        await self._session.leave(self._control.may_wait, failed=False)

    async def close_spider(self) -> None:
        if self._saving is not None:
            self._saving.cancel()
        try:
            await self._extractors.close()  # finalizing and the last update of the index need the memory
            if self._saving is not None:
                with closing(self._session):
                    await self._session.leave(self._control.may_wait, failed=bool(self._control.failure))
        except Exception as error:
            self._control.fail(error)


class IndexPipeline:
    """Has a worker index what the store has taken in: now and then while the crawl runs, and at its end."""

    def __init__(
        self,
        worker: Indexing,
        session: CrawlSession,
        control: CrawlControl,
        stats: StatsCollector,
        home: Home,
    ) -> None:
        self._worker, self._session, self._control = worker, session, control
        self._stats, self._home = stats, home
        self._has_new_pages = asyncio.Event()
        self._visits = 0

    async def open_spider(self) -> None:
        self._operation = Operation(self._home)
        self._indexing = asyncio.create_task(self._keep_indexing())

    def process_item(self, item: VisitItem) -> VisitItem:
        self._visits += 1
        if item.visit.copy is not None or item.visit.outcome is Outcome.CLOSED:
            self._has_new_pages.set()
        return item

    def note_change(self) -> None:
        self._has_new_pages.set()

    async def catch_up(self) -> None:
        """Indexes all that the store has, as at the end."""
        self._has_new_pages.clear()
        await self._worker.update(final=True)

    async def _keep_indexing(self) -> None:
        pause = _LEAST_PAUSE
        while self._control.failure is None:
            await self._has_new_pages.wait()
            await asyncio.sleep(pause - _LEAST_PAUSE)  # `_pause` waits the rest
            await self._pause()
            self._has_new_pages.clear()
            started = time.monotonic()
            try:
                await self._worker.update(final=False)
            except UnavailableError:
                self._has_new_pages.set()  # the outbox keeps what is to be indexed
            except Exception as error:
                self._control.fail(error)
            # A crawl that is fast enough to keep the indexer busy needs the processor itself.
            pause = min(max(_LEAST_PAUSE, 15 * (time.monotonic() - started)), _LONGEST_PAUSE)

    async def _pause(self) -> None:
        """Pauses once; and again while a fast crawl is about to end, since its last update would redo the work."""
        for _ in range(_MAX_PAUSES):
            before = self._visits
            await asyncio.sleep(_LEAST_PAUSE)
            visited = self._visits - before
            if visited < _FAST_VISITS or self._session.urls_left > 2 * visited:
                return

    async def finish(self) -> None:
        """Updates the index a last time. It runs after the pipelines have closed, so the store has everything."""
        self._indexing.cancel()
        session, retry = self._session, ServerRetry(UNDER_WAY)
        try:
            count = await retry.keep_trying_while(
                self._control.may_wait, lambda: self._worker.update(final=True)
            )
            self._operation.finish()
            self._stats.set_value(SEARCHABLE, count)
            is_crawl = not (session.plan.options.explore or session.plan.is_ping)
            if self._control.failure is None and session.ended and is_crawl:
                session.plan.remarks.extend(retry.keep_trying(lambda: after_crawl(self._home)))
        except Exception as error:
            self._control.fail(error)
        finally:
            self._operation.close()
            await self._worker.close()


class ObserverPipeline:
    """Shows each visit to the components that count them. The signal `item_scraped` would start a task for each."""

    def __init__(self, *observers: Callable[[VisitItem], None]) -> None:
        self._observers = list(observers)

    def add(self, observer: Callable[[VisitItem], None]) -> None:
        self._observers.append(observer)

    def process_item(self, item: VisitItem) -> VisitItem:
        for observer in self._observers:
            observer(item)
        return item
