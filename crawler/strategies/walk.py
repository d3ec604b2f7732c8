"""A random walk with restarts, one page at a time.

Each step takes a random link to a page not yet visited. At a dead end, and now and then by chance, the walk starts
over from a random one of the unvisited pages that lie nearest the start.
"""

from collections.abc import Callable
from random import Random, getrandbits

from crawler.items import VisitItem
from crawler.strategies.breadth import Breadth
from indexer.model.similarity import PageText
from indexer.urls.identity import origin_of

RESTART_CHANCE = 0.15
_NEXT = -1


class Walk(Breadth):
    width = 1

    def __init__(self, seed: int | None) -> None:
        self._seed = getrandbits(64) if seed is None else seed
        self._visited: set[int] = set()

    def steer(self, item: VisitItem, page_text: Callable[[], PageText]) -> None:
        url = item.entry.url
        self._visited.add(item.entry.id)
        # Drawn afresh for each page, so that the dice do not depend on what one process has seen.
        dice = Random(f"{self._seed} {url.removeprefix(origin_of(url))}")
        unvisited = [
            entry for entry in item.next_entries if entry.redirect_chain or entry.id not in self._visited
        ]
        item.next_entries = [entry._replace(priority=entry.depth + dice.random()) for entry in unvisited]
        if item.next_entries and (item.visit.redirect or dice.random() >= RESTART_CHANCE):
            step = dice.randrange(len(item.next_entries))
            item.next_entries[step] = item.next_entries[step]._replace(priority=_NEXT)
