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


class ResponseExtractor:
    def __init__(self, pool: ExtractorPool, config: CrawlConfig, logins: Logins) -> None:
        self._pool, self._config, self._logins = pool, config, logins

    def is_current(self, url: str, stored: StoredPage) -> bool:
        """Whether the stored copy is what the same bytes would give today."""
        version = extractor_version(self._config.site_of(url).text, self._config.reading)
        return stored.extractor_version == version and stored.private == self._logins.sends_credentials(url)

    async def read_page(self, url: str, response: Response) -> Visit:
        return await self._pool.extract(self._source(url, response))

    async def read_rendered(self, url: str, response: Response, html: bytes) -> Visit:
        """Reads what a browser made of the response, whose validators say nothing of that."""
        source = self._source(url, response)
        return await self._pool.extract(
            replace(source, body=html, content_type=RENDERED_TYPE, etag=None, last_modified=None)
        )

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
