"""Runs a ping spider for one site, in a process that has Scrapy and the indexer loaded already."""

import asyncio
import importlib
import sys

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings

from crawler.commands.crawl import checked_config, start_extractors
from crawler.pings.spider import PingSpider
from crawler.pipelines import SEARCHABLE
from indexer.config.home import Home
from indexer.config.settings import load_settings
from indexer.errors import ScavoError
from indexer.indexing.update import update_awaited
from indexer.store.database import Store

_LOADED_BY_NAME = (
    *("crawler.wiring", "crawler.middlewares.compression", "scrapy.downloadermiddlewares.cookies"),
    *("scrapy.core.downloader.handlers.http11", "scrapy.downloadermiddlewares.retry"),
    *("twisted.internet.asyncioreactor", "w3lib.url"),
)
"""The larger modules that a run would import only once it has begun."""


class _OwnIndexing:
    """Indexes in this process, which is quicker than starting another."""

    def __init__(self, home: Home) -> None:
        self._home = home

    async def update(self, final: bool) -> int:
        return await asyncio.to_thread(self._update, final)

    def _update(self, final: bool) -> int:
        settings = load_settings(self._home)
        with Store(self._home) as store:
            count = update_awaited(store, settings)
            return update_awaited(store, settings, with_links=True) if final else count

    async def close(self) -> None:
        """It holds nothing open."""


def load_modules() -> None:
    for name in _LOADED_BY_NAME:
        importlib.import_module(name)


def run(home: Home, spider_class: type[PingSpider], origin: str) -> None:
    """Twisted's reactor runs only once, so each run needs a process of its own. It exits with 1 if it fails."""
    settings = Settings({"SCAVO_HOME": str(home.path)})
    settings.setmodule("crawler.settings")
    try:
        config = checked_config(settings)
        workers = start_extractors(config, count=1), _OwnIndexing(home)
        process = AsyncCrawlerProcess(settings)
        crawler = process.create_crawler(spider_class)
        process.crawl(crawler, origin=origin, _config=config, _workers=workers)
        process.start()
        spider, stats = crawler.spider, crawler.stats
        if not isinstance(spider, PingSpider) or stats.get_value("finish_reason") != "finished":
            sys.exit(1)
        if stats.get_value(SEARCHABLE) is not None:
            with Store(home) as store, store.writing() as connection:
                spider.finish(connection)
    except ScavoError as error:
        sys.exit(f"Pinged pages are waiting. {error}")
