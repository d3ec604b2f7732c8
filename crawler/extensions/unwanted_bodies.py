"""Hangs up after the headers of a response whose body would not be read: for its type, or for its size."""

from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers

from crawler.scrapy_compat import limit_headers
from crawler.spiders.base import may_be_listing, spider_of
from indexer.extract.file_types import Handling, handling


class UnwantedBodies:
    def __init__(self, crawler: Crawler) -> None:
        self._spider, self._limit = spider_of(crawler), crawler.settings.getint("DOWNLOAD_MAXSIZE")
        crawler.signals.connect(self._judge, signals.headers_received)
        limit_headers()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _judge(self, headers: Headers, body_length: int | str, request: Request) -> None:
        if not body_length or (lead := request.cb_kwargs.get("lead")) is None:
            return
        size = body_length if isinstance(body_length, int) else 0
        content_type = (headers.get("Content-Type") or b"").decode("latin-1")
        if size <= request.meta.get("download_maxsize", self._limit):
            rules, reading = self._spider.site_of(lead.url).text, self._spider.operator_settings.reading
            if (
                may_be_listing(lead, content_type)
                or handling(lead.url, content_type, rules, reading) is Handling.READ
            ):
                return
        request.meta["unread_size"] = size
        raise StopDownload(fail=False)
