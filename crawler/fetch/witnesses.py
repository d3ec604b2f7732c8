"""Asks for a site's other pages, to tell a refusal of one page from a refusal of the crawler."""

import asyncio
import math
from collections.abc import Awaitable, Callable

from crawler.fetch.login import Logins
from crawler.fetch.probes import Prober
from crawler.frontier.store_client import StoreClient
from indexer.config.settings import Site
from indexer.extract.file_types import extension
from indexer.model.visit import FrontierEntry, Outcome, Visit
from indexer.store import revisits
from indexer.urls.identity import origin_of, typed_url
from indexer.urls.subtrees import host_of

MAX_WITNESSES = 8
"""So many pages are tried, once in a crawl, before a whole site counts as refusing."""
_DRAWN = 500
_WEB_PAGES = ("", "html", "htm", "php", "aspx")
_Test = Callable[[str], Awaitable[bool]]


class Witnesses:
    """A witness is asked again at each refusal: a cookie can expire, or a firewall step in, halfway through."""

    def __init__(self, logins: Logins, prober: Prober, store: StoreClient) -> None:
        self._logins, self._prober, self._store = logins, prober, store
        self._searches: dict[tuple[str, str], asyncio.Task[str | None]] = {}

    async def site_answers(self, entry: FrontierEntry) -> bool:
        """Whether the public gets other pages. The home page proves nothing: caches and firewalls spare it."""
        origin = origin_of(entry.url)

        def candidates() -> list[str]:
            urls = self._stored_urls(origin, private=False)
            return [url for url in urls if url not in (entry.url, entry.root, f"{origin}/")]

        return await self._has_witness(("public", origin), candidates, self._answers)

    async def credentials_work(self, entry: FrontierEntry, site: Site) -> bool:
        """Whether the credentials open some page. One that is open to everyone proves nothing."""

        def candidates() -> list[str]:
            stored = self._stored_urls(origin_of(entry.url), private=not site.crawl.public)
            urls = dict.fromkeys([typed_url(site.url), *stored])
            return [url for url in urls if url != entry.url and self._logins.site_of(url) == site]

        return await self._has_witness(("credentials", site.url), candidates, self._opens_to_credentials)

    async def _has_witness(
        self, key: tuple[str, str], candidates: Callable[[], list[str]], test: _Test
    ) -> bool:
        if key not in self._searches:
            self._searches[key] = asyncio.create_task(_first(candidates()[:MAX_WITNESSES], test))
        was_found_earlier = self._searches[key].done()
        witness = await asyncio.shield(self._searches[key])
        return witness is not None and (not was_found_earlier or await self._answers(witness))

    def _stored_urls(self, origin: str, private: bool) -> list[str]:
        """A fair draw of the origin's searchable pages. Documents come last, since they are large."""
        drawn = self._store.read(revisits.not_reached_since, host_of(origin), private, math.inf, _DRAWN)
        urls = [url for _, url in drawn if origin_of(url) == origin]
        return sorted(urls, key=lambda url: extension(url) not in _WEB_PAGES)

    async def _answers(self, url: str) -> bool:
        return _is_page(await self._prober.ask(url))

    async def _opens_to_credentials(self, url: str) -> bool:
        if not await self._answers(url):
            return False
        anonymous = await self._prober.ask(url, is_anonymous=True)
        return anonymous is not None and anonymous.outcome is not Outcome.FAILED and not _is_page(anonymous)


async def _first(urls: list[str], test: _Test) -> str | None:
    for url in urls:
        if await test(url):
            return url
    return None


def _is_page(visit: Visit | None) -> bool:
    return visit is not None and visit.copy is not None and not visit.hints.is_sign_in_page
