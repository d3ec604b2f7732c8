"""Scrapy's statistics of a crawl's start and end, without those that cost a signal on every page."""

from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.extensions.corestats import CoreStats


class LeanCoreStats(CoreStats):
    """The store has the crawl's counts."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        extension = super().from_crawler(crawler)
        crawler.signals.disconnect(extension.item_scraped, signals.item_scraped)
        crawler.signals.disconnect(extension.response_received, signals.response_received)
        return extension
