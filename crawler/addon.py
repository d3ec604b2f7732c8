"""Carries scavo.toml over into Scrapy's settings. A `-s` option still wins."""

from scrapy.settings import BaseSettings

from indexer.config.home import Home
from indexer.config.settings import load_settings


def home_of(settings: BaseSettings) -> Home:
    return Home.locate(settings.get("SCAVO_HOME"))


class OperatorSettings:
    def update_settings(self, settings: BaseSettings) -> None:
        crawl = load_settings(home_of(settings)).crawl
        settings.set("DOWNLOAD_MAXSIZE", int(crawl.max_size_mb * 2**20), "addon")
        settings.set("DOWNLOAD_TIMEOUT", crawl.timeout, "addon")
        settings.set("CONCURRENT_REQUESTS_PER_DOMAIN", crawl.parallel, "addon")
        settings.set("CONCURRENT_REQUESTS", max(32, crawl.parallel), "addon")
