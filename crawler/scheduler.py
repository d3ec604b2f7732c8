"""Scrapy's scheduler, over the frontier in the store."""

from collections import deque
from typing import Self

from scrapy import Request
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from crawler.spiders.base import ScavoSpider, spider_of
from indexer.errors import ScavoError


class FrontierScheduler(BaseScheduler):
    """New URLs come from the frontier alone. The requests that Scrapy hands in are retries of leased ones."""

    supports_skip_dupefilter_once = True  # it filters nothing that Scrapy hands in

    def __init__(self, spider: ScavoSpider) -> None:
        self._spider = spider
        self._retries: deque[Request] = deque()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(spider_of(crawler))

    def has_pending_requests(self) -> bool:
        return not self._spider.failure and (bool(self._retries) or self._spider.job.has_work())

    def enqueue_request(self, request: Request) -> bool:
        self._retries.append(request)
        return True

    def next_request(self) -> Request | None:
        if self._spider.failure:
            return None
        if self._retries:
            return self._retries.popleft()
        try:
            leased = self._spider.job.next_lead()
        except ScavoError as error:
            self._spider.fail(error)
            return None
        return leased and self._spider.request_for(*leased)
