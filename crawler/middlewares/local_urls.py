"""Answers requests from the server's own disk, where `reading.local_urls` says that their files lie."""

import os
from email.utils import formatdate
from pathlib import Path
from typing import Self
from urllib.parse import unquote

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from crawler.spiders.base import spider_of
from indexer.extract.file_types import Handling, extension, handling_on_disk
from indexer.extract.local_files import open_unlinked


class LocalUrlsMiddleware:
    """Whatever is not a plain file of a type that Scavo reads is left to the server."""

    def __init__(self, crawler: Crawler) -> None:
        self._spider = spider_of(crawler)
        self._settings = self._spider.operator_settings
        self._folders = {
            url.removesuffix("/") + "/": (self._spider.home.path / Path(folder).expanduser()).resolve()
            for url, folder in sorted(
                self._settings.reading.local_urls.items(), reverse=True
            )  # the deepest first
        }
        if not self._folders:
            raise NotConfigured

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> Response | None:
        path = self._path(request.url) if "lead" in request.cb_kwargs else None
        if path is None:
            return None
        try:
            with os.fdopen(open_unlinked(path), "rb") as file:
                status = os.fstat(file.fileno())
                if status.st_size > self._settings.crawl.max_size_mb * (1 << 20):
                    return None
                headers = {"Last-Modified": formatdate(status.st_mtime, usegmt=True)}
                return Response(request.url, headers=headers, body=file.read(), request=request)
        except (OSError, ValueError):
            return None

    def _path(self, url: str) -> str | None:
        root = next((root for root in self._folders if url.startswith(root)), None)
        if root is None or "?" in url:
            return None
        url += "index.html" * url.endswith("/")
        inside = "/" + unquote(url.removeprefix(root))
        handling = handling_on_disk(url, self._spider.site_of(url).text, self._settings.reading)
        # The server has includes to fill into an .shtml file.
        if handling is not Handling.READ or "/." in inside or extension(url) == "shtml":
            return None
        return f"{self._folders[root]}{inside}"
