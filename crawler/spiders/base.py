"""What all spiders share: each leased URL becomes one request, and each answer or failure one visit."""

import gc
from collections.abc import AsyncIterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.python.failure import Failure

from crawler.addon import home_of
from crawler.answers import failure_visit, header, status_visit
from crawler.items import VisitItem
from crawler.options import Options
from indexer.config.home import Home
from indexer.config.settings import Settings, load_settings
from indexer.extract.readers import Readers
from indexer.extract.source import Source
from indexer.visits import Lead

if TYPE_CHECKING:
    from crawler.job import Job


class ScavoSpider(Spider):
    def __init__(self, **arguments: Any) -> None:
        super().__init__()  # given the arguments, Scrapy would set `start` over the method of that name
        self.options = Options.read(arguments)
        self.readers = Readers()
        self.failure: BaseException | None = None
        """What ended the crawl, if something did."""

    def starts(self) -> list[Lead]:
        raise NotImplementedError

    @cached_property
    def home(self) -> Home:
        return home_of(self.settings)

    @cached_property
    def operator_settings(self) -> Settings:
        return load_settings(self.home)

    @cached_property
    def job(self) -> "Job":
        from crawler.job import Job  # loads SQLAlchemy, which the workers need not wait for

        job = Job(self.home, self.name, self.options, self.starts())
        gc.freeze()  # all that is imported by now stays, so the collector need not keep walking it
        return job

    async def start(self) -> AsyncIterator[Request]:
        """Yields nothing: the start URLs go into the frontier, like all others."""
        for request in list[Request]():
            yield request

    def request_for(self, lead: Lead) -> Request:
        return Request(lead.url, self.visit, errback=self.miss, cb_kwargs={"lead": lead})

    async def visit(self, response: Response, lead: Lead) -> list[VisitItem]:
        visit = status_visit(lead, response) or await self.readers.read(
            Source(
                url=lead.url,
                body=response.body,
                content_type=header(response, "Content-Type") or "",
                rules=self.operator_settings.site_of(lead.url).text,
                status=response.status,
                etag=header(response, "ETag"),
                last_modified=header(response, "Last-Modified"),
                robots="\n".join(
                    value.decode("latin-1") for value in response.headers.getlist("X-Robots-Tag")
                ),
            )
        )
        return [VisitItem(lead, visit)]

    def miss(self, failure: Failure) -> list[VisitItem]:
        lead = failure.request.cb_kwargs["lead"]  # type: ignore[attr-defined]
        return [VisitItem(lead, failure_visit(lead, failure.value))]

    def fail(self, error: BaseException) -> None:
        """Ends the crawl with a non-zero status. Whatever is not saved stays leased, for the next run."""
        if self.failure is None:
            self.failure = error
            deferred_from_coro(
                self.crawler.engine.close_spider_async(reason="failed", mode="fast", error=True)
            )

    async def closed(self, reason: str) -> None:
        await self.readers.close()


def spider_of(crawler: Crawler) -> ScavoSpider:
    assert isinstance(crawler.spider, ScavoSpider)
    return crawler.spider
