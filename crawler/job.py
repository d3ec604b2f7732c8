"""One crawler process's share of a crawl: the URLs that it has leased, and the visits that it has yet to save."""

import time
from collections import Counter, deque

from msgspec import json

from crawler.items import VisitItem
from crawler.options import Options
from indexer.config.home import Home
from indexer.store import pages
from indexer.store.database import Connection, Store
from indexer.store.frontier import LEASED, QUEUED, Frontier
from indexer.store.runs import Run
from indexer.store.settling import settle
from indexer.visits import Lead, Outcome

_LEASE = 256
_MAX_OUTSTANDING = 1024
_MAX_UNSAVED_BYTES = 16 << 20
_RENEW_SECONDS = 5
_COUNTED = (Outcome.KEPT, Outcome.NOINDEX)
"""The outcomes that use up `max_pages`."""


class Job:
    """Saves in batches, because a transaction costs as much as many pages do."""

    def __init__(self, home: Home, spider: str, options: Options, starts: list[Lead]) -> None:
        self._options = options
        self.store = Store(home)
        with self.store.writing() as connection:
            key = json.encode(options).decode()
            run = Run.unfinished(connection, spider, key) or Run.begin(connection, spider, options.start, key)
            self._run, self._frontier = run, Frontier(run.id)
            self._frontier.add(connection, starts)
            self._frontier.renew(connection)
            self.counts = Counter(self._frontier.counts(connection))
        """The crawl's URLs by state, as of the last save."""
        self._renewed_at = time.monotonic()
        self._leased: deque[Lead] = deque()
        self._unsaved: list[VisitItem] = []
        self._unsaved_bytes = 0
        self._outstanding = 0
        self._worth_asking = True

    def next_lead(self) -> Lead | None:
        if not self._leased and self._worth_asking and self._outstanding < _MAX_OUTSTANDING:
            self.save()
        if not self._leased:
            return None
        self._outstanding += 1
        return self._leased.popleft()

    def record(self, item: VisitItem) -> None:
        self._outstanding -= 1
        self._unsaved.append(item)
        self._unsaved_bytes += len(item.visit.copy.original) if item.visit.copy else 0
        self._worth_asking = self._worth_asking or bool(item.leads) or not self._outstanding
        if self._unsaved_bytes > _MAX_UNSAVED_BYTES:
            self.save()

    def has_work(self) -> bool:
        """Whether anything is left, counting what other crawlers hold: they may die, or find more."""
        if self._leased or self._unsaved or self._outstanding:
            return True
        return bool(self.counts[LEASED] or (self.counts[QUEUED] and self._allowance()))

    def save(self, lease: bool = True) -> None:
        """Saves the pages, queues their links and releases their leases, all or nothing; then leases more."""
        items, self._unsaved, self._unsaved_bytes = self._unsaved, [], 0
        with self.store.writing() as connection:
            pages.save(connection, [item.visit for item in items])
            self._frontier.add(connection, [lead for item in items for lead in item.leads])
            self._frontier.complete(connection, [(item.lead.id, item.visit.outcome) for item in items])
            if time.monotonic() - self._renewed_at > _RENEW_SECONDS:
                self._frontier.renew(connection)
                self._renewed_at = time.monotonic()
            if lease and not self._leased:
                self._lease(connection)

    def _lease(self, connection: Connection) -> None:
        self.counts = Counter(self._frontier.counts(connection))
        wanted = self._allowance()
        leads = (
            self._frontier.lease(connection, wanted, by_level=self._options.depth is not None)
            if wanted
            else []
        )
        self.counts.update({QUEUED: -len(leads), LEASED: len(leads)})
        self._leased += leads
        self._worth_asking = len(leads) == _LEASE

    def _allowance(self) -> int:
        if self._options.max_pages is None:
            return _LEASE
        used = sum(self.counts[state] for state in (LEASED, *_COUNTED))
        return max(0, min(_LEASE, self._options.max_pages - used))

    def close(self, failed: bool) -> None:
        """A crawl that is not finished is resumed by the next one with the same options."""
        try:
            self.save(lease=False)
            with self.store.writing() as connection:
                self._frontier.release(connection)
                self._leased.clear()
                self._outstanding = 0
                self.counts = Counter(self._frontier.counts(connection))
            if not failed and not self.has_work():
                settle(self.store, self._run, (), 1)
        finally:
            self.store.close()
