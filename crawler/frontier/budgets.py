"""A crawl's limits on pages, on pages of one host, and on time."""

import sys
from collections import Counter

from crawler.items import VisitItem
from crawler.options import Options
from indexer.model.visit import FrontierEntry, Outcome
from indexer.store import counters, reports
from indexer.store.counters import CounterKind
from indexer.store.database import Connection
from indexer.store.frontier import LEASED, Frontier
from indexer.urls.subtrees import host_of

_COUNTED = (Outcome.KEPT, Outcome.NOINDEX, Outcome.UNCHANGED, Outcome.OFF_TOPIC)
"""The outcomes that use up a budget of pages."""


class Budget:
    def __init__(self, options: Options, crawl_id: int, frontier: Frontier) -> None:
        self._options, self._crawl_id, self._frontier = options, crawl_id, frontier
        self.is_out_of_time = False

    def pages_left(self, counts: Counter[str]) -> int:
        """How many more URLs may be leased, given the crawl's URLs by state."""
        if self._options.max_pages is None:
            return sys.maxsize
        return max(0, self._options.max_pages - sum(counts[state] for state in (LEASED, *_COUNTED)))

    def charge_hosts(self, connection: Connection, items: list[VisitItem]) -> None:
        if self._options.max_per_host:
            fetched = Counter(host_of(item.entry.url) for item in items if item.visit.outcome in _COUNTED)
            counters.add(connection, self._crawl_id, CounterKind.HOST_ASKED, fetched)

    def within_host_limits(self, connection: Connection, entries: list[FrontierEntry]) -> list[FrontierEntry]:
        """Those of the newly leased entries whose hosts have pages left. The others are marked as skipped."""
        limit = self._options.max_per_host
        if not (limit and entries):
            return entries
        leased = Counter(map(host_of, self._frontier.leased_urls(connection)))
        used = counters.read(connection, self._crawl_id, CounterKind.HOST_ASKED, leased) + leased
        over = set()
        for entry in reversed(entries):
            if used[host := host_of(entry.url)] > limit:
                used[host] -= 1
                over.add(entry.id)
        self._frontier.complete(connection, [(key, Outcome.SKIPPED) for key in over])
        reason = f"its host had had its {limit:,} pages (max_per_host)"
        reports.note_skip_reasons(connection, dict.fromkeys(over, reason))
        return [entry for entry in entries if entry.id not in over]
