"""Tells where the crawls of each indexed site start, so that crawling it again reaches no further than before."""

from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from msgspec import DecodeError, Struct, json

from indexer.admin.site_tree import Branch, branch_at, branches
from indexer.engines.protocol import Index
from indexer.store import history, jobs
from indexer.store.database import Store
from indexer.urls.identity import folder_of, origin_of
from indexer.urls.scope import is_same_site
from indexer.urls.subtrees import subtrees_of


class Start(NamedTuple):
    url: str
    depth: int | None = None
    every: str = ""
    """The period of its schedule; empty if it has none."""

    @property
    def path(self) -> str:
        return self.url.removeprefix(origin_of(self.url))

    def takes_in(self, other: "Start") -> bool:
        """Whether a crawl from here stands for one from there. Under `www.` or not, it is one site."""
        own, others = (subtrees_of(f"https://site{start.path}") for start in (self, other))
        return own[-1] == others[-1] or (self.depth is None and own[-1] in others)


class _CrawlOptions(Struct):
    start: str
    depth: int | None = None
    explore: bool = False


def starts_of(store: Store, index: Index, sites: Iterable[Branch]) -> dict[str, list[Start]]:
    """For each host: its schedules, and then the addresses that it was added by and that have none."""
    with store.reading() as connection:
        scheduled = [
            Start(each.url, int(each.arguments["depth"]) if "depth" in each.arguments else None, each.every)
            for each in jobs.all_schedules(connection)
        ]
        crawled = _crawled(history.site_options(connection))
    found = {}
    for site in (site for site in sites if site.place):
        starts = [start for start in scheduled if is_same_site(start.url, site.url)]
        for start in _added(index, site, crawled):
            if not any(earlier.takes_in(start) for earlier in starts):
                starts.append(start)
        found[site.place] = starts or [_around_its_pages(index, site)]
    return found


def _crawled(stored_options: list[str]) -> list[Start]:
    """The widest first. Neither exploring nor reindexing one page adds a site."""
    starts = set()
    for stored in stored_options:
        try:
            options = json.decode(stored, type=_CrawlOptions)
        except DecodeError:  # a run that no crawler began has only its address here
            continue
        if not options.explore and options.depth != 0:
            starts.add(Start(options.start, options.depth))
    return sorted(starts, key=lambda start: (len(start.path), start.path, -(start.depth or inf)))


def _added(index: Index, site: Branch, crawled: list[Start]) -> list[Start]:
    """The site's starts whose folders still have pages, under the scheme and host that those have."""
    own = (start for start in crawled if is_same_site(start.url, site.url))
    starts = (start._replace(url=origin_of(site.url) + start.path) for start in own)
    return [start for start in starts if branch_at(index, subtrees_of(folder_of(start.url))[-1])]


def _around_its_pages(index: Index, branch: Branch) -> Start:
    """For a site that no crawl started on: the deepest folder that holds all its pages, or its only page."""
    while branch.title is None:
        below, count = branches(index, branch.place, limit=1)
        if count != 1 or not below:
            break
        branch = below[0]
    return Start(branch.url, None if branch.is_folder else 0)
