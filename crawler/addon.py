"""Reads scavo.toml for a crawl, and carries it over into Scrapy's settings. A `-s` option still wins."""

import os
import ssl
from functools import lru_cache
from pathlib import Path

from scrapy.settings import BaseSettings

from indexer.certificates import Roots, public_roots
from indexer.config.crawl import CrawlSettings
from indexer.config.home import Home
from indexer.config.settings import load_settings
from indexer.errors import ScavoError


class CrawlConfig:
    def __init__(self, home: Home) -> None:
        settings = load_settings(home)
        self.home, self.settings = home, settings
        self.crawl, self.reading, self.sites = settings.crawl, settings.reading, settings.site
        self.site_of = lru_cache(maxsize=4096)(settings.site_of)

    def trusted_roots(self) -> list[Roots]:
        own = [Roots(str(ca_file(self.home, self.crawl)))] if self.crawl.ca_file else []
        return [public_roots(), *own]


def home_of(settings: BaseSettings) -> Home:
    return Home.locate(settings.get("SCAVO_HOME"))


class OperatorSettings:
    def update_settings(self, settings: BaseSettings) -> None:
        crawl = load_settings(home_of(settings)).crawl
        settings.set("DOWNLOAD_MAXSIZE", int(crawl.max_size_mb * 2**20), "addon")
        settings.set("DOWNLOAD_TIMEOUT", crawl.timeout, "addon")
        settings.set("USER_AGENT", crawl.user_agent, "addon")
        if crawl.proxy:  # Scrapy has no setting for it, and reads the environment
            os.environ["http_proxy"] = os.environ["https_proxy"] = crawl.proxy


def ca_file(home: Home, crawl: CrawlSettings) -> Path:
    """The checked path of `crawl.ca_file`. A relative one starts in the data folder."""
    path = home.path / Path(crawl.ca_file).expanduser()
    try:
        ssl.create_default_context(cafile=path)
    except OSError as error:
        raise ScavoError(
            f"crawl.ca_file: no certificates can be read from {path}: {error.strerror}."
        ) from None
    return path
