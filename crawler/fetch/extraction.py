"""Has the extractor processes read a response: as a page, or as a sitemap or feed."""

from functools import partial

from msgspec.structs import replace
from scrapy.http import Response

from crawler.addon import CrawlConfig
from crawler.discovery.sitemaps import SitemapEntry, read_listing
from crawler.fetch.errors import header, page_headers, robots_tags
from crawler.fetch.login import Logins
from crawler.fetch.request_state import state_of
from indexer.extract.pool import ExtractorPool
from indexer.extract.scripts import RENDERED_TYPE
from indexer.extract.source import Source
from indexer.extract.version import extractor_version
from indexer.model.visit import FrontierEntry, StoredPage, Via, Visit
from indexer.urls.subtrees import typed_subtree


class ResponseExtractor:
    def __init__(self, pool: ExtractorPool, config: CrawlConfig, logins: Logins) -> None:
        self._pool, self._config, self._logins = pool, config, logins

    def is_current(self, url: str, stored: StoredPage) -> bool:
        """Whether the stored copy is what the same bytes would give today."""
        version = extractor_version(self._config.site_of(url).text, self._config.reading)
        place = self._credentials_of(url)
        is_same_visitor = (stored.private, stored.credentials_of) == (bool(place), place)
        return stored.extractor_version == version and is_same_visitor

    def _credentials_of(self, url: str) -> str:
        site = self._logins.site_of(url)
        return typed_subtree(site.url) if site else ""

    async def read_page(self, url: str, response: Response) -> Visit:
        return await self._extract(self._source(url, response))

    async def read_rendered(self, url: str, response: Response, html: bytes) -> Visit:
        """Reads what a browser made of the response, whose validators say nothing of that."""
        source = self._source(url, response)
        return await self._extract(
            replace(source, body=html, content_type=RENDERED_TYPE, etag=None, last_modified=None)
        )

    async def _extract(self, source: Source) -> Visit:
        return replace(await self._pool.extract(source), credentials_of=self._credentials_of(source.url))

    def _source(self, url: str, response: Response) -> Source:
        return Source(
            url=url,
            body=response.body,
            content_type=header(response, "Content-Type") or "",
            rules=self._config.site_of(url).text,
            status=response.status,
            etag=header(response, "ETag"),
            last_modified=header(response, "Last-Modified"),
            robots=robots_tags(response),
            headers=page_headers(response.headers),
            private=self._logins.sends_credentials(url),
            size=state_of(response.request).unread_size,
        )

    async def read_sitemap(self, entry: FrontierEntry, response: Response) -> list[SitemapEntry] | None:
        may_be_text = entry.via is Via.SITEMAP or entry.is_start
        content_type = header(response, "Content-Type") or ""
        return await self._pool.run(
            partial(read_listing, response.body, entry.url, may_be_text, content_type)
        )
