"""Lets a request out only if its site's robots.txt allows it (RFC 9309)."""

import asyncio
import time
from dataclasses import dataclass
from typing import Self

from protego import Protego
from protego._utils import _quote_path
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http.request import NO_CALLBACK

from crawler.answers import PostponedError, RefusedError, describe, redirect_target, status_text
from crawler.spiders.base import spider_of
from indexer import AGENT
from indexer.urls.identity import origin_of
from indexer.visits import Outcome

MAX_DELAY = 60
FRESH_SECONDS, RETRY_SECONDS = 24 * 3600, 60
_MAX_BYTES = 512 << 10
_MAX_REDIRECTS = 5


@dataclass(frozen=True)
class Robots:
    parser: Protego | None = None
    """None where there is no robots.txt, and everything is allowed."""
    problem: str = ""
    """Why it could not be read. Nothing is allowed then."""

    @classmethod
    def parse(cls, body: bytes) -> Self:
        if len(body) > _MAX_BYTES:
            body = body[:_MAX_BYTES].rpartition(b"\n")[0]  # half a rule would match too much
        return cls(Protego.parse(body.decode("utf-8-sig", "replace")))

    def refusal(self, url: str, agent: str = AGENT) -> str:
        """The line that disallows the URL, if one does."""
        if self.parser is None or self.parser.can_fetch(url, agent):
            return ""
        # Protego does not say which rule decided. It keeps them with the strongest first.
        group, path = self.parser._get_matching_rule_set(agent), _quote_path(url)
        assert group is not None
        pattern = next(rule.value._pattern for rule in group._rules if rule.value.match(path))
        return f"robots.txt disallows it (“Disallow: {pattern}” for “User-agent: {group.user_agent}”)"


class RobotsMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._spider = crawler, spider_of(crawler)
        self._by_origin: dict[str, tuple[float, Robots]] = {}
        self._fetching: dict[str, asyncio.Task[Robots]] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        if request.meta.get("dont_obey_robotstxt"):
            return
        origin = origin_of(request.url)
        fresh_until, robots = self._by_origin.get(origin, (0, None))
        if robots is None or fresh_until < time.monotonic():
            if origin not in self._fetching:
                self._fetching[origin] = asyncio.create_task(self._renew(origin, robots))
            robots = await asyncio.shield(self._fetching[origin])
        if robots.problem:
            raise RefusedError(robots.problem)
        if robots.parser is not None:
            if refusal := robots.refusal(request.url):
                raise RefusedError(refusal, Outcome.BLOCKED)
            request.meta["crawl_delay"] = min(robots.parser.crawl_delay(AGENT) or 0, MAX_DELAY)

    async def _renew(self, origin: str, earlier: Robots | None) -> Robots:
        try:
            robots = await self._fetch(origin)
        finally:
            del self._fetching[origin]
        fresh_until = time.monotonic() + (RETRY_SECONDS if robots.problem else FRESH_SECONDS)
        if robots.problem and earlier and not earlier.problem:
            robots = earlier  # section 2.4 allows the old copy while the file is unreachable
        self._by_origin[origin] = fresh_until, robots
        self._spider.sitemaps[origin] = list(robots.parser.sitemaps) if robots.parser else []
        return robots

    async def _fetch(self, origin: str) -> Robots:
        url = f"{origin}/robots.txt"
        for _ in range(_MAX_REDIRECTS + 1):
            request = Request(
                url, NO_CALLBACK, meta={"dont_obey_robotstxt": True, "download_maxsize": 32 << 20}
            )
            try:
                response = await self._crawler.engine.download_async(request)
            except PostponedError:
                raise
            except Exception as error:
                return Robots(problem=describe(error))
            if 200 <= response.status < 300:
                return Robots.parse(response.body)
            if response.status >= 500 or response.status == 429:
                return Robots(problem=f"robots.txt answered {status_text(response.status)}")
            if (target := redirect_target(response)) is None:
                break
            url = target
        return Robots()
