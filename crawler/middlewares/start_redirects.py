"""Decides whether a crawl goes along with a redirect of its start, and which root it then stays inside.

A permanent redirect moves the site. A temporary one only shows a site that has no pages yet where it is.
Neither may publish more than the operator named, or lead out from under the site's rules.
"""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from scrapy import Request
from scrapy.http.request import NO_CALLBACK

from crawler.control import Download, PostponedError
from crawler.discovery.url_filters import UrlFilters
from crawler.fetch.errors import redirect_target
from crawler.frontier.session import CrawlSession
from crawler.frontier.store_client import StoreClient
from crawler.items import VisitItem
from indexer.model.page import MAX_REDIRECTS
from indexer.model.visit import FrontierEntry
from indexer.store import pages, revisits
from indexer.urls.identity import origin_of, page_id
from indexer.urls.scope import is_inside, is_same_site, other_spellings, root_after_redirect

_PERMANENT = (301, 308)
_SAMPLED_PAGES = 5
"""So many of a folder's pages are asked for, to see whether they have moved up along with its start."""


class Onward(NamedTuple):
    """Where the crawl goes on, and its root from there."""

    url: str
    root: str


class Declined(NamedTuple):
    reason: str
    stops_crawl: bool = False
    """Whether the site has moved, so that its stored links lead nowhere either."""


