"""Hangs up on a response whose headers never end. Twisted would keep them all in memory."""

from functools import cache
from typing import Any

from scrapy.core.downloader.handlers import http11

MAX_BYTES = 256 << 10
TOO_LONG = f"its headers are longer than {MAX_BYTES >> 10} KB"


@cache
def limit_headers() -> None:
    """Neither Scrapy nor Twisted has a setting or a hook for this. A parser reads one response."""
    parser: Any = http11._LenientHTTPClientParser
    take_line = parser.lineReceived

    def counting(self: Any, line: bytes) -> None:
        self.header_bytes += len(line) + 1
        if self.header_bytes > MAX_BYTES:
            raise ValueError(TOO_LONG)
        take_line(self, line)

    parser.header_bytes, parser.lineReceived = 0, counting
