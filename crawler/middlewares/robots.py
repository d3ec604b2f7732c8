"""Lets a request out only if its site's robots.txt allows it (RFC 9309)."""

import asyncio
import time
from typing import NamedTuple, Self

from protego import Protego
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http.request import NO_CALLBACK

from crawler.answers import RefusedError, describe, redirect_target, status_text
from indexer import AGENT
from indexer.urls.identity import origin_of
from indexer.visits import Outcome

_MAX_BYTES = 512 << 10
_MAX_REDIRECTS = 5
_FRESH_SECONDS = 24 * 3600


class _Rules(NamedTuple):
    parser: Protego | None = None
    """None where there is no robots.txt, and everything is allowed."""
    problem: str = ""
    """Why it could not be read. Nothing is allowed then."""


class RobotsMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._by_origin: dict[str, tuple[float, asyncio.Task[_Rules]]] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        if request.callback is NO_CALLBACK:
            return
        origin = origin_of(request.url)
        if origin not in self._by_origin or self._by_origin[origin][0] < time.monotonic():
            self._by_origin[origin] = (
                time.monotonic() + _FRESH_SECONDS,
                asyncio.create_task(self._fetch(origin)),
            )
        parser, problem = await asyncio.shield(self._by_origin[origin][1])
        if problem:
            raise RefusedError(Outcome.FAILED, problem)
        if parser is not None and not parser.can_fetch(request.url, AGENT):
            raise RefusedError(Outcome.BLOCKED, "robots.txt disallows it")

    async def _fetch(self, origin: str) -> _Rules:
        url = f"{origin}/robots.txt"
        for _ in range(_MAX_REDIRECTS + 1):
            try:
                response = await self._crawler.engine.download_async(Request(url, NO_CALLBACK))
            except Exception as error:
                return _Rules(problem=describe(error))
            if 200 <= response.status < 300:
                return _Rules(Protego.parse(response.body[:_MAX_BYTES].decode("utf-8-sig", "replace")))
            if response.status >= 500 or response.status == 429:
                return _Rules(problem=f"robots.txt answered {status_text(response.status)}")
            if (target := redirect_target(response)) is None:
                break
            url = target
        return _Rules()
