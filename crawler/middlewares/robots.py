"""Lets a request out only if its site's robots.txt allows it (RFC 9309)."""

import asyncio
import time

from scrapy import Request
from scrapy.http.request import NO_CALLBACK

from crawler.control import Download, PostponedError
from crawler.discovery.robots_txt import Robots
from crawler.fetch.errors import RefusedError, affects_whole_host, describe, redirect_target, status_text
from crawler.fetch.request_state import RequestState, state_of
from indexer.model.page import MAX_REDIRECTS
from indexer.model.visit import Outcome
from indexer.urls.identity import origin_of

FRESH_SECONDS, RETRY_SECONDS = 24 * 3600, 60
_MAX_DOWNLOAD = 32 << 20


class RobotsMiddleware:
    def __init__(self, download: Download, sitemaps: dict[str, tuple[str, ...]]) -> None:
        """Fills `sitemaps` with those that each origin's robots.txt names."""
        self._download, self._sitemaps = download, sitemaps
        self._by_origin: dict[str, tuple[float, Robots]] = {}
        self._fetching: dict[str, asyncio.Task[Robots]] = {}

    async def process_request(self, request: Request) -> None:
        if request.meta.get("dont_obey_robotstxt"):
            return
        origin = origin_of(request.url)
        fresh_until, robots = self._by_origin.get(origin, (0, None))
        if robots is None or fresh_until < time.monotonic():
            if origin not in self._fetching:
                self._fetching[origin] = asyncio.create_task(
                    self._renew(origin, robots, state_of(request).is_for_a_page)
                )
            robots = await asyncio.shield(self._fetching[origin])
        if robots.problem:
            raise RefusedError(robots.problem)
        if refusal := robots.refusal(request.url):
            raise RefusedError(refusal, Outcome.BLOCKED)
        state_of(request).crawl_delay = robots.delay

    async def _renew(self, origin: str, earlier: Robots | None, is_for_a_page: bool) -> Robots:
        try:
            robots = await self._fetch(origin, is_for_a_page)
        finally:
            del self._fetching[origin]
        fresh_until = time.monotonic() + (RETRY_SECONDS if robots.problem else FRESH_SECONDS)
        if robots.problem and earlier and not earlier.problem:
            robots = earlier  # section 2.4 allows the old copy while the file is unreachable
        self._by_origin[origin] = fresh_until, robots
        self._sitemaps[origin] = robots.sitemaps
        return robots

    async def _fetch(self, origin: str, is_for_a_page: bool) -> Robots:
        url = f"{origin}/robots.txt"
        for _ in range(MAX_REDIRECTS + 1):
            meta = {"dont_obey_robotstxt": True, "download_maxsize": _MAX_DOWNLOAD}
            state = RequestState(is_for_a_page=is_for_a_page)
            try:
                response = await self._download(state.attach_to(Request(url, NO_CALLBACK, meta=meta)))
            except PostponedError:
                raise
            except Exception as error:
                return Robots(problem=_problem(error))
            if 200 <= response.status < 300:
                return Robots.parse(response.body)
            if response.status >= 500 or response.status == 429:
                return Robots(problem=f"robots.txt answered {status_text(response.status)}")
            if (target := redirect_target(response)) is None:
                break
            url = target
        return Robots()


def _problem(error: Exception) -> str:
    reason = describe(error, f"{_MAX_DOWNLOAD >> 20} MB")
    return reason if affects_whole_host(error) else f"robots.txt could not be read: {reason}"
