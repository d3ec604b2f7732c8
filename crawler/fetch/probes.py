"""Asks for an address outside the frontier, to judge the answer for another. Nothing of it is stored."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from scrapy import Request
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from crawler.control import Download, PostponedError
from crawler.discovery.url_filters import UrlFilters
from crawler.fetch.errors import status_visit
from crawler.fetch.request_state import RequestState
from indexer.model.page import MAX_REDIRECTS
from indexer.model.similarity import PageText
from indexer.model.visit import Visit


class Probe(NamedTuple):
    urls: list[str]
    """The address that was asked for, and each one that it redirected to."""
    visit: Visit | None
    """The last address's answer. None if it gave none, or was not asked."""


class Prober:
    """Its requests obey exclusions, robots.txt and all other rules of the downloader."""

    def __init__(
        self, download: Download, read_page: Callable[[str, Response], Awaitable[Visit]], filters: UrlFilters
    ) -> None:
        self._download, self._read_page, self._filters = download, read_page, filters

    async def follow(self, url: str, may_ask: Callable[[str], bool]) -> Probe:
        """Follows redirects until they end, or come to an address that `may_ask` turns down."""
        urls = [url]
        while len(urls) <= MAX_REDIRECTS and may_ask(urls[-1]):
            visit = await self.ask(urls[-1])
            if visit is None or visit.redirect is None:
                return Probe(urls, visit)
            urls.append(visit.redirect)
        return Probe(urls, None)

    async def ask(self, url: str, is_anonymous: bool = False) -> Visit | None:
        """The answer to one request, or None if there was none."""
        filters = self._filters
        if filters.by_exclusion(url) or filters.by_pattern(url, including=False) or filters.by_bounds(url):
            return None
        request = RequestState(is_anonymous=is_anonymous).attach_to(Request(url, NO_CALLBACK))
        try:
            response = await self._download(request)
        except PostponedError:
            raise
        except Exception:
            return None
        response.request = response.request or request
        return status_visit(url, response) or await self._read_page(url, response)


def text_of(visit: Visit | None) -> PageText:
    return PageText.of(visit.copy.content if visit and visit.copy else b"")
