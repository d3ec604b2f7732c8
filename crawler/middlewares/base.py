"""What the spider middlewares share: they work on visits, and let requests pass."""

from typing import Any

from scrapy.http import Response
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

from crawler.items import VisitItem


class VisitMiddleware(BaseSpiderMiddleware):
    def get_processed_item(self, item: Any, response: Response | None) -> Any:
        self.process_visit(item)
        return item

    def process_visit(self, item: VisitItem) -> None:
        raise NotImplementedError
