"""Tells which addresses a ping may have fetched: those that the operator's own crawls could have reached."""

from collections.abc import Iterable
from typing import NamedTuple

from indexer.model.visit import NOWHERE
from indexer.store import history, pages, revisits
from indexer.store.database import Connection
from indexer.urls.identity import folder_of, page_id
from indexer.urls.scope import climbs, first_match, is_inside, root_after_redirect
from indexer.urls.subtrees import host_of

_FIRST_PAGES = 200
"""Most hosts have one root, so a few of their pages are read before all are."""


class _Scope(NamedTuple):
    root: str
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def holds(self, url: str) -> bool:
        if not is_inside(url, self.root) or climbs(url):
            return False
        return not first_match(url, self.exclude) and (
            not self.include or bool(first_match(url, self.include))
        )


class KnownSites:
    """It remembers what it has read, so it is for one request or one run."""

    def __init__(self, public_only: bool = False) -> None:
        """With `public_only`, private pages count for nothing: a stranger must not learn of them."""
        self._public_only = public_only
        self._first: dict[str, list[_Scope]] = {}
        self._all: dict[str, list[_Scope]] = {}
        self._started: list[_Scope] | None = None

    def root_of(self, connection: Connection, url: str) -> str | None:
        """The crawled folder that the URL lies in; NOWHERE if only this very page was crawled; else None."""
        return self.roots_of(connection, [url]).get(url)

    def roots_of(self, connection: Connection, urls: Iterable[str]) -> dict[str, str]:
        """`root_of` for those of the URLs that have one, in their order."""
        folders = {url: self.folder_of(connection, url) for url in urls}
        outside = (page_id(url) for url, folder in folders.items() if not folder)
        crawled = revisits.crawled_among(connection, outside, self._public_only)
        return {
            url: folder or NOWHERE for url, folder in folders.items() if folder or page_id(url) in crawled
        }

    def folder_of(self, connection: Connection, url: str) -> str | None:
        """The crawled folder that the URL lies in."""
        host = host_of(url)
        if host not in self._first:
            self._first[host] = self._crawled_in_full(connection, host, _FIRST_PAGES)
        if root := _root_among(self._first[host], url):
            return root
        if host not in self._all:
            self._all[host] = self._crawled_in_full(connection, host) + self._crawled_in_part(
                connection, host
            )
        return _root_among(self._all[host], url)

    def _crawled_in_full(self, connection: Connection, host: str, most: int | None = None) -> list[_Scope]:
        return list(map(_Scope, revisits.roots_of(connection, host, self._public_only, most)))

    def _crawled_in_part(self, connection: Connection, host: str) -> list[_Scope]:
        """A crawl with a limit or a filter leaves no root on its pages, so its options must tell."""
        if self._started is None:
            self._started = _started(connection)
        return [
            scope
            for scope in self._started
            if host_of(scope.root) == host
            and revisits.crawled_under(connection, scope.root, 1, self._public_only)
        ]


def _root_among(scopes: list[_Scope], url: str) -> str | None:
    return min((scope.root for scope in scopes if scope.holds(url)), key=len, default=None)


def _started(connection: Connection) -> list[_Scope]:
    """What each crawl of a site set out to cover, where the redirects of its start have led."""
    scopes = []
    for _, options in history.site_crawls(connection, only_sound=True):
        root, url = folder_of(options.start), options.start
        for target in pages.redirect_chain(connection, page_id(url))[1:]:
            root, url = root_after_redirect(root, url, target.url), target.url
        scopes.append(_Scope(root, options.include, options.exclude))
    return scopes
