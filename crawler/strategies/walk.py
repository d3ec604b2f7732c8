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

    def steer(self, item: VisitItem, gist: Callable[[], PageText]) -> None:
        url = item.lead.url
        self._visited.add(item.lead.id)
        # Drawn afresh for each page, so that the dice do not depend on what one process has seen.
        dice = Random(f"{self._seed} {url.removeprefix(origin_of(url))}")
        open_leads = [lead for lead in item.leads if lead.trail or lead.id not in self._visited]
        item.leads = [lead._replace(priority=lead.depth + dice.random()) for lead in open_leads]
        if item.leads and (item.visit.redirect or dice.random() >= RESTART_CHANCE):
            step = dice.randrange(len(item.leads))
            item.leads[step] = item.leads[step]._replace(priority=_NEXT)
