"""Lets the crawl's strategy order, add to and thin out each page's leads, whichever the spider."""

from typing import Any

from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

from crawler.items import VisitItem
from crawler.spiders.base import spider_of
from indexer.model.visit import Via


class StrategyMiddleware(BaseSpiderMiddleware):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._spider = spider_of(crawler)

    def get_processed_item(self, item: Any, response: Response | None) -> Any:
        if isinstance(item, VisitItem):
            spider = self._spider
            spider.strategy.steer(item, lambda: spider.job.gist(item))
            for lead in [lead for lead in item.leads if lead.via is Via.PARENT and not lead.trail]:
                if refusal := spider.rules.refusal(lead.url, lead.root):
                    item.stop([lead], refusal)
        return item
