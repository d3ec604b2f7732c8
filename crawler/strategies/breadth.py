"""Nearest pages first. The other strategies depart from this one."""

from collections.abc import Callable

from crawler.items import VisitItem
from indexer.model.similarity import PageText


class Breadth:
    width: int | None = None
    """How many pages may be under way at once, if each one's links can change what should come next."""

    def root(self, start: str, root: str) -> str:
        """The folder that a crawl from `start` stays inside, where the spider would have it be `root`."""
        return root

    def steer(self, item: VisitItem, page_text: Callable[[], PageText]) -> None:
        """May change the item's next entries, whose priority is their depth, and its visit."""
