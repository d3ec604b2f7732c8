"""One crawler process's share of a crawl: the URLs that it has leased, and the visits that it has yet to save."""

import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import json

from crawler.discovery.url_filters import UrlFilters
from crawler.frontier.budgets import Budget
from crawler.frontier.host_queues import HostQueues, Leased
from crawler.frontier.hosts import OwnHosts
from crawler.frontier.lease_size import MAX_LEASE, MIN_LEASE, LeaseSize
from crawler.frontier.recorder import Recorder
from crawler.frontier.store_client import StoreClient
from crawler.items import VisitItem
from crawler.options import Options
from crawler.strategies.breadth import Breadth
from indexer.batching import batches
from indexer.config.settings import Settings
from indexer.errors import UnavailableError
from indexer.lifecycle.finalize import finalize
from indexer.lifecycle.holds import witnesses
from indexer.lifecycle.rules import adopt_settings, load_rules
from indexer.lifecycle.runs import queue_for_refresh
from indexer.model.visit import ANYWHERE, NOWHERE, FrontierEntry, Outcome
from indexer.store import counters, history, hosts, revisits
from indexer.store.counters import CounterKind
from indexer.store.crawl_runs import PING, RESUME_SECONDS, CrawlRun, CrawlState
from indexer.store.database import Connection, now
from indexer.store.frontier import LEASED, QUEUED, Frontier, forget_ended
from indexer.urls.identity import origin_of
from indexer.urls.subtrees import host_of

_MAX_HELD = 2048
_MAX_UNSAVED_BYTES = 16 << 20
_SAVE_SECONDS, _RENEW_SECONDS = 1, 3
_SAVE_SHARE = 1 / 30
"""The share of time that saving may take. Slow saves come further apart, but at least every `_RENEW_SECONDS`."""
_PING_HOLD_SHARE = 0.75
"""Pinged pages are expected to change or go, so only a site that fails nearly everywhere is held."""


@dataclass(frozen=True)
class CrawlPlan:
    """What a spider asks of a crawl."""

    spider_name: str
    job_name: str
    options: Options
    strategy: Breadth
    starts: Callable[[Connection], Iterable[FrontierEntry]]
    spans_hosts: bool
    names_hosts: bool
    """Whether the starts come from the operator, and this crawl covers what lies under them."""
    remarks: list[str]
    """Lines for the summary, which are added as the crawl goes."""
    images: list[int] = field(default_factory=list)
    """For a run that fetches only images: their ids, which `starts` adds."""

    @property
    def is_ping(self) -> bool:
        """Whether a program has reported its pages as changed. See `crawler.pings`."""
        return self.spider_name == PING

    @property
    def refetches_all(self) -> bool:
        """Whether even unchanged pages are downloaded. To a refresh, `force` only means that all are due."""
        return (self.options.force and self.names_hosts) or self.is_ping


class _Exchange(NamedTuple):
    """What a transaction brought. It counts only once that is committed."""

    counts: Counter[str]
    leased: list[Leased]
    may_be_more: bool


