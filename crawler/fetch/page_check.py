"""Decides whether a response is the page that was asked for, a sign-in wall or an error page."""

from crawler.fetch.extraction import ResponseExtractor
from crawler.fetch.login import Logins
from crawler.fetch.login_wall import LoginWallDetector
from crawler.fetch.request_state import RequestState
from crawler.fetch.soft404 import Soft404Detector
from crawler.frontier.store_client import StoreClient
from indexer.model.visit import FrontierEntry, Outcome, Visit

MAX_REPEATS = 3


class PageCheck:
    def __init__(self, logins: Logins, extractor: ResponseExtractor, store: StoreClient) -> None:
        self._logins = logins
        self._walls = LoginWallDetector(logins, extractor, store)
        self._soft404 = Soft404Detector(extractor)

    async def check(self, entry: FrontierEntry, visit: Visit, state: RequestState) -> Visit | None:
        """Returns the visit to record, or None if the URL should be asked for again in a new login session."""
        is_wall = await self._walls.is_wall(entry, visit, state.stored)
        if is_wall or visit.outcome is Outcome.DENIED:
            if state.login and state.repeats < MAX_REPEATS and self._logins.renew(state.login):
                return None
            return self._logins.refused(visit) if is_wall else visit
        if state.login:
            state.login.has_worked = True
        if await self._soft404.is_error_page(entry, visit):
            return Visit(
                entry.url, Outcome.GONE, "it shows the site's page for unknown addresses", visit.status
            )
        return visit
