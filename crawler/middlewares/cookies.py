"""Scrapy's cookies, without its download of the public suffix list, and free for sites that set none."""

from functools import cached_property
from typing import TYPE_CHECKING, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from crawler.scrapy_compat import use_bundled_suffix_list

if TYPE_CHECKING:
    from scrapy.downloadermiddlewares.cookies import CookiesMiddleware

MAX_COOKIES = 100


class OfflineCookiesMiddleware:
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        return cls(crawler)

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._jars_in_use: set[str | None] = set()

    @cached_property
    def _middleware(self) -> "CookiesMiddleware":
        """Scrapy's middleware, which is slow to import."""
        from scrapy.downloadermiddlewares.cookies import CookiesMiddleware

        use_bundled_suffix_list()
        return CookiesMiddleware.from_crawler(self._crawler)

    def process_request(self, request: Request) -> None:
        name = request.meta.get("cookiejar")
        if request.cookies or name in self._jars_in_use:
            self._jars_in_use.add(name)
            self._middleware.process_request(request)

    def process_response(self, request: Request, response: Response) -> Response:
        if offered := response.headers.getlist("Set-Cookie"):
            self._jars_in_use.add(name := request.meta.get("cookiejar"))
            jar = self._middleware.jars[name].jar
            had = {(cookie.domain, cookie.path, cookie.name) for cookie in jar}
            response.headers["Set-Cookie"] = offered[:MAX_COOKIES]
            self._middleware.process_response(request, response)
            # A server refuses every request that brings too many. The earliest stay: a session is among them.
            new = [key for cookie in jar if (key := (cookie.domain, cookie.path, cookie.name)) not in had]
            for key in new[MAX_COOKIES - len(had) :]:
                jar.clear(*key)
        return response
