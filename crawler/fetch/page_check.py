"""Decides whether a response is the page that was asked for, a refusal, an error page or only a part."""

from http import HTTPStatus

from msgspec.structs import replace
from scrapy.http import Response

from crawler.discovery.sitemaps import MAX_ENTRIES
from crawler.fetch.login import Logins
from crawler.fetch.login_wall import LoginWallDetector
from crawler.fetch.probes import Prober
from crawler.fetch.request_state import RequestState
from crawler.fetch.soft404 import Soft404Detector
from crawler.fetch.witnesses import Witnesses
from crawler.frontier.store_client import StoreClient
from indexer.model.visit import ANYWHERE, NOWHERE, FrontierEntry, Link, Outcome, StoredPage, Via, Visit
from indexer.store import pages, revisits
from indexer.urls.identity import page_id, typed_url

MAX_REPEATS = 3
_REFUSALS = (HTTPStatus.UNAUTHORIZED, HTTPStatus.PAYMENT_REQUIRED, HTTPStatus.FORBIDDEN)
"""The statuses that credentials could have prevented."""


class PageCheck:
    def __init__(self, logins: Logins, prober: Prober, store: StoreClient) -> None:
        self._logins, self._store = logins, store
        self._walls = LoginWallDetector(logins, prober, store)
        self._witnesses = Witnesses(logins, prober, store)
        self._soft404 = Soft404Detector(prober)

    def is_cut_short(self, entry: FrontierEntry, response: Response) -> bool:
        """Whether a body that ended only with its connection is the beginning of the stored HTML page."""
        if "partial" not in response.flags or _has_end_tag(response.body):
            return False
        original = self._store.read(pages.original, entry.id)
        return bool(original and _has_end_tag(original.body) and original.body.startswith(response.body))

    async def check(
        self, entry: FrontierEntry, visit: Visit, response: Response, state: RequestState
    ) -> Visit | None:
        """Returns the visit to record, or None if the URL should be asked for again in a new login session."""
        is_wall = await self._walls.is_wall(entry, visit, state.stored)
        is_wall = is_wall or await self._walls.is_notice(entry, visit, response, state.stored)
        if is_wall or visit.status in _REFUSALS:
            if state.login and state.repeats < MAX_REPEATS and self._logins.renew(state.login):
                return None
            if is_wall:
                visit = Visit(entry.url, Outcome.CLOSED, "it asks to sign in", visit.status)
            return await self._judge_refusal(entry, visit, state.stored)
        if state.login:
            state.login.has_worked = True
        if await self._soft404.is_error_page(entry, visit):
            return Visit(
                entry.url, Outcome.GONE, "it shows the site's page for unknown addresses", visit.status
            )
        return visit

    def with_pages_behind(self, entry: FrontierEntry, closed: Visit, stored: StoredPage) -> Visit:
        """Gives a closed page its stored links, so that the pages behind it close or stay by their own answers.

        Behind a start lies its whole site: a sitemap, the only way to some pages, has probably closed too.
        """
        links, hints = pages.unpack_links(stored.packed_links), pages.unpack_hints(stored.packed_hints)
        if entry.is_start and entry.root not in (ANYWHERE, NOWHERE):
            urls = self._store.read(revisits.crawled_under, entry.root, MAX_ENTRIES)
            links = (*links, *(Link(page_id(url), url, "") for url in urls))
        return replace(closed, links=links, hints=hints, redirect=hints.redirect)

    async def _judge_refusal(self, entry: FrontierEntry, visit: Visit, stored: StoredPage | None) -> Visit:
        """A page closes if the refusal is its own. One that may be meant for the crawler hides nothing.

        That is a failure if credentials were sent. If none were, it stays a loss, for which a crawl can be held.
        """
        site = self._logins.site_of(entry.url)
        has_text = bool(stored and stored.searchable)
        is_forbidden = visit.outcome is Outcome.DENIED
        if site is None:
            if is_forbidden and has_text and await self._witnesses.site_answers(entry):
                return replace(visit, outcome=Outcome.CLOSED)
            return visit
        is_entrance = entry.is_start or entry.url.rstrip("/") == typed_url(site.url).rstrip("/")
        is_guess = entry.via in (Via.SITEMAP, Via.PARENT)
        if not has_text and (is_guess or (is_forbidden and not is_entrance)):
            return visit  # few accounts may open everything that is linked
        if await self._witnesses.credentials_work(entry, site):
            return replace(visit, outcome=Outcome.CLOSED)
        return self._logins.refused(visit)


def _has_end_tag(body: bytes) -> bool:
    return b"</html>" in body[-1000:].lower()
