"""Looks for the cause when no crawl has met an address: another spelling, a closed way to it, or an unknown site."""

import re
from collections.abc import Callable, Iterator
from urllib.parse import urlsplit

from protego import Protego

from indexer.model.visit import Outcome
from indexer.store import reports
from indexer.store.database import Connection
from indexer.urls.identity import page_id
from indexer.urls.subtrees import INDEX_FILES, host_of, path_spellings, www_spellings

_ROBOTS_LINE = re.compile("“(Disallow:[^”]*)”", re.IGNORECASE)
_UNREAD = (Outcome.FAILED, Outcome.CLOSED, Outcome.DENIED, Outcome.SKIPPED, Outcome.BLOCKED)


def other_spellings(url: str) -> Iterator[str]:
    """By http or https, with `www.` or not, and with a final slash, an index file or neither. The nearest first."""
    parts = urlsplit(url)
    if parts.scheme == "file":
        return
    for host in www_spellings(parts.netloc):
        for scheme in (parts.scheme, "http" if parts.scheme == "https" else "https"):
            yield from path_spellings(parts._replace(scheme=scheme, netloc=host).geturl())


def is_on_unknown_site(connection: Connection, url: str) -> bool:
    host = host_of(url)
    return bool(host) and not reports.has_host(connection, www_spellings(host))


def never_met(connection: Connection, url: str, may_name: Callable[[str], bool]) -> str:
    """The end of "It is not searchable: …". `may_name` tells which other addresses the asker may hear of."""
    if url.startswith("file:"):
        return "no run of `scavo folder` has read such a file."
    for blocked, reason in reports.robots_refusals(connection, host_of(url)):
        line = _ROBOTS_LINE.search(reason)
        if line and not Protego.parse(f"User-agent: *\n{line[1]}").can_fetch(url, "*"):
            way = (
                f" That also keeps crawls from {blocked}, which may link to it." if may_name(blocked) else ""
            )
            return f"no crawl has met a link to it, and the site's robots.txt has the rule “{line[1]}”.{way}"
    for folder in filter(may_name, _folders_above(url)):
        for page in (folder, *(folder + name for name in INDEX_FILES)):
            if cause := _why_unread(connection, page):
                return f"no crawled page links to it. {page} may do so, but was not read: {cause}."
    return "no crawled page, sitemap or feed links to it. Links marked nofollow do not count."


def _folders_above(url: str) -> list[str]:
    """The nearest first."""
    parts = urlsplit(url)
    steps = parts.path.rstrip("/").split("/")[:-1][:10]
    return [
        f"{parts.scheme}://{parts.netloc}{'/'.join(steps[:depth])}/" for depth in range(len(steps), 0, -1)
    ]


def _why_unread(connection: Connection, url: str) -> str | None:
    page = reports.page(connection, page_id(url))
    if page is None:
        return reports.skip_reason(connection, page_id(url))
    return page.reason if page.digest is None and page.outcome in _UNREAD else None
