"""Holds each request back until its host may be asked, and rests a host that fails."""

import asyncio
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from crawler.addon import CrawlConfig
from crawler.control import CrawlControl, PostponedError
from crawler.fetch.errors import RefusedError, describe, header, status_text
from crawler.fetch.request_state import state_of
from crawler.frontier.host_queues import HostQueues
from crawler.frontier.host_slots import TICK_SECONDS, HostSlots
from crawler.frontier.hosts import HostState, OwnHosts, Pace
from indexer.errors import ScavoError
from indexer.urls.identity import origin_of
from indexer.urls.subtrees import host_of

MAX_WAIT = 60
"""If a host asks for a longer pause, its pages are left for a later crawl."""
_MAX_PAUSE = 24 * 3600
_MAX_LOCK_WAIT = 1
_MAX_FAILURES, _MAX_PAUSES = 50, 3
"""So many in a row, and the host is left alone for a minute."""
_OVERLOADED = (429, 502, 503, 504)


class PolitenessMiddleware:
    def __init__(
        self, config: CrawlConfig, slots: HostSlots, queues: HostQueues, own: OwnHosts, control: CrawlControl
    ) -> None:
        self._config, self._slots, self._queues = config, slots, queues
        self._own, self._control = own, control
        self._hosts: dict[str, HostState] = {}

    async def process_request(self, request: Request) -> None:
        state, origin = state_of(request), origin_of(request.url)
        name = origin.partition("//")[2]
        if name not in self._hosts:
            self._hosts[name] = HostState(
                name, Pace(self._config.crawl.parallel, self._config.crawl.parallel)
            )
        host = self._hosts[name]
        delay = max(state.crawl_delay, self._configured_delay(request.url, origin))
        if delay:
            self._queues.mark_delayed(origin)
        # Another crawler may know of a Crawl-delay that this one is only about to read.
        needs_lock = bool(delay or request.meta.get("dont_obey_robotstxt"))
        host.waiting += 1
        try:
            async with host.admission:
                await self._admit(host, delay, needs_lock)
        except ScavoError as error:
            self._control.fail(error)
            raise PostponedError from error
        finally:
            host.waiting -= 1
        host.active += 1
        host.asked_at = time.time()
        state.slot_host, state.has_delay_lock = name, needs_lock

    def _configured_delay(self, url: str, origin: str) -> float:
        site = self._config.site_of(url)
        if origin in self._own.origins or site.url:
            return site.crawl.delay
        name = host_of(origin)
        is_named = name in self._own.named or name.removeprefix("www.") in self._own.named
        return 0 if is_named else self._config.crawl.stranger_delay

    async def _admit(self, host: HostState, delay: float, needs_lock: bool) -> None:
        while self._control.is_running:
            now = time.time()
            if host.paused_until > now + MAX_WAIT:
                until = time.ctime(host.paused_until)
                raise RefusedError(f"its host has asked for a pause until {until} (Retry-After)")
            if host.down_until > now:
                raise RefusedError(f"its host has stopped answering ({host.last_failure})")
            earliest = max(host.paused_until, host.asked_at + host.pace.rest, host.unlocked_at + delay)
            is_full = host.active >= min(host.slots, int(host.pace.window))
            if is_full or (needs_lock and host.has_delay_lock):
                self._slots.ask_for_slots(host)
                host.changed.clear()
                await host.changed.wait()
            elif earliest > now:
                await asyncio.sleep(min(earliest - now, TICK_SECONDS))
            elif needs_lock and (wait := self._slots.acquire_delay_lock(host, delay)):
                await asyncio.sleep(min(wait, _MAX_LOCK_WAIT))
            else:
                return
        raise PostponedError

    def process_response(self, request: Request, response: Response) -> Response:
        if host := self._release(request):
            if response.status in _OVERLOADED:
                default_pause = 1 if response.status == 429 else 0
                pause = retry_after(header(response, "Retry-After"), time.time()) or default_pause
                self._failed(host, status_text(response.status), pause)
            else:
                host.failures = host.pauses = 0
                if state_of(request).entry and response.status in (200, 304):
                    host.last_good_url = request.url
                host.pace.answered(request.meta.get("download_latency", 0))
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if (host := self._release(request)) and not isinstance(exception, IgnoreRequest):
            self._failed(host, describe(exception), pause=0)

    def _release(self, request: Request) -> HostState | None:
        """Frees the request's slot and returns its host, if it held one."""
        state = state_of(request)
        if host := self._hosts.get(state.slot_host):
            state.slot_host = ""
            host.active -= 1
            if state.has_delay_lock:
                self._slots.release_delay_lock(host)
            host.changed.set()
        return host

    def _failed(self, host: HostState, cause: str, pause: float) -> None:
        now = time.time()
        host.pace.failed()
        host.failures += 1
        if pause:
            if host.paused_until < now:
                host.pauses += 1
            host.paused_until = max(host.paused_until, now + pause)
            self._slots.share([host])
        if host.failures >= _MAX_FAILURES or host.pauses > _MAX_PAUSES:
            host.last_failure = cause
            if not host.last_good_url:
                host.down_until = now + MAX_WAIT
            elif host.health_check is None or host.health_check.done():
                host.health_check = asyncio.create_task(self._check_health(host))

    async def _check_health(self, host: HostState) -> None:
        """Rests the host only if a page that worked fails too: one broken branch must not cost the whole site."""
        request = Request(host.last_good_url, NO_CALLBACK, method="HEAD", meta={"dont_retry": True})
        with suppress(Exception):
            if (await self._control.download(request)).status not in _OVERLOADED:
                return
        host.down_until = time.time() + MAX_WAIT


def retry_after(value: str | None, now: float) -> float:
    """The seconds that a Retry-After header asks for. It gives seconds or a date."""
    text = (value or "").strip()
    try:
        date = parsedate_tz(text)
        seconds = mktime_tz(date) - now if date else int(text)
    except (ValueError, OverflowError):
        return 0
    return min(max(seconds, 0), _MAX_PAUSE)
