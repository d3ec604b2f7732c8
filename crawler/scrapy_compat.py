"""Every use of a private name of Scrapy. It has no setting, hook or public call for any of these."""

from functools import cache
from typing import Any

from scrapy.core.downloader.handlers import http11
from scrapy.core.engine import ExecutionEngine
from scrapy.downloadermiddlewares import cookies
from tldextract import TLDExtract

MAX_BYTES = 256 << 10
HEADERS_TOO_LONG = f"its headers are longer than {MAX_BYTES >> 10} KB"


@cache
def limit_headers() -> None:
    """Hangs up on a response whose headers never end. Twisted would keep them all in memory."""
    parser: Any = http11._LenientHTTPClientParser  # each instance reads one response
    take_line = parser.lineReceived

    def count_and_take_line(self: Any, line: bytes) -> None:
        self.header_bytes += len(line) + 1
        if self.header_bytes > MAX_BYTES:
            raise ValueError(HEADERS_TOO_LONG)
        take_line(self, line)

    parser.header_bytes = 0
    parser.lineReceived = count_and_take_line


def use_bundled_suffix_list() -> None:
    """Checks cookie domains by the public suffix list that comes with tldextract. Scrapy would download one."""
    cookies._split_domain = TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)


def wake_engine(engine: ExecutionEngine) -> None:
    """Makes the engine ask the scheduler for requests now. An idle one would ask every five seconds."""
    if engine._slot is not None:
        engine._slot.nextcall.schedule()