class StartRedirects:
    def __init__(
        self, session: CrawlSession, filters: UrlFilters, store: StoreClient, download: Download
    ) -> None:
        self._session, self._filters, self._store, self._download = session, filters, store, download
        # A list may have thousands of starts on one host, and the answer can cost a pass over its pages.
        self._is_stored_origin = cache(lambda origin: self._has_pages(origin + "/"))

    async def judge(self, item: VisitItem, target: str) -> Onward | Declined:
        entry = item.entry
        root = self._meant_root(entry.url, entry.root)
        new_root = self._session.plan.strategy.root(target, root_after_redirect(root, entry.url, target))
        if new_root.startswith(root):
            return Onward(target, new_root)
        if self._session.plan.options.stay and not _lies_in(new_root, root):
            return Declined(
                f"it redirects to {target}, outside {root}. If the site is there now, crawl that address"
            )
        old_roots = self._roots_on_the_way(entry, new_root)
        is_known = self._store.read(revisits.is_crawled_root, new_root)
        # Many servers use a temporary redirect for https or www, which is the same site for good.
        if item.visit.status in _PERMANENT or _is_respelled(root, new_root):
            if not is_known and await self._would_widen(old_roots, new_root):
                return Declined(
                    f"it redirects to {target}, but the pages of {root} have not moved there. "
                    f"To index all of {new_root}, crawl that address"
                )
        elif any(map(self._has_pages, old_roots)) or not (
            is_known or self._may_settle(entry, root, new_root)
        ):
            if way_back := await self._way_back(target, root):
                return Onward(way_back, root)
            return Declined(
                f"it redirects temporarily to {target}, outside {root}. If the site is there now, crawl that address"
            )
        if not is_known and (rule := self._filters.rule_left_behind(old_roots[-1], new_root)):
            return Declined(
                f"it redirects to {target}, where a rule would no longer hold: {rule}. "
                f"Give {new_root} the same rule, and crawl again",
                stops_crawl=True,
            )
        return Onward(target, new_root)

    async def moved_from(self, entry: FrontierEntry) -> list[str]:
        """The roots whose pages have moved to that of a start, once its redirects are over.

        `judge` lets no temporary redirect leave a root that has pages, so those on the way have moved for good.
        The operator may also have named the new address, so its other spellings are asked where they lead.
        """
        passed = dict.fromkeys(self._roots_on_the_way(entry, entry.root) if entry.redirect_chain else ())
        moved = [root for root in passed if root != entry.root and self._has_pages(root)]
        for origin in filter(self._is_stored_origin, other_spellings(origin_of(entry.root))):
            root = origin + _path(entry.root)
            if root not in passed and self._has_pages(root) and await self._way_back(root, entry.root):
                moved.append(root)
        return moved

    def _roots_on_the_way(self, entry: FrontierEntry, new_root: str) -> list[str]:
        """The root of each start that redirected to this one, and its own."""
        hops = [(url, self._meant_root(url, root)) for url, root in self._session.way_to(entry)]
        roots: list[str] = []
        for (url, root), (_, next_root) in pairwise([*hops, ("", new_root)]):
            roots.append(root)
            folder = url.partition("?")[0] + "/"
            if _path(next_root) == _path(folder):  # `/docs` has turned out to mean `/docs/`, all the way back
                roots = [each + folder.removeprefix(root) for each in roots]
        return roots

    def _meant_root(self, url: str, root: str) -> str:
        """`/docs` lies in `/`, but means `/docs/` if that is a folder with pages, wherever it redirects today."""
        if url.endswith("/") or "?" in url or self._session.plan.strategy.root(url, url + "/") != url + "/":
            return root
        page = self._store.read(pages.states, [page_id(url)]).get(page_id(url))
        return url + "/" if not (page and page.has_text) and self._has_pages(url + "/") else root

    def _has_pages(self, root: str) -> bool:
        return bool(self._store.read(revisits.crawled_under, root, 1))

    def _may_settle(self, entry: FrontierEntry, root: str, new_root: str) -> bool:
        """Whether a temporary redirect keeps the start's folder, and the start has not led elsewhere before."""
        earlier_end = self._store.read(pages.redirect_end, entry.id)
        if earlier_end and not is_inside(earlier_end.url, origin_of(new_root) + "/"):
            return False
        return _path(new_root).endswith(_path(root)) or _path(new_root).startswith(_path(root))

    async def _would_widen(self, old_roots: list[str], new_root: str) -> bool:
        """Whether a folder's start leads to a folder above it, as that of a folder which was given up often does."""
        root = old_roots[-1]
        if _path(root) == _path(new_root) or not _path(root).startswith(_path(new_root)):
            return False
        sample = list(self._sample(old_roots))[:_SAMPLED_PAGES]
        if not sample:  # a folder that has become a host of its own is all that there is on that host
            return is_same_site(root, new_root)
        moved = [await self._has_moved(url, new_root + relative) for url, relative in sample]
        return 2 * sum(moved) <= len(moved)

    def _sample(self, roots: list[str]) -> Iterator[tuple[str, str]]:
        """Some pages besides the roots' own, each with its path inside its root."""
        for root in roots:
            for url in self._store.read(revisits.crawled_under, root, _SAMPLED_PAGES + 1):
                if url != root:
                    yield url, url.removeprefix(root)

    async def _has_moved(self, url: str, new_url: str) -> bool:
        """Whether a page redirects to its own place under the new root. Its ending may have changed on the way."""
        for _ in range(MAX_REDIRECTS):
            if not (target := await self._redirect_of(url)):
                return False
            if _without_ending(target) == _without_ending(new_url):
                return True
            url = target
        return False

    async def _way_back(self, url: str, root: str) -> str | None:
        """Where the redirects from this URL lead into the root, as after a detour that sets a cookie."""
        for _ in range(MAX_REDIRECTS):
            target = await self._redirect_of(url)
            if not target or is_inside(target, root):
                return target
            url = target
        return None

    async def _redirect_of(self, url: str) -> str | None:
        if self._filters.by_exclusion(url):
            return None
        try:
            return redirect_target(await self._download(Request(url, NO_CALLBACK)))
        except PostponedError:
            raise
        except Exception:
            return None


def _path(url: str) -> str:
    return url.removeprefix(origin_of(url))


def _is_respelled(root: str, other: str) -> bool:
    """Whether two roots differ only in their scheme or a leading `www.`."""
    return is_same_site(root, other) and _path(root) == _path(other)


def _lies_in(other: str, root: str) -> bool:
    """Whether a root lies in another, under any scheme and with or without `www.`."""
    return is_same_site(root, other) and _path(other).startswith(_path(root))


def _without_ending(url: str) -> str:
    return url.removesuffix(".html").removesuffix("/index").removesuffix("/")
