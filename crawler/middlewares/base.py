"""What the spider middlewares share: they work on visits, and let requests pass."""

from collections.abc import AsyncIterator
from typing import Any

from scrapy.http import Response

from crawler.items import VisitItem


class VisitMiddleware:
    """Scrapy's `BaseSpiderMiddleware` does the same, through more layers than the work itself has."""

    async def process_spider_output(
        self, response: Response | None, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        async for output in result:
            if isinstance(output, VisitItem):
                self.process_visit(output)
            yield output

    def process_visit(self, item: VisitItem) -> None:
        raise NotImplementedError
