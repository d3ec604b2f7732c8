"""What all spiders share: each leased URL becomes one request, and each answer or failure one visit."""

import gc
from collections.abc import AsyncIterator, Iterable
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.python.failure import Failure

from crawler.addon import home_of
from crawler.discovery import sitemaps
from crawler.discovery.url_filters import UrlFilters
from crawler.fetch.login import Logins
from crawler.fetch.responses import (
    PostponedError,
    failure_visit,
    header,
    redirect_target,
    robots_tags,
    status_visit,
)
from crawler.fetch.soft404 import Impostors
from crawler.items import VisitItem
from crawler.options import Options
from crawler.strategies import strategy_for
from crawler.strategies.breadth import Breadth
from indexer.config.home import Home
from indexer.config.settings import Settings, Site, load_settings
from indexer.errors import UnreadableError
from indexer.extract.pool import ExtractorPool
from indexer.extract.source import Source
from indexer.extract.version import extractor_version
from indexer.model.visit import ANYWHERE, NOWHERE, FrontierEntry, Outcome, StoredPage, Via, Visit
from indexer.urls.identity import folder_of, origin_of, page_id

if TYPE_CHECKING:
    from crawler.frontier.session import CrawlSession
    from indexer.store.database import Connection

_MAX_REPEATS, _MAX_REMARKS = 3, 10


