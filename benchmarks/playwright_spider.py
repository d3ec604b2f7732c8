"""The peer for rendering: scrapy-playwright with Chromium, which follows links and saves each page's text."""

from collections.abc import AsyncIterator, Iterator
from urllib.parse import urlsplit

from scrapy import Request, Spider
from scrapy.http import TextResponse
from scrapy_playwright.page import PageMethod

_HANDLER = "scrapy_playwright.handler.ScrapyPlaywrightDownloadHandler"


class Rendering(Spider):
    name = "playwright"
    urls: str
    custom_settings = {"DOWNLOAD_HANDLERS": {"http": _HANDLER}}  # noqa: RUF012

    async def start(self) -> AsyncIterator[Request]:
        self._seen: set[str] = set()
        for url in self.urls.split():
            yield self._request(url)

    def _request(self, url: str) -> Request:
        self._seen.add(url)
        # Waiting costs it next to no processor time. `networkidle` would miss the late list, and hang on polling.
        meta = {"playwright": True, "playwright_page_methods": [PageMethod("wait_for_timeout", 5000)]}
        return Request(url, meta=meta, dont_filter=True)  # Scrapy's filter takes all routes for one page

    def parse(self, response: TextResponse) -> Iterator[Request | dict[str, str]]:
        yield {"url": response.url, "text": " ".join(response.xpath("//body//text()").getall())}
        for href in response.css("a::attr(href)").getall():
            url = response.urljoin(href).partition("?id=")[0].removesuffix("#/")
            is_inside = urlsplit(url).netloc == urlsplit(response.url).netloc
            if is_inside and url not in self._seen and "/people/" not in url:  # those pages do not exist
                yield self._request(url)
