"""The floor under any Scrapy crawler: default settings, URLs given, nothing done with the pages."""

from collections.abc import AsyncIterator
from pathlib import Path

from scrapy import Request, Spider
from scrapy.http import Response


class FetchOnly(Spider):
    name = "fetch-only"
    urls: str

    async def start(self) -> AsyncIterator[Request]:
        for url in Path(self.urls).read_text().splitlines():
            yield Request(url)

    def parse(self, response: Response) -> None:
        pass
