"""One run over a site's pinged pages or images. It follows no link, and asks for nothing outside the known sites."""

import logging
from collections.abc import AsyncIterator, Mapping
from http import HTTPStatus
from typing import Any

from scrapy import Request
from scrapy.http.request import NO_CALLBACK

from crawler.control import CrawlControl, PostponedError
from crawler.fetch.errors import describe, status_text
from crawler.fetch.request_state import RequestState
from crawler.options import Options
from crawler.spiders.base import ScavoSpider
from indexer.model.thumbnails import image_id
from indexer.model.visit import FrontierEntry, Via
from indexer.sources.known_sites import KnownSites
from indexer.sources.pings import queue_images
from indexer.store import pages, pings, reports
from indexer.store.crawl_runs import PING
from indexer.store.database import Connection
from indexer.store.pings import Key
from indexer.urls.identity import page_id

_PAGES_A_RUN = 100
"""A later ping for the site waits for the run that is going on."""
_MAX_SECONDS = 3 * 3600
_MAX_KEY_FILE_BYTES = 1 << 20
_OUTSIDE = "a ping leads only into the sites that were crawled"

logger = logging.getLogger(__name__)


class PingSpider(ScavoSpider):
    name = PING
    spans_hosts = False
    names_hosts = False

    def __init__(self, origin: str, **arguments: Any) -> None:
        self._origin, self._known = origin, KnownSites()
        super().__init__(**arguments)
        self.filters.by_bounds = self._refusal_if_unknown
        self.taken: dict[int, str] = {}

    def read_options(self, arguments: Mapping[str, object]) -> Options:
        """The limit makes the run a partial one, which proves nothing about other pages."""
        return Options(start=f"{self._origin}/", max_time=_MAX_SECONDS)

    def _refusal_if_unknown(self, url: str) -> str:
        return _OUTSIDE if self.store.read(self._known.root_of, url) is None else ""

    def starts(self, connection: Connection) -> list[FrontierEntry]:
        self.taken = pings.take(connection, self._origin, _PAGES_A_RUN)
        urls = {page_id(url): url for url in map(self.filters.rewritten, self.taken.values())}
        stored = pages.states(connection, urls)
        entries, refusals = [], {}
        for key, url in urls.items():
            root = self._known.root_of(connection, url)
            if root is None:
                refusals[key] = _OUTSIDE
            elif refusal := self.filters.refusal(url, root) if root else self.filters.by_pattern(url):
                refusals[key] = refusal
            else:  # a new page stays although no link may lead to it, as one from a feed does
                is_new = not (key in stored and stored[key].has_text)
                entries.append(FrontierEntry(key, url, root, via=Via.ENTRY if is_new else Via.LINK))
        reports.note_skip_reasons(connection, refusals)
        return entries

    def finish(self, connection: Connection) -> None:
        """Runs once the index has the run's changes."""
        pings.finish(connection, self.taken)
        keys = (page_id(self.filters.rewritten(url)) for url in self.taken.values())
        queue_images(connection, [page.id for key in keys if (page := pages.redirect_end(connection, key))])

    async def start(self) -> AsyncIterator[Request]:
        """Checks the site's IndexNow keys. The pings that wait for one are for the next run."""
        for key in self.store.read(pings.keys_of, self._origin):
            if key.needs_check:
                try:
                    is_valid = await self._is_valid(key)
                except PostponedError:
                    return
                with self.store.store.writing() as connection:
                    pings.note_check(connection, key, is_valid)
        return
        yield

    async def _is_valid(self, key: Key) -> bool:
        """The file must be open to everyone, and at that very address. An outage leaves a valid key so."""
        request = Request(key.location, NO_CALLBACK, meta={"download_maxsize": _MAX_KEY_FILE_BYTES})
        try:
            response = await CrawlControl(self.crawler).download(
                RequestState(is_anonymous=True).attach_to(request)
            )
        except PostponedError:
            raise
        except Exception as error:
            problem, is_outage = describe(error), True
        else:
            is_found = response.status == HTTPStatus.OK
            if is_found and response.body.decode("utf-8-sig", "replace").strip() == key.key:
                return True
            problem = "it does not hold the key" if is_found else status_text(response.status)
            is_outage = response.status >= HTTPStatus.INTERNAL_SERVER_ERROR
        logger.warning("An IndexNow key file of %s cannot be used: %s.", key.origin, problem)
        return is_outage and bool(key.is_valid)


class ImageSpider(PingSpider):
    """Has no pages, and leaves its images to `crawler.extensions.thumbnails`. No ping waits for it."""

    def starts(self, connection: Connection) -> list[FrontierEntry]:
        self.taken = pings.take(connection, self._origin, _PAGES_A_RUN, images=True)
        self.plan.images.extend(map(image_id, self.taken.values()))
        return []

    def finish(self, connection: Connection) -> None:
        pings.finish(connection, self.taken)

    async def start(self) -> AsyncIterator[Request]:
        return
        yield