class CrawlSession:
    """Leases and saves in batches, because a transaction costs as much as many pages do. `join` comes first."""

    def __init__(self, plan: CrawlPlan, client: StoreClient, settings: Settings, filters: UrlFilters) -> None:
        self.plan, self._options = plan, plan.options
        self._client, self._settings, self._filters = client, settings, filters
        self._hold_share = max(settings.crawl.hold_share, _PING_HOLD_SHARE if plan.is_ping else 0)
        self._may_ask_witnesses = not (self._options.explore or self._options.max_pages)
        self.queues = HostQueues()
        self.own_hosts = OwnHosts()
        self.ended: history.Crawl | None = None
        """The crawl, if it has come to its end."""
        self.outcomes: Counter[str] = Counter()
        """Of the whole crawl, once this process has left it."""
        self._unsaved: list[VisitItem] = []
        self._unsaved_bytes = 0
        self._may_be_more = True
        self._lease_size = LeaseSize()
        self._saved_at = self._renewed_at = time.monotonic()
        self._save_interval: float = _SAVE_SECONDS
        self._in_doubt = False
        """Whether the store went away during the last save, which may have been committed all the same."""

    def join(self) -> None:
        """Takes up the unfinished crawl that has the same options, or begins one."""
        self._store = self._client.store
        self._client.retry.keep_trying(self._join)

    def _join(self) -> None:
        adopt_settings(self._store, self._settings)
        with self._store.writing() as connection:
            self._filters.rules = load_rules(connection)
            self._enter_run(connection)
            self._add_starts(connection)
            # A crawler that was killed may have had this one's process id.
            self._frontier.release(connection)
            self._frontier.renew(connection)
            forget_ended(connection, RESUME_SECONDS)
            self.own_hosts.named = hosts.named(connection)
            self.counts = self._frontier.counts(connection)
            """The crawl's URLs by state, as of the last lease."""

    def _enter_run(self, connection: Connection) -> None:
        plan, options = self.plan, self._options
        key = json.encode(options).decode()
        earlier = None if plan.is_ping else CrawlRun.unfinished(connection, plan.spider_name, key)
        self.is_resumed = earlier is not None
        self.run = earlier or CrawlRun.begin(connection, plan.spider_name, options.start, key)
        if plan.job_name:
            self.run.note_job(connection, plan.job_name)
        if self.run.state(connection) is CrawlState.INTERRUPTED:
            self.run.note(connection, state=CrawlState.RUNNING)
        self._rotates_hosts = plan.spans_hosts and options.depth is None and not plan.strategy.width
        self._frontier = Frontier(self.run.id, self._rotates_hosts)
        self._recorder = Recorder(self.run, options, plan.is_ping)
        self.budget = Budget(options, self.run.id, self._frontier)

    def _add_starts(self, connection: Connection) -> None:
        for starts in batches(self.plan.starts(connection), 5000):
            if self.plan.names_hosts:
                hosts.add_named(connection, {host_of(entry.url) for entry in starts if entry.is_start})
            if self._options.queue:
                queue_for_refresh(connection, starts)
            else:
                self._frontier.add(connection, starts)

    def next_entry(self) -> Leased | None:
        if self._may_be_more and not self.queues.next_origin() and self._wants_more():
            self._try_save()
        if leased := self.queues.pop():
            entry, _ = leased
            if entry.is_start or entry.root not in (ANYWHERE, NOWHERE):
                self.own_hosts.origins.add(origin_of(entry.url))
        return leased

    def _wants_more(self) -> bool:
        queues = self.queues
        if self.budget.is_out_of_time or len(queues.ids) >= (self.plan.strategy.width or _MAX_HELD):
            return False
        if not queues.waiting:
            return True
        # If all that is here waits for its host, the next URLs may be of other hosts.
        return self._rotates_hosts and queues.active < MAX_LEASE // 2 and not queues.next_origin()

    def way_to(self, entry: FrontierEntry) -> list[tuple[str, str]]:
        """The URL and root of each entry that redirected to this one, and then its own."""
        earlier = self._client.read(self._frontier.urls_and_roots, entry.redirect_chain)
        return [*earlier, (entry.url, entry.root)]

    def record(self, item: VisitItem) -> None:
        self.queues.done(item.entry)
        self._unsaved.append(item)
        self._unsaved_bytes += len(item.visit.copy.original) if item.visit.copy else 0
        self._lease_size.note_visit(time.monotonic())
        is_running_low = self.counts[QUEUED] and self.queues.active < MIN_LEASE // 2
        if item.next_entries or not self.queues.active or is_running_low:
            self._may_be_more = True
        if self._unsaved_bytes > _MAX_UNSAVED_BYTES:
            self._try_save()

    @property
    def urls_left(self) -> int:
        """Those that this crawler holds, and those that were queued at its last lease."""
        return len(self.queues.ids) + self.counts[QUEUED]

    def has_work(self) -> bool:
        """Whether anything is left, counting what other crawlers hold: they may die, or find more."""
        return bool(self.queues.ids or self._unsaved or self._frontier_has_work())

    def _frontier_has_work(self) -> bool:
        may_lease = self.budget.pages_left(self.counts) and not self.budget.is_out_of_time
        return bool(self.counts[LEASED] or (self.counts[QUEUED] and may_lease))

    def save_if_due(self) -> None:
        if not self.queues.active or time.monotonic() - self._saved_at > self._save_interval:
            self._try_save()

    def _try_save(self) -> None:
        """Saves, unless the store is away. The visits then wait here; no more are leased, so they stay few."""
        if self.ended:
            return
        with suppress(UnavailableError):
            self._client.retry.try_once(lambda: self._save(lease=True))

    def _save(self, lease: bool) -> None:
        self._saved_at = time.monotonic()
        renew = self._saved_at - self._renewed_at > _RENEW_SECONDS
        try:
            exchange = self._store.alongside(lambda connection: self._exchange(connection, renew, lease))
        except UnavailableError:
            self._in_doubt = True
            raise
        except Exception:
            self._unsaved = []  # they stay leased, for the next run
            raise
        self._unsaved, self._unsaved_bytes = [], 0
        took = time.monotonic() - self._saved_at
        self._save_interval = min(max(took / _SAVE_SHARE, _SAVE_SECONDS), _RENEW_SECONDS)
        self._in_doubt = False
        self.counts, leased, self._may_be_more = exchange
        if renew:
            self._renewed_at = self._saved_at
        for entry, stored in leased:
            self.queues.add(entry, stored)

    def _exchange(self, connection: Connection, renew: bool, lease: bool) -> _Exchange:
        """Saves the pages, queues their links and releases their leases, all or nothing; then leases more."""
        items, frontier = self._unsaved, self._frontier
        if not self.run.is_open(connection):  # another process has ended the crawl
            return _Exchange(Counter(dict(self.counts, queued=0, leased=0)), [], may_be_more=False)
        if self._in_doubt:
            undone = frontier.undone(connection, (item.entry.id for item in items))
            items = [item for item in items if item.entry.id in undone]
        self._filters.rules = load_rules(connection)
        self._recorder.save(connection, items)
        frontier.complete(connection, [(item.entry.id, item.visit.outcome) for item in items])
        untold = Counter(
            item.visit.outcome.value for item in items if item.is_passed_over or item.is_failed_guess
        )
        counters.add(connection, self.run.id, CounterKind.UNTOLD, untold)
        frontier.add(connection, [entry for item in items for entry in item.next_entries])
        self.budget.charge_hosts(connection, items)
        if self._in_doubt:  # leases that never reached the host queues would be renewed for ever
            frontier.release(connection, keeping=list(self.queues.ids))
        if renew:
            frontier.renew(connection)
            self.run.note(connection)
        if lease and self._wants_more():
            return self._lease(connection)
        return _Exchange(
            frontier.counts(connection) if self._in_doubt else self.counts, [], self._may_be_more
        )

    def _lease(self, connection: Connection) -> _Exchange:
        counts = self._frontier.counts(connection)
        if self._may_ask_witnesses and not (counts[QUEUED] or counts[LEASED]):
            self._may_ask_witnesses = False
            self._add_witnesses(connection)
            counts = self._frontier.counts(connection)
        pages_left = self.budget.pages_left(counts)
        is_shared = counts[LEASED] > len(self.queues.ids)
        size = self._lease_size.size(self._saved_at, counts[QUEUED], is_shared)
        room = self.plan.strategy.width or (_MAX_HELD if self._rotates_hosts else size)
        if self._rotates_hosts and self._options.max_pages:
            room = max(4, pages_left // 4)  # hosts that are yet to be found need a share too
        wanted = min(size, pages_left, room - len(self.queues.ids))
        by_level = self._options.depth is not None
        entries = self._frontier.lease(connection, wanted, by_level) if wanted > 0 else []
        counts.update({QUEUED: -len(entries), LEASED: len(entries)})
        allowed = self.budget.within_host_limits(connection, entries)
        if has_skipped := len(allowed) < len(entries):
            counts = self._frontier.counts(connection)
        stored = revisits.stored_pages(connection, [entry.id for entry in allowed]) if allowed else {}
        leased = [(entry, stored.get(entry.id)) for entry in allowed]
        return _Exchange(counts, leased, may_be_more=len(entries) == size or has_skipped)

    def _add_witnesses(self, connection: Connection) -> None:
        """Asks for some more pages, if a partial crawl would otherwise be held for the little that it has seen."""
        if not counters.total(connection, self.run.id, CounterKind.SWEPT):
            self._frontier.add(connection, witnesses(connection, self.run, self._hold_share))

    async def leave(self, may_wait: Callable[[], bool], failed: bool) -> None:
        """Saves what is left. The last crawler finalizes the crawl; one that has not ended can be resumed."""
        await self._client.retry.keep_trying_while(may_wait, lambda: self._leave(failed))

    async def _leave(self, failed: bool) -> None:
        """Is safe to repeat after an `UnavailableError`."""
        if self.ended:  # it has fetched images since
            self._store.alongside(lambda connection: hosts.release_slots(connection, self._frontier.owner))
            return
        self._save(lease=False)
        with self._store.writing() as connection:
            self._frontier.release(connection)
            hosts.release_slots(connection, self._frontier.owner)
            self.counts = self._frontier.counts(connection)
            self.outcomes = counters.outcomes(connection, self.run.id)
            if self.run.is_open(connection) and (failed or self._frontier_has_work()):
                if not self.counts[LEASED]:
                    self.run.note(connection, state=CrawlState.INTERRUPTED)
                return
            self._frontier.explain_rest(connection, "the crawl's budget ran out before its turn")
            swept = counters.read(connection, self.run.id, CounterKind.SWEPT)
            missed = set(counters.read(connection, self.run.id, CounterKind.MISSED))
            moves = (name.split(" ") for name in counters.read(connection, self.run.id, CounterKind.MOVED))
            missed |= {old_root for old_root, new_root in moves if new_root in missed}
            if self._options.explore:
                has_found = self.counts[Outcome.KEPT] or self.counts[Outcome.UNCHANGED]
                state = CrawlState.DONE if has_found else CrawlState.FAILED
                self.run.note(connection, state=state, finished_at=now(connection))
        covered = swept.keys() - missed
        self.ended = finalize(self._store, self.run, covered, self._hold_share, self._options.is_filtered)

    def close(self) -> None:
        self._store.close()