class ScavoSpider(Spider):
    spans_hosts = True
    names_hosts = True
    """Whether the starts come from the operator, and this crawl covers what lies under them."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__()  # given the arguments, Scrapy would set `start` over the method of that name
        gc.set_threshold(10_000)  # a crawl makes many short-lived objects, and few need collecting
        self.asked = Options.read(self.name, arguments)
        self.job_name = str(arguments.get("_job", ""))
        self.failure: BaseException | None = None
        """What ended the crawl, if something did."""
        self.remarks: list[str] = []
        """For the summary."""
        self._passed_over = 0
        self.own_origins: set[str] = set()
        """Where the operator's starts have led. They are not paced as strangers are."""
        self.sitemaps: dict[str, list[str]] = {}
        """Those that each origin's robots.txt names."""
        self.logins, self.impostors = Logins(self), Impostors(self)
        self.site_of = lru_cache(maxsize=4096)(self._site_of)

    def starts(self, connection: "Connection") -> Iterable[FrontierEntry]:
        raise NotImplementedError

    def start_at(self, url: str, guessed: bool, root: str | None = None) -> FrontierEntry:
        root = self.strategy.root(url, folder_of(url) if root is None else root)
        return FrontierEntry(page_id(url), url, root, via=Via.GUESS if guessed else Via.START)

    def pass_over(self, what: str) -> None:
        """Tells the operator of a start that is not used."""
        self._passed_over += 1
        if self._passed_over <= _MAX_REMARKS:
            self.remarks.append(f"Passed over {what}")
        else:
            self.remarks[_MAX_REMARKS:] = [f"Passed over {self._passed_over - _MAX_REMARKS:,} more."]

    def choose(self, item: VisitItem, leads: list[FrontierEntry]) -> list[FrontierEntry]:
        """A spider's say in which of a page's links, or of a listing's entries, are followed."""
        return leads

    @cached_property
    def options(self) -> Options:
        return self.asked

    @cached_property
    def strategy(self) -> Breadth:
        return strategy_for(self.options)

    @cached_property
    def rules(self) -> UrlFilters:
        return UrlFilters(self)

    @cached_property
    def home(self) -> Home:
        return home_of(self.settings)

    @cached_property
    def operator_settings(self) -> Settings:
        return load_settings(self.home)

    def _site_of(self, url: str) -> Site:
        return self.operator_settings.site_of(url)

    @cached_property
    def readers(self) -> ExtractorPool:
        return ExtractorPool(self.operator_settings.reading)

    @cached_property
    def job(self) -> "CrawlSession":
        from crawler.frontier.session import (
            CrawlSession,  # loads SQLAlchemy, which the workers need not wait for
        )

        if self.failure is not None:  # most likely for want of a store, which would be waited for again
            raise self.failure
        job = CrawlSession(self)
        gc.freeze()  # all that is imported by now stays, so the collector need not keep walking it
        return job

    async def start(self) -> AsyncIterator[Request]:
        """Yields nothing: the start URLs go into the frontier, like all others."""
        for request in list[Request]():
            yield request

    def request_for(self, lead: FrontierEntry, known: StoredPage | None) -> Request:
        if lead.is_start or lead.root not in (ANYWHERE, NOWHERE):
            self.own_origins.add(origin_of(lead.url))
        headers = {}
        if known and self._may_keep(lead, known):
            validators = {"If-None-Match": known.etag, "If-Modified-Since": known.last_modified}
            headers = {name: value.encode("latin-1") for name, value in validators.items() if value}
        meta = (
            {"download_maxsize": sitemaps.MAX_BYTES}
            if lead.via is Via.SITEMAP
            else {"conditional": bool(headers)}
        )
        arguments = {"lead": lead, "known": known}
        return Request(
            lead.url, self.visit, headers=headers, meta=meta, errback=self.miss, cb_kwargs=arguments
        )

    def _may_keep(self, lead: FrontierEntry, known: StoredPage) -> bool:
        """Whether the stored copy is what the same bytes would give today. A folder's files have no HTTP validators."""
        return (
            not (self.options.force and self.names_hosts)
            and lead.via is not Via.SITEMAP
            and known.recipe == extractor_version(self.site_of(lead.url).text, self.operator_settings.reading)
            and known.private == self.logins.is_private(lead.url)
            and not (known.etag or "").startswith("file ")
        )

    async def visit(
        self, response: Response, lead: FrontierEntry, known: StoredPage | None
    ) -> list[VisitItem | Request]:
        request = response.request
        assert request is not None
        if response.status == 304 and known and request.meta.get("conditional"):
            # The header can come and go while the bytes stay the same. Not every server repeats it with a 304.
            tags = robots_tags(response)
            if tags != known.robots and (tags or not known.searchable):
                return [request.replace(headers=None, meta=None)]
            return [VisitItem(lead, Visit(lead.url, Outcome.UNCHANGED), known)]
        visit = status_visit(lead, response)
        if visit is None and may_be_listing(lead, header(response, "Content-Type") or ""):
            may_be_text = lead.via is Via.SITEMAP or lead.is_start
            try:
                entries = await self.readers.run(
                    partial(sitemaps.read_listing, response.body, lead.url, may_be_text)
                )
            except UnreadableError as error:
                return [VisitItem(lead, Visit(lead.url, Outcome.FAILED, str(error), response.status), known)]
            if entries is not None:
                return [
                    VisitItem(
                        lead, Visit(lead.url, Outcome.SITEMAP, "it is a sitemap or a feed"), known, entries
                    )
                ]
            if lead.via is Via.SITEMAP:
                visit = Visit(lead.url, Outcome.SKIPPED, "it is neither a sitemap nor a feed")
        try:
            return await self._examined(response, lead, known, visit or await self.read(lead.url, response))
        except PostponedError:
            return []

    async def _examined(
        self, response: Response, lead: FrontierEntry, known: StoredPage | None, visit: Visit
    ) -> list[VisitItem | Request]:
        """The visit, unless the answer only passes for the page, or asking again would get a better one."""
        request = response.request
        assert request is not None
        repeats = request.meta.get("repeats", 0)
        again: dict[str, Any] = {"meta": {"repeats": repeats + 1}, "headers": None, "cookies": None}
        if visit.redirect and page_id(visit.redirect) == lead.id and repeats < _MAX_REPEATS:
            # To set a cookie, or to put a session into the address.
            return [request.replace(url=redirect_target(response) or lead.url, **again)]
        is_wall = await self.impostors.is_sign_in(lead, visit, known)
        if is_wall or visit.outcome is Outcome.DENIED:
            if repeats < _MAX_REPEATS and self.logins.renew(request):
                return [request.replace(**again)]
        else:
            self.logins.confirm(request)
        if is_wall:
            visit = self.logins.refused(visit)
        elif await self.impostors.is_error_page(lead, visit):
            visit = Visit(
                lead.url, Outcome.GONE, "it shows the site's page for unknown addresses", visit.status
            )
        return [VisitItem(lead, visit, known)]

    async def read(self, url: str, response: Response) -> Visit:
        assert response.request is not None
        source = Source(
            url=url,
            body=response.body,
            content_type=header(response, "Content-Type") or "",
            rules=self.site_of(url).text,
            status=response.status,
            etag=header(response, "ETag"),
            last_modified=header(response, "Last-Modified"),
            robots=robots_tags(response),
            private=self.logins.is_private(url),
            size=response.request.meta.get("unread_size", 0),
        )
        return await self.readers.extract(source)

    def miss(self, failure: Failure) -> list[VisitItem]:
        if isinstance(failure.value, PostponedError):
            return []
        arguments = failure.request.cb_kwargs  # type: ignore[attr-defined]
        return [
            VisitItem(arguments["lead"], failure_visit(arguments["lead"], failure.value), arguments["known"])
        ]

    def fail(self, error: BaseException) -> None:
        """Ends the crawl with a non-zero status. Whatever is not saved stays leased, for the next run."""
        if self.failure is None:
            self.failure = error
            deferred_from_coro(
                self.crawler.engine.close_spider_async(reason="failed", mode="fast", error=True)
            )

    async def closed(self, reason: str) -> None:
        await self.readers.close()


def may_be_listing(lead: FrontierEntry, content_type: str) -> bool:
    is_xml = "xml" in content_type and not any(other in content_type for other in ("html", "office", "svg"))
    return lead.via is Via.SITEMAP or is_xml or (lead.is_start and "sitemap" in lead.url.rpartition("/")[2])


def spider_of(crawler: Crawler) -> ScavoSpider:
    assert isinstance(crawler.spider, ScavoSpider)
    return crawler.spider
