"""Scrapy's scheduler, over the frontier in the store."""

from collections import deque

from scrapy import Request
from scrapy.core.scheduler import BaseScheduler

from crawler.control import CrawlControl
from crawler.fetch.responses import ResponseHandler
from crawler.frontier.session import CrawlSession
from indexer.errors import ScavoError


class FrontierScheduler(BaseScheduler):
    """New URLs come from the frontier alone. The requests that Scrapy hands in are retries of leased ones."""

    supports_skip_dupefilter_once = True  # it filters nothing that Scrapy hands in

    def __init__(self, session: CrawlSession, handler: ResponseHandler, control: CrawlControl) -> None:
        self._session, self._handler, self._control = session, handler, control
        self._retries: deque[Request] = deque()

    def has_pending_requests(self) -> bool:
        return not self._control.failure and (bool(self._retries) or self._session.has_work())

    def enqueue_request(self, request: Request) -> bool:
        self._retries.append(request)
        return True

    def next_request(self) -> Request | None:
        if self._control.failure:
            return None
        if self._retries:
            return self._retries.popleft()
        try:
            leased = self._session.next_entry()
        except ScavoError as error:
            self._control.fail(error)
            return None
        return self._handler.request_for(*leased) if leased else None
