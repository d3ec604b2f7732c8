"""Also tries each folder above each URL, whose index may list pages that nothing links to."""

from collections.abc import Callable

from crawler.items import VisitItem
from crawler.strategies.breadth import Breadth
from indexer.model.similarity import PageText
from indexer.model.visit import ANYWHERE, FrontierEntry, Outcome, Via
from indexer.urls.identity import folder_of, origin_of, page_id
from indexer.urls.scope import parents_of


class Ascend(Breadth):
    def __init__(self) -> None:
        self._tried: set[str] = set()

    def root(self, start: str, root: str) -> str:
        return root if root == ANYWHERE else origin_of(start) + "/"

    def steer(self, item: VisitItem, page_text: Callable[[], PageText]) -> None:
        entry = item.entry
        if entry.via is Via.SITEMAP or (item.visit.outcome is Outcome.FAILED and item.visit.status is None):
            return
        # Images and downloads are not fetched, but their folders are worth a look too.
        urls = [] if item.visit.redirect else [entry.url]
        urls += [link.url for link in item.visit.links if link.url.startswith(origin_of(entry.url) + "/")]
        for url in urls:
            if folder_of(url) not in self._tried:
                fresh = [parent for parent in parents_of(url) if parent not in self._tried]
                self._tried.update(fresh)
                item.next_entries += [_parent_entry(parent, entry) for parent in fresh]


def _parent_entry(url: str, below: FrontierEntry) -> FrontierEntry:
    return FrontierEntry(page_id(url), url, below.root, below.depth, Via.PARENT, priority=below.depth + 1)
