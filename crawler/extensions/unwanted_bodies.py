"""Hangs up after the headers of a response whose body would not be read: for its type, or for its size."""

from scrapy import Request
from scrapy.exceptions import StopDownload
from scrapy.http import Headers

from crawler.addon import CrawlConfig
from crawler.discovery.sitemaps import may_be_sitemap
from crawler.fetch.errors import page_headers
from crawler.fetch.request_state import state_of
from crawler.scrapy_compat import limit_headers
from indexer.extract.file_types import Handling, handling
from indexer.extract.headers import named_url


class UnwantedBodies:
    def __init__(self, config: CrawlConfig, max_bytes: int) -> None:
        self._config, self._max_bytes = config, max_bytes
        limit_headers()

    def check_headers(self, headers: Headers, body_length: int | str, request: Request) -> None:
        state = state_of(request)
        if not body_length or state.entry is None:
            return
        size = body_length if isinstance(body_length, int) else 0
        content_type = (headers.get("Content-Type") or b"").decode("latin-1")
        if size <= request.meta.get("download_maxsize", self._max_bytes):
            url, config = state.entry.url, self._config
            named = named_url(url, page_headers(headers))
            is_read = handling(named, content_type, config.site_of(url).text, config.reading) is Handling.READ
            if is_read or may_be_sitemap(state.entry, content_type):
                return
        state.unread_size = size
        raise StopDownload(fail=False)
