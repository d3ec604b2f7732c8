"""Tells where the crawls of a site start, so that crawling it again reaches no further than before."""

from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from indexer.admin.site_tree import Branch, branch_at, branches
from indexer.config.settings import Settings
from indexer.engines.protocol import Index
from indexer.store import history, jobs
from indexer.store.database import Store
from indexer.store.history import CrawlOptions
from indexer.store.jobs import Schedule
from indexer.urls.identity import folder_of, origin_of
from indexer.urls.scope import is_same_site
from indexer.urls.subtrees import own_subtree, subtrees_of, typed_page


class Start(NamedTuple):
    url: str
    depth: int | None = None
    max_pages: int | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    schedule: Schedule | None = None

    @property
    def path(self) -> str:
        return self.url.removeprefix(origin_of(self.url))

    @property
    def options(self) -> dict[str, str]:
        """Its limits, as a crawl's arguments."""
        numbers = {"depth": self.depth, "max_pages": self.max_pages}
        patterns = {"include": self.include, "exclude": self.exclude}
        given = {name: str(number) for name, number in numbers.items() if number is not None}
        return given | {name: ",".join(each) for name, each in patterns.items() if each}

    def takes_in(self, other: "Start") -> bool:
        """Whether a crawl from here stands for one from there. Under `www.` or not, it is one site."""
        own, others = (_folders(start.url) for start in (self, other))
        return own[-1] == others[-1] or (not self.options and own[-1] in others)


def _folders(url: str) -> list[str]:
    return subtrees_of("https://site" + url.removeprefix(origin_of(url)))


def lies_in(url: str, site_url: str) -> bool:
    """Whether an address lies in a site or a folder of it, with or without `www.`."""
    return is_same_site(url, site_url) and _folders(site_url)[-1] in _folders(url)


def starts_of(
    store: Store, index: Index, settings: Settings, site_urls: Iterable[str]
) -> dict[str, list[Start]]:
    """For each site or folder: its schedules, and then the other addresses that scavo.toml or a crawl gave it."""
    with store.reading() as connection:
        scheduled = list(map(_scheduled, jobs.all_schedules(connection)))
        crawled = _crawled(options for _, options in history.site_crawls(connection, only_sound=True))
    saved = [Start(typed_page(site.url)) for site in settings.site if site.crawl.start]
    found = {}
    for url in (url for url in site_urls if not url.startswith("file:")):
        branch = branch_at(index, own_subtree(url))
        starts = [start for start in scheduled if lies_in(start.url, url)]
        for start in [*saved, *(_added(index, branch, crawled) if branch else crawled)]:
            if lies_in(start.url, url) and not any(earlier.takes_in(start) for earlier in starts):
                starts.append(start)
        # A folder that came in with a wider crawl is crawled whole. A host on which none started may be a stranger's.
        is_host = len(_folders(url)) == 1
        found[url] = starts or [_around_its_pages(index, branch) if branch and is_host else Start(url)]
    return found


def _scheduled(schedule: Schedule) -> Start:
    depth, max_pages = (schedule.arguments.get(name) for name in ("depth", "max_pages"))
    return Start(
        schedule.url, int(depth) if depth else None, int(max_pages) if max_pages else None, schedule=schedule
    )


def _crawled(crawls: Iterable[CrawlOptions]) -> list[Start]:
    """The widest first."""
    starts = [Start(each.start, each.depth, each.max_pages, each.include, each.exclude) for each in crawls]
    return sorted(
        starts,
        key=lambda start: (
            len(start.path),
            start.path,
            bool(start.include or start.exclude),
            -(start.depth or inf),
            -(start.max_pages or inf),
        ),
    )


def _added(index: Index, site: Branch, crawled: list[Start]) -> list[Start]:
    """The site's starts whose folders still have pages, under the scheme and host that those have."""
    own = (start for start in crawled if is_same_site(start.url, site.url))
    starts = (start._replace(url=origin_of(site.url) + start.path) for start in own)
    return [start for start in starts if branch_at(index, own_subtree(folder_of(start.url)))]


def _around_its_pages(index: Index, branch: Branch) -> Start:
    """For a site that no crawl started on: the deepest folder that holds all its pages, or its only page."""
    while branch.title is None:
        below, count = branches(index, branch.place, limit=1)
        if count != 1 or not below:
            break
        branch = below[0]
    return Start(branch.url, None if branch.is_folder else 0)
