"""Lists the sites, and tells how each one is: its pages, its last crawl, and what is wrong with it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from indexer.admin.crawl_states import with_job_states
from indexer.admin.site_starts import lies_in
from indexer.admin.site_tree import branch_at
from indexer.config.settings import Settings, Site
from indexer.engines.protocol import Index
from indexer.store import history, reports
from indexer.store.database import Store
from indexer.store.history import Crawl
from indexer.store.reports import BrokenLink, Finding
from indexer.urls.identity import folder_of, origin_of
from indexer.urls.subtrees import own_subtree, subtrees_of, typed_page, typed_subtree

_EXAMPLES = 10


class SiteSummary(NamedTuple):
    url: str
    name: str
    """The one that it was given; empty if it has none."""
    pages: int
    last_crawl: Crawl | None
    """The last that set out to cover it. Exploring it, refreshing it or reindexing one page does not."""


class Troubles(NamedTuple):
    """The lists hold the first few of what is counted."""

    failure_count: int
    failures: list[Finding]
    broken_count: int
    broken: list[BrokenLink]
    shell_count: int
    shells: list[Finding]


def site_url(typed: str) -> str:
    """The address of a site or a folder of it, with a final slash unless it has a query or a route."""
    url = typed_page(typed)
    return url if url.endswith("/") or "?" in url or "#" in url else url + "/"


def known_sites(store: Store, index: Index, settings: Settings, given: Iterable[str] = ()) -> list[str]:
    """The addresses of the hosts with searchable pages, of the `[[site]]` tables, and of the given sites.

    A site whose first crawl has brought no page yet is among them too.
    """
    tops = (branch_at(index, host) for host in index.counts_below(None))
    urls = {top.place: origin_of(top.url) + "/" for top in tops if top}
    with store.reading() as connection:
        keys = {key: options.start for key, options in history.site_crawls(connection, only_sound=True)}
        unfinished = [
            keys[crawl.id] for crawl in history.by_id(connection, list(keys)) if not crawl.finished_at
        ]
    saved = (site.url for site in settings.site if site != Site(site.url))
    first_crawls = (folder_of(url) for url in unfinished if subtrees_of(url)[0] not in urls)
    for url in map(site_url, [*saved, *given, *first_crawls]):
        host, *_ = places = subtrees_of(url)
        # An address that was typed without its scheme may be an http one.
        scheme = urls.get(host, url).partition(":")[0]
        urls.setdefault(places[-1], f"{scheme}:{url.partition(':')[2]}")
    return [urls[place] for place in sorted(urls, key=str.casefold)]


def summaries(store: Store, index: Index, settings: Settings, urls: Sequence[str]) -> list[SiteSummary]:
    names = {typed_subtree(site.url): site.name for site in settings.site}
    with store.reading() as connection:
        crawled = history.site_crawls(connection, only_sound=False)
        last = {
            url: next((key for key, options in crawled if overlaps(options.start, url)), None) for url in urls
        }
        found = history.by_id(connection, list(set(filter(None, last.values()))))
        crawls = {crawl.id: crawl for crawl in with_job_states(connection, found)}
    places = {url: own_subtree(url) for url in urls}
    branches = {url: branch_at(index, place) for url, place in places.items()}
    return [
        SiteSummary(
            url, names.get(places[url], ""), branch.pages if branch else 0, crawls.get(last[url] or 0)
        )
        for url, branch in branches.items()
    ]


def overlaps(start: str, url: str) -> bool:
    """Whether a crawl from there covers the site, or a part of it."""
    return lies_in(start, url) or lies_in(url, folder_of(start))


def troubles(store: Store, url: str) -> Troubles:
    place = typed_subtree(url)
    with store.reading() as connection:
        return Troubles(
            reports.count_failures(connection, place),
            reports.failures(connection, place, _EXAMPLES),
            reports.count_broken_links(connection, place),
            reports.broken_links(connection, place, _EXAMPLES),
            reports.count_shells(connection, place),
            reports.shells(connection, place, _EXAMPLES),
        )
