"""Paces the requests to each host, together with the other crawlers that use the store."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from typing import TYPE_CHECKING, Self, TypeVar

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from crawler.fetch.responses import PostponedError, RefusedError, describe, header, status_text
from crawler.spiders.base import spider_of
from indexer.errors import ScavoError, UnavailableError
from indexer.store.lease_owners import this_process
from indexer.urls.identity import origin_of
from indexer.urls.subtrees import host_of

if TYPE_CHECKING:
    from indexer.store.database import Connection

T = TypeVar("T")

MAX_WAIT = 60
"""If a host asks for a longer pause, its pages are left for a later crawl."""
_MAX_PAUSE = 24 * 3600
_TICK, _LONGEST_NAP = 0.25, 1
_SLOW_SECONDS, _SLOWER = 0.5, 3
"""A host has slowed when its answers take that long, and so many times longer than at its best."""
_MAX_FAILURES, _MAX_PAUSES = 50, 3
"""So many in a row, and the host is left alone for a minute."""
_OVERLOADED = (429, 502, 503, 504)


@dataclass
class Pace:
    """How one host is bearing up."""

    most: int
    window: float
    """The requests that it is given at once: halved when it slows or fails, and raised as it answers well."""
    rest: float = 0
    """Seconds between requests, when even one at a time is too many."""
    usual: float | None = None
    best: float = float("inf")

    def answered(self, seconds: float) -> None:
        self.usual = seconds if self.usual is None else 0.7 * self.usual + 0.3 * seconds
        # The best creeps up, so that a slow part of a site comes to count as normal.
        self.best = min(self.best * 1.02 + 0.001, self.usual)
        if self.usual > max(_SLOW_SECONDS, _SLOWER * self.best):
            self.rest = min(self.usual, 10) if self.window == 1 else 0
            self.failed()
        else:
            self.rest, self.window = 0, min(self.most, self.window + 1 / self.window)

    def failed(self) -> None:
        self.window = max(1, self.window / 2)


@dataclass
class _Host:
    name: str
    pace: Pace
    door: asyncio.Lock = field(default_factory=asyncio.Lock)
    freed: asyncio.Event = field(default_factory=asyncio.Event)
    seats: int = 0
    wished: int = 0
    """The seats that it last asked for."""
    busy: int = 0
    wanting: int = 0
    has_turn: bool = False
    owes_turn: bool = False
    """Its turn is over, but the store was away when it was to be told."""
    asked_at: float = 0
    answered_at: float = 0
    """Of the last request that took a turn."""
    next_at: float = 0
    failures: int = 0
    pauses: int = 0
    down_until: float = 0
    cause: str = ""
    last_good: str = ""
    """A page that it has served."""
    doubting: asyncio.Task[None] | None = None

    @property
    def wish(self) -> int:
        return min(self.busy + self.wanting, self.pace.most)


class PolitenessMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._spider = crawler, spider_of(crawler)
        self._settings = self._spider.operator_settings.crawl
        self._owner = this_process()
        self._hosts: dict[str, _Host] = {}
        self._seated: dict[str, _Host] = {}
        self._needy: dict[str, _Host] = {}
        self._sharing: asyncio.Task[None] | None = None
        crawler.signals.connect(self._stop, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _stop(self) -> None:
        if self._sharing is not None:
            self._sharing.cancel()

    async def process_request(self, request: Request) -> None:
        origin = origin_of(request.url)
        name, most = origin.partition("//")[2], self._settings.parallel
        host = self._hosts.get(name) or self._hosts.setdefault(name, _Host(name, Pace(most, most)))
        delay = self._delay(request, origin)
        if delay:
            self._spider.job.hand.paced.add(origin)
        # Another crawler may know of a Crawl-delay that this one is only about to read.
        takes_turn = bool(delay or request.meta.get("dont_obey_robotstxt"))
        host.wanting += 1
        try:
            async with host.door:
                await self._admit(host, delay, takes_turn)
        except ScavoError as error:
            self._spider.fail(error)
            raise PostponedError from error
        finally:
            host.wanting -= 1
        host.busy, host.asked_at = host.busy + 1, time.time()
        request.meta["seat"] = name, takes_turn

    def _delay(self, request: Request, origin: str) -> float:
        spider = self._spider
        site, delay = spider.site_of(request.url), request.meta.get("crawl_delay", 0)
        if origin in spider.own_origins or site.url:
            return float(max(delay, site.crawl.delay))
        is_named = not spider.job.named_hosts.isdisjoint(
            [host_of(origin), host_of(origin).removeprefix("www.")]
        )
        return float(max(delay, 0 if is_named else self._settings.stranger_delay))

    async def _admit(self, host: _Host, delay: float, takes_turn: bool) -> None:
        while self._crawler.engine.running:
            now = time.time()
            if host.next_at > now + MAX_WAIT:
                raise RefusedError(
                    f"its host has asked for a pause until {time.ctime(host.next_at)} (Retry-After)"
                )
            if host.down_until > now:
                raise RefusedError(f"its host has stopped answering ({host.cause})")
            earliest = max(host.next_at, host.asked_at + host.pace.rest, host.answered_at + delay)
            if host.busy >= min(host.seats, int(host.pace.window)) or (takes_turn and host.has_turn):
                self._ask_for_seats(host)
                host.freed.clear()
                await host.freed.wait()
            elif earliest > now:
                await asyncio.sleep(min(earliest - now, _TICK))
            elif takes_turn and (wait := self._take_turn(host, delay)):
                await asyncio.sleep(min(wait, _LONGEST_NAP))
            else:
                return
        raise PostponedError

    def _take_turn(self, host: _Host, delay: float) -> float:
        """Zero, or the seconds after which to try again."""
        from indexer.store import hosts

        try:
            wait = self._spider.job.write(
                lambda connection: hosts.acquire_delay_lock(connection, host.name, self._owner, delay or None)
            )
        except UnavailableError:
            return _TICK
        host.has_turn, host.owes_turn = not wait, host.owes_turn and bool(wait)
        return wait

    def _end_turn(self, host: _Host) -> None:
        from indexer.store import hosts

        def end(connection: "Connection") -> bool:
            hosts.release_delay_lock(connection, host.name, self._owner)
            return True

        host.has_turn, host.answered_at = False, time.time()
        host.owes_turn = not self._tell(end)

    def _ask_for_seats(self, host: _Host) -> None:
        """At once, and in one transaction for all hosts that need some now; unless it was refused them."""
        self._seated[host.name] = host
        self._sharing = self._sharing or asyncio.create_task(self._keep_sharing())
        if host.wished == host.seats < min(host.wish, int(host.pace.window)):
            if not self._needy:
                asyncio.get_running_loop().call_soon(self._share_needy)
            self._needy[host.name] = host

    def _share_needy(self) -> None:
        needy, self._needy = self._needy, {}
        self._share(list(needy.values()))

    async def _keep_sharing(self) -> None:
        while True:
            await asyncio.sleep(_TICK)
            for host in self._seated.values():
                if host.owes_turn:
                    self._end_turn(host)
            self._share(list(self._seated.values()))

    def _share(self, seated: list[_Host]) -> None:
        """Learns of other crawlers and their pauses, and tells them of this one's."""
        from indexer.store import hosts

        for host in seated:
            host.wished = host.wish
            host.freed.set()
        now, most = time.time(), self._settings.parallel
        wishes = {host.name: hosts.SlotDemand(host.wish, host.busy, host.next_at - now) for host in seated}
        if wishes and (
            grants := self._tell(lambda connection: hosts.share_slots(connection, self._owner, most, wishes))
        ):
            for host in seated:
                host.seats, pause = grants[host.name]
                if pause > max(0, wishes[host.name].pause):  # another crawler's
                    host.next_at = time.time() + pause
                if not host.wish:
                    self._seated.pop(host.name, None)

    def _tell(self, work: "Callable[[Connection], T]") -> T | None:
        """None while the store is away. No other crawler gets a seat or a turn then either."""
        try:
            return self._spider.job.write(work) if self._crawler.engine.running else None
        except UnavailableError:
            return None
        except ScavoError as error:
            self._spider.fail(error)
            return None

    def process_response(self, request: Request, response: Response) -> Response:
        if host := self._leave(request):
            if response.status in _OVERLOADED:
                pause = retry_after(header(response, "Retry-After"), time.time()) or float(
                    response.status == 429
                )
                self._failed(host, status_text(response.status), pause)
            else:
                host.failures = host.pauses = 0
                if request.cb_kwargs and response.status in (200, 304):
                    host.last_good = request.url
                host.pace.answered(request.meta.get("download_latency", 0))
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if (host := self._leave(request)) and not isinstance(exception, IgnoreRequest):
            self._failed(host, describe(exception), 0)

    def _leave(self, request: Request) -> _Host | None:
        name, had_turn = request.meta.pop("seat", ("", False))
        if host := self._hosts.get(name):
            host.busy -= 1
            if had_turn:
                self._end_turn(host)
            host.freed.set()
        return host

    def _failed(self, host: _Host, cause: str, pause: float) -> None:
        now = time.time()
        host.pace.failed()
        host.failures += 1
        if pause:
            host.pauses += host.next_at < now
            host.next_at = max(host.next_at, now + pause)
            self._share([host])
        if host.failures >= _MAX_FAILURES or host.pauses > _MAX_PAUSES:
            host.cause = cause
            if not host.last_good:
                host.down_until = now + MAX_WAIT
            elif host.doubting is None or host.doubting.done():
                host.doubting = asyncio.create_task(self._doubt(host))

    async def _doubt(self, host: _Host) -> None:
        """One broken branch must not cost the rest of the site, so a page that worked decides."""
        request = Request(host.last_good, NO_CALLBACK, method="HEAD", meta={"dont_retry": True})
        with suppress(Exception):
            if (await self._crawler.engine.download_async(request)).status not in _OVERLOADED:
                return
        host.down_until = time.time() + MAX_WAIT


def retry_after(value: str | None, now: float) -> float:
    """The header gives seconds or a date."""
    text = (value or "").strip()
    try:
        date = parsedate_tz(text)
        seconds = mktime_tz(date) - now if date else int(text)
    except (ValueError, OverflowError):
        return 0
    return min(max(seconds, 0), _MAX_PAUSE)
