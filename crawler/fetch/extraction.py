"""Has the extractor processes read a response: as a page, or as a sitemap or feed."""

import asyncio
from functools import partial

from scrapy import Request
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from crawler.addon import CrawlConfig
from crawler.control import Download
from crawler.discovery.sitemaps import SitemapEntry, read_listing
from crawler.fetch.errors import PostponedError, header, robots_tags, status_visit
from crawler.fetch.login import Logins
from crawler.fetch.request_state import state_of
from indexer.extract.pool import ExtractorPool
from indexer.extract.source import Source
from indexer.extract.version import extractor_version
from indexer.model.visit import FrontierEntry, StoredPage, Via, Visit
from indexer.urls.identity import origin_of

_MAX_PROBE_REDIRECTS = 5


class ResponseExtractor:
    def __init__(self, pool: ExtractorPool, config: CrawlConfig, logins: Logins, download: Download) -> None:
        self._pool, self._config, self._logins, self._download = pool, config, logins, download
        self._probes: dict[str, asyncio.Task[Visit | None]] = {}

    def is_current(self, url: str, stored: StoredPage) -> bool:
        """Whether the stored copy is what the same bytes would give today."""
        version = extractor_version(self._config.site_of(url).text, self._config.reading)
        return stored.extractor_version == version and stored.private == self._logins.sends_credentials(url)

    async def read_page(self, url: str, response: Response) -> Visit:
        source = Source(
            url=url,
            body=response.body,
            content_type=header(response, "Content-Type") or "",
            rules=self._config.site_of(url).text,
            status=response.status,
            etag=header(response, "ETag"),
            last_modified=header(response, "Last-Modified"),
            robots=robots_tags(response),
            private=self._logins.sends_credentials(url),
            size=state_of(response.request).unread_size,
        )
        return await self._pool.extract(source)

    async def read_sitemap(self, entry: FrontierEntry, response: Response) -> list[SitemapEntry] | None:
        may_be_text = entry.via is Via.SITEMAP or entry.is_start
        return await self._pool.run(partial(read_listing, response.body, entry.url, may_be_text))

    async def probe(self, url: str, key: str) -> Visit | None:
        """Fetches and reads a page outside the frontier, once for each key. Follows redirects within its origin."""
        if key not in self._probes:
            self._probes[key] = asyncio.create_task(self._probe(url))
        return await asyncio.shield(self._probes[key])

    async def _probe(self, url: str) -> Visit | None:
        for _ in range(_MAX_PROBE_REDIRECTS):
            try:
                response = await self._download(Request(url, NO_CALLBACK))
            except PostponedError:
                raise
            except Exception:
                return None
            response.request = response.request or Request(url)
            visit = status_visit(url, response) or await self.read_page(url, response)
            if visit.redirect is None or origin_of(visit.redirect) != origin_of(url):
                return visit
            url = visit.redirect
        return None
