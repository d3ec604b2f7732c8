"""Turns each leased URL into one request, and each response or failure into one visit."""

from scrapy import Request
from scrapy.http import Response
from twisted.python.failure import Failure

from crawler.control import PostponedError
from crawler.discovery import sitemaps
from crawler.fetch.conditional_requests import confirms, make_conditional
from crawler.fetch.errors import (
    CONNECTION_CUT,
    PassedOverError,
    failure_visit,
    header,
    is_past_a_limit,
    redirect_target,
    status_visit,
)
from crawler.fetch.extraction import ResponseExtractor
from crawler.fetch.page_check import MAX_REPEATS, PageCheck
from crawler.fetch.rendering.renderer import Renderer
from crawler.fetch.request_state import RequestState, state_of
from crawler.items import VisitItem
from indexer.errors import UnreadableError
from indexer.lifecycle.transitions import failed_if_unread
from indexer.model.visit import FrontierEntry, Outcome, StoredPage, Via, Visit
from indexer.urls.identity import is_plain, page_id


class ResponseHandler:
    def __init__(
        self, extractor: ResponseExtractor, renderer: Renderer, page_check: PageCheck, refetches_all: bool
    ) -> None:
        self._extractor, self._page_check, self._refetches_all = extractor, page_check, refetches_all
        self._renderer = renderer

    def request_for(self, entry: FrontierEntry, stored: StoredPage | None) -> Request:
        request = self._request(entry.url, entry, stored)
        if stored and self._may_keep(entry, stored):
            make_conditional(request, stored)
        return request

    def _request(
        self, url: str, entry: FrontierEntry, stored: StoredPage | None, repeats: int = 0
    ) -> Request:
        meta: dict[str, object] = {"verbatim_url": is_plain(url)}
        if entry.via is Via.SITEMAP:
            meta["download_maxsize"] = sitemaps.MAX_BYTES
        request = Request(url, self._on_response, errback=self._on_failure, meta=meta)
        return RequestState(entry, stored, repeats=repeats).attach_to(request)

    def _may_keep(self, entry: FrontierEntry, stored: StoredPage) -> bool:
        """Whether the stored copy will do if the server says that nothing has changed."""
        if self._refetches_all or entry.via is Via.SITEMAP:
            return False
        return self._extractor.is_current(entry.url, stored) and not self._renderer.wants_body(
            entry.url, stored
        )

    async def _on_response(self, response: Response) -> list[VisitItem | Request]:
        try:
            return [await self._handle(response, state_of(response.request))]
        except PostponedError:
            return []

    async def _handle(self, response: Response, state: RequestState) -> VisitItem | Request:
        """Returns the visit, or a request if asking again would get a better one."""
        entry, stored = state.entry, state.stored
        assert entry is not None
        if response.status == 304 and stored and state.is_conditional:
            if not confirms(response, stored):
                return self._request(entry.url, entry, stored)
            return VisitItem(entry, Visit(entry.url, Outcome.UNCHANGED), stored)
        visit = status_visit(entry.url, response)
        if visit is None and stored and self._page_check.is_cut_short(entry, response):
            visit = Visit(entry.url, Outcome.FAILED, CONNECTION_CUT, response.status)
        if visit is None and sitemaps.may_be_sitemap(entry, header(response, "Content-Type") or ""):
            try:
                listed = await self._extractor.read_sitemap(entry, response)
            except UnreadableError as error:
                return VisitItem(entry, Visit(entry.url, Outcome.FAILED, str(error), response.status), stored)
            if listed is not None:
                visit = Visit(entry.url, Outcome.SITEMAP, "it is a sitemap or a feed")
                return VisitItem(entry, visit, stored, listed)
            if entry.via is Via.SITEMAP:
                visit = Visit(entry.url, Outcome.SKIPPED, "it is neither a sitemap nor a feed")
        visit = visit or await self._renderer.read_page(entry, response, stored)
        visit = failed_if_unread(visit, bool(stored and stored.has_good_copy))
        if visit.redirect and page_id(visit.redirect) == entry.id and state.repeats < MAX_REPEATS:
            # A page redirects to itself to set a cookie, or to put a session into the address.
            return self._request(redirect_target(response) or entry.url, entry, stored, state.repeats + 1)
        if checked := await self._page_check.check(entry, visit, response, state):
            if checked.outcome is Outcome.CLOSED and stored:
                checked = self._page_check.with_pages_behind(entry, checked, stored)
            return VisitItem(entry, checked, stored)
        return self._request(response.url, entry, stored, state.repeats + 1)

    def _on_failure(self, failure: Failure) -> list[VisitItem]:
        if isinstance(failure.value, PostponedError):
            return []
        state = state_of(failure.request)  # type: ignore[attr-defined]
        assert state.entry is not None
        visit = failure_visit(state.entry, failure.value)
        if isinstance(failure.value, PassedOverError):
            return [VisitItem(state.entry, visit, is_passed_over=True)]
        return [VisitItem(state.entry, visit, state.stored, is_past_a_limit=is_past_a_limit(visit))]
