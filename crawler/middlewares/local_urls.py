"""Answers requests from the server's own disk, where `reading.local_urls` says that their files lie."""

import os
from email.utils import formatdate
from pathlib import Path
from urllib.parse import unquote

from scrapy import Request
from scrapy.http import Response

from crawler.addon import CrawlConfig
from crawler.fetch.request_state import state_of
from indexer.extract.file_types import Handling, extension, handling_on_disk
from indexer.extract.local_files import open_unlinked


class LocalUrlsMiddleware:
    """Whatever is not a plain file of a type that Scavo reads is left to the server."""

    def __init__(self, config: CrawlConfig) -> None:
        self._config = config
        deepest_first = sorted(config.reading.local_urls.items(), reverse=True)
        self._folders = {
            url.removesuffix("/") + "/": (config.home.path / Path(folder).expanduser()).resolve()
            for url, folder in deepest_first
        }

    def process_request(self, request: Request) -> Response | None:
        path = self._path(request.url) if self._folders and state_of(request).entry else None
        if path is None:
            return None
        try:
            with os.fdopen(open_unlinked(path), "rb") as file:
                status = os.fstat(file.fileno())
                if status.st_size > self._config.crawl.max_size_mb * (1 << 20):
                    return None
                headers = {"Last-Modified": formatdate(status.st_mtime, usegmt=True)}
                return Response(request.url, headers=headers, body=file.read(), request=request)
        except (OSError, ValueError):
            return None

    def _path(self, url: str) -> str | None:
        root = next((root for root in self._folders if url.startswith(root)), None)
        if root is None or "?" in url:
            return None
        if url.endswith("/"):
            url += "index.html"
        inside = "/" + unquote(url.removeprefix(root))
        handling = handling_on_disk(url, self._config.site_of(url).text, self._config.reading)
        # The server has includes to fill into an .shtml file.
        if handling is not Handling.READ or "/." in inside or extension(url) == "shtml":
            return None
        return f"{self._folders[root]}{inside}"
