"""What the crawler's components may ask of Scrapy's engine, and the error that ended the crawl."""

import asyncio
from collections.abc import Awaitable, Callable

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro

from crawler.scrapy_compat import wake_engine

Download = Callable[[Request], Awaitable[Response]]


class PostponedError(IgnoreRequest):
    """The crawl is stopping, and the request stays in the frontier."""


class CrawlControl:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self.failure: BaseException | None = None

    @property
    def is_running(self) -> bool:
        return self._crawler.engine.running

    def may_wait(self) -> bool:
        """Whether to wait for a server that is away: not if the crawl has failed or was told to stop."""
        return self._crawler.crawling and self.failure is None

    async def download(self, request: Request) -> Response:
        """Fetches a URL outside the frontier, through the downloader middlewares.

        A fast stop cancels downloads. Scrapy would wait for ever for a callback that such a cancellation has ended.
        """
        try:
            return await self._crawler.engine.download_async(request)
        except (asyncio.CancelledError, DownloadCancelledError):
            task = asyncio.current_task()
            if self.is_running or (task and task.cancelling()):
                raise
            raise PostponedError from None

    def wake(self) -> None:
        wake_engine(self._crawler.engine)

    def stop(self, reason: str) -> None:
        deferred_from_coro(self._crawler.engine.close_spider_async(reason=reason))

    def fail(self, error: BaseException) -> None:
        """Ends the crawl with a non-zero status. Whatever is not saved stays leased, for the next run."""
        if self.failure is None:
            self.failure = error
            engine = self._crawler.engine
            deferred_from_coro(engine.close_spider_async(reason="failed", mode="fast", error=True))
