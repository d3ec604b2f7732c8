"""Items into the store, and from there on to the index."""

import asyncio
import math
import time
from contextlib import closing
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.utils.defer import deferred_from_coro
from twisted.python.failure import Failure

from crawler.items import VisitItem
from crawler.retry import UNDER_WAY, Patience
from crawler.spiders.base import spider_of
from indexer.errors import ScavoError, UnavailableError
from indexer.indexing.background import IndexingWorker

SEARCHABLE = "scavo/searchable"
"""The statistic that holds the number of pages in the index once the crawl has ended."""
_TICK_SECONDS = 0.2
_LEAST_PAUSE, _LONGEST_PAUSE = 2.0, 60.0
"""Seconds between updates of the index while a crawl runs."""


class _Pipeline:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._spider = crawler, spider_of(crawler)
        self._meanwhile: asyncio.Task[None] | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _is_wanted(self) -> bool:
        """A crawl that was told to stop, or has failed, waits for no server."""
        return self._crawler.crawling and self._spider.failure is None


class StorePipeline(_Pipeline):
    async def open_spider(self) -> None:
        for signal in (signals.spider_error, signals.item_error):
            self._crawler.signals.connect(self._broke, signal)
        self._spider.readers.warm_up()
        await asyncio.sleep(0.005)  # lets the workers start, and load while the store does
        self._meanwhile = asyncio.create_task(self._keep_saving())

    def _broke(self, failure: Failure) -> None:
        """Scrapy would log the error, go on, and report success."""
        assert failure.value is not None
        self._spider.fail(failure.value)

    def process_item(self, item: VisitItem) -> VisitItem:
        try:
            self._spider.job.record(item)
        except ScavoError as error:
            self._spider.fail(error)
        return item

    async def _keep_saving(self) -> None:
        engine, limit = self._crawler.engine, self._spider.options.max_time
        deadline = time.monotonic() + limit if limit else math.inf
        while self._spider.failure is None:
            await asyncio.sleep(_TICK_SECONDS)
            try:
                job = self._spider.job
                job.tick()
            except Exception as error:
                self._spider.fail(error)
                return
            if time.monotonic() > deadline and not job.out_of_time:
                job.out_of_time = True
                deferred_from_coro(engine.close_spider_async(reason="max_time"))
            elif engine._slot is not None:
                # Another crawler may have queued links or ended. Scrapy itself would look every five seconds.
                engine._slot.nextcall.schedule()

    async def close_spider(self) -> None:
        if self._meanwhile is not None:
            self._meanwhile.cancel()
        try:
            await self._spider.readers.close()  # settling and the last update of the index need the memory
            with closing(self._spider.job) as job:
                await job.patience.outlast(self._leave, self._is_wanted)
        except Exception as error:
            self._spider.failure = self._spider.failure or error

    async def _leave(self) -> None:
        self._spider.job.leave(failed=self._spider.failure is not None)


class IndexPipeline(_Pipeline):
    """Has a worker index what the store has taken in: now and then while the crawl runs, and at its end."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._worker = IndexingWorker(self._spider.home)
        self._has_news = asyncio.Event()
        # After the pipelines have closed, so the store has everything.
        crawler.signals.connect(self._finish, signals.spider_closed)

    async def open_spider(self) -> None:
        self._worker.warm_up()
        self._meanwhile = asyncio.create_task(self._keep_indexing())

    def process_item(self, item: VisitItem) -> VisitItem:
        if item.visit.copy is not None:
            self._has_news.set()
        return item

    async def _keep_indexing(self) -> None:
        pause = _LEAST_PAUSE
        while self._spider.failure is None:
            await self._has_news.wait()
            await asyncio.sleep(pause)
            self._has_news.clear()
            started = time.monotonic()
            try:
                await self._worker.update(final=False)
            except UnavailableError:
                self._has_news.set()  # the backlog keeps what is to be indexed
            except Exception as error:
                self._spider.fail(error)
            # A crawl that is fast enough to keep the indexer busy needs the processor itself.
            pause = min(max(_LEAST_PAUSE, 15 * (time.monotonic() - started)), _LONGEST_PAUSE)

    async def _finish(self) -> None:
        if self._meanwhile is not None:
            self._meanwhile.cancel()
        try:
            patience = Patience(UNDER_WAY)
            count = await patience.outlast(lambda: self._worker.update(final=True), self._is_wanted)
            self._crawler.stats.set_value(SEARCHABLE, count)
            if self._spider.failure is None and self._spider.job.ended and not self._spider.options.explore:
                from indexer.jobs.post_crawl import after_crawl

                self._spider.remarks += patience.insist(lambda: after_crawl(self._spider.home))
        except Exception as error:
            self._spider.failure = self._spider.failure or error
        finally:
            await self._worker.close()
