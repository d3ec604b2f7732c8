"""One crawler process's share of a crawl: the URLs that it has leased, and the visits that it has yet to save."""

import math
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Concatenate, NamedTuple, ParamSpec, TypeVar

from msgspec import json

from crawler.discovery.url_filters import Exclusions
from crawler.frontier.host_queues import HostQueues, Leased
from crawler.frontier.recorder import Recorder
from crawler.items import VisitItem
from crawler.retry import AT_START, UNDER_WAY, Patience
from indexer.batching import batches
from indexer.errors import UnavailableError
from indexer.model.similarity import PageText
from indexer.model.visit import FrontierEntry, Outcome
from indexer.store import counters, history, hosts, pages, removals, reports, revisits
from indexer.store.counters import CounterKind
from indexer.store.crawl_runs import RESUME_SECONDS, CrawlRun, CrawlState
from indexer.store.database import Connection, Store, now
from indexer.store.finalize import finalize
from indexer.store.frontier import LEASED, QUEUED, Frontier, forget_ended
from indexer.urls.subtrees import host_of

if TYPE_CHECKING:
    from crawler.spiders.base import ScavoSpider

P = ParamSpec("P")
T = TypeVar("T")

_LEAST_LEASE, _MOST_LEASE = 16, 256
_MAX_HELD = 2048
_MAX_UNSAVED_BYTES = 16 << 20
_SAVE_SECONDS, _RENEW_SECONDS = 1, 3
_COUNTED = (Outcome.KEPT, Outcome.NOINDEX, Outcome.UNCHANGED, Outcome.OFF_TOPIC)
"""The outcomes that use up a budget of pages."""


class _Round(NamedTuple):
    """What a transaction brought. It counts only once that is committed."""

    counts: Counter[str]
    leased: list[Leased]
    may_be_more: bool


class CrawlSession:
    """Saves in batches, because a transaction costs as much as many pages do."""

    def __init__(self, spider: "ScavoSpider") -> None:
        self._spider, self._options = spider, spider.options
        self.patience = Patience(UNDER_WAY)
        self.store = Patience(AT_START).insist(lambda: Store(spider.home))
        self.hand = HostQueues()
        self.out_of_time = False
        self.ended: history.Crawl | None = None
        """The crawl, if it has come to its end."""
        self._unsaved: list[VisitItem] = []
        self._unsaved_bytes = 0
        self._worth_asking = True
        self._recorded_at: deque[float] = deque(maxlen=_MOST_LEASE)
        self._saved_at = self._renewed_at = time.monotonic()
        self._in_doubt = False
        """Whether the store went away during the last save, which may have been committed all the same."""
        self.patience.insist(self._join)
        self._recorder = Recorder(self.run, self._options)

    def _join(self) -> None:
        with self.store.writing() as connection:
            self._enter_run(connection)
            self.exclusions = Exclusions(removals.excluded(connection))
            self._add_starts(connection)
            # A crawler that was killed may have had this one's process id.
            self._frontier.release(connection)
            self._frontier.renew(connection)
            forget_ended(connection, RESUME_SECONDS)
            self.named_hosts = hosts.named(connection)
            self.counts = self._frontier.counts(connection)
            """The crawl's URLs by state, as of the last lease."""

    def _enter_run(self, connection: Connection) -> None:
        spider, options = self._spider, self._options
        key = json.encode(options).decode()
        earlier = CrawlRun.unfinished(connection, spider.name, key)
        self.joined = earlier is not None
        self.run = earlier or CrawlRun.begin(connection, spider.name, options.start, key)
        if spider.job_name:
            self.run.note(connection, job=spider.job_name)
        if self.run.state(connection) is CrawlState.INTERRUPTED:
            self.run.note(connection, state=CrawlState.RUNNING)
        by_turns = spider.spans_hosts and options.depth is None and not spider.strategy.width
        self._frontier = Frontier(self.run.id, by_turns)

    def _add_starts(self, connection: Connection) -> None:
        spider = self._spider
        for batch in batches(spider.starts(connection), 5000):
            starts = []
            for lead in batch:
                if not (refusal := self.exclusions.refusal(lead.url)):
                    starts.append(lead)
                elif lead.is_start:
                    spider.pass_over(f"{lead.url}: {refusal}.")
            if spider.names_hosts:
                hosts.add_named(connection, {host_of(lead.url) for lead in starts if lead.is_start})
            if not self._options.queue:
                self._frontier.add(connection, starts)
            elif starts:
                revisits.queue(connection, starts)

    def read(self, query: Callable[Concatenate[Connection, P], T], *given: P.args, **named: P.kwargs) -> T:
        """Blocks while the store is away."""

        def once() -> T:
            with self.store.reading() as connection:
                return query(connection, *given, **named)

        return self.patience.insist(once)

    def write(self, work: Callable[[Connection], T]) -> T:
        """Raises `UnavailableError` while the store is away, for the caller to try later."""
        return self.patience.attempt(lambda: self.store.alongside(work))

    def next_lead(self) -> Leased | None:
        leased = self.hand.deal()
        if leased is None and self._worth_asking and self._wants_more():
            self.save()
            return self.hand.deal()
        return leased

    def _wants_more(self) -> bool:
        held = self.hand.waiting + self.hand.out
        if self.out_of_time or held >= (self._spider.strategy.width or _MAX_HELD):
            return False
        if not self.hand.waiting:
            return True
        # If all that is here waits for its host, the next URLs may be of other hosts.
        return self._frontier.by_turns and self.hand.out < _MOST_LEASE // 2 and not self.hand.next_origin()

    def record(self, item: VisitItem) -> None:
        self.hand.done(item.lead)
        self._unsaved.append(item)
        self._unsaved_bytes += len(item.visit.copy.original) if item.visit.copy else 0
        self._recorded_at.append(time.monotonic())
        if item.leads or not self.hand.out or (self.counts[QUEUED] and self.hand.out < _LEAST_LEASE // 2):
            self._worth_asking = True
        if self._unsaved_bytes > _MAX_UNSAVED_BYTES:
            self.save()

    def gist(self, item: VisitItem) -> PageText:
        """What the page says; for one that has not changed, from the store."""
        return PageText.of(item.visit.copy.content) if item.visit.copy else self.stored_gist(item.lead)

    def stored_gist(self, lead: FrontierEntry) -> PageText:
        return PageText.of(self.read(pages.content, lead.id))

    def has_work(self) -> bool:
        """Whether anything is left, counting what other crawlers hold: they may die, or find more."""
        return bool(self.hand.waiting or self.hand.out or self._unsaved or self._has_more())

    def _has_more(self) -> bool:
        return bool(
            self.counts[LEASED]
            or (self.counts[QUEUED] and self._budget_left(self.counts) and not self.out_of_time)
        )

    def tick(self) -> None:
        if not self.hand.out or time.monotonic() - self._saved_at > _SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        """While the store is away the visits wait here. No more are leased, so they stay few."""
        with suppress(UnavailableError):
            self.patience.attempt(lambda: self._save(lease=True))

    def _save(self, lease: bool) -> None:
        self._saved_at = time.monotonic()
        renews = self._saved_at - self._renewed_at > _RENEW_SECONDS
        try:
            done = self.store.alongside(lambda connection: self._exchange(connection, renews, lease))
        except UnavailableError:
            self._in_doubt = True
            raise
        except Exception:
            self._unsaved = []  # they stay leased, for the next run
            raise
        self._unsaved, self._unsaved_bytes, self._in_doubt = [], 0, False
        self.counts, self._worth_asking = done.counts, done.may_be_more
        if renews:
            self._renewed_at = self._saved_at
        for leased in done.leased:
            self.hand.add(*leased)

    def _exchange(self, connection: Connection, renews: bool, lease: bool) -> _Round:
        """Saves the pages, queues their links and releases their leases, all or nothing; then leases more."""
        items, frontier = self._unsaved, self._frontier
        if not self.run.is_open(connection):  # another process has ended the crawl
            return _Round(Counter(dict(self.counts, queued=0, leased=0)), [], may_be_more=False)
        if self._in_doubt:
            undone = frontier.undone(connection, (item.lead.id for item in items))
            items = [item for item in items if item.lead.id in undone]
        if self._options.explore or not items:
            self.run.lock(connection)
            if items:
                self.run.note(connection, recent=[item.lead.url for item in items[-5:]])
        else:
            self._recorder.save(connection, items)
        frontier.complete(connection, [(item.lead.id, item.visit.outcome) for item in items])
        frontier.add(connection, [lead for item in items for lead in item.leads])
        if self._options.max_per_host:
            asked = Counter(host_of(item.lead.url) for item in items if item.visit.outcome in _COUNTED)
            counters.add(connection, self.run.id, CounterKind.HOST_ASKED, asked)
        if self._in_doubt:  # leases that never reached the hand would be renewed for ever
            frontier.release(connection, keeping=self.hand.keys())
        if renews:
            frontier.renew(connection)
            self.run.note(connection)
        if lease and self._wants_more():
            return self._lease(connection)
        return _Round(frontier.counts(connection) if self._in_doubt else self.counts, [], self._worth_asking)

    def _lease(self, connection: Connection) -> _Round:
        counts = self._frontier.counts(connection)
        left, held = self._budget_left(counts), self.hand.waiting + self.hand.out
        # About a second's work, which leaves other crawlers their share.
        seconds = self._saved_at - self._recorded_at[0] if self._recorded_at else math.inf
        size = min(max(int(len(self._recorded_at) / max(seconds, 0.1)), _LEAST_LEASE), _MOST_LEASE)
        room = self._spider.strategy.width or (_MAX_HELD if self._frontier.by_turns else size)
        if self._frontier.by_turns and self._options.max_pages:
            room = max(4, left // 4)  # hosts that are yet to be found need a share too
        wanted = min(size, left, room - held)
        leads = (
            self._frontier.lease(connection, wanted, self._options.depth is not None) if wanted > 0 else []
        )
        counts.update({QUEUED: -len(leads), LEASED: len(leads)})
        allowed = leads
        if self._options.max_per_host and leads:
            allowed = self._within_host_budgets(connection, leads, self._options.max_per_host)
            counts = self._frontier.counts(connection)
        known = revisits.stored_pages(connection, [lead.id for lead in allowed]) if allowed else {}
        leased = [(lead, known.get(lead.id)) for lead in allowed]
        return _Round(counts, leased, len(leads) == size or len(allowed) < len(leads))

    def _within_host_budgets(
        self, connection: Connection, leads: list[FrontierEntry], budget: int
    ) -> list[FrontierEntry]:
        leased = Counter(map(host_of, self._frontier.leased_urls(connection)))
        used = counters.read(connection, self.run.id, CounterKind.HOST_ASKED, leased) + leased
        over = set()
        for lead in reversed(leads):
            if used[host := host_of(lead.url)] > budget:
                used[host] -= 1
                over.add(lead.id)
        self._frontier.complete(connection, [(key, Outcome.SKIPPED) for key in over])
        reports.note_skip_reasons(
            connection, dict.fromkeys(over, f"its host had had its {budget:,} pages (max_per_host)")
        )
        return [lead for lead in leads if lead.id not in over]

    def _budget_left(self, counts: Counter[str]) -> int:
        if self._options.max_pages is None:
            return _MAX_HELD
        return max(0, self._options.max_pages - sum(counts[state] for state in (LEASED, *_COUNTED)))

    def leave(self, failed: bool) -> None:
        """The last crawler settles the crawl. One that has not ended is resumed by the next with the same options.

        Safe to repeat after an `UnavailableError`.
        """
        self._save(lease=False)
        with self.store.writing() as connection:
            self._frontier.release(connection)
            hosts.release_slots(connection, self._frontier.owner)
            self.counts = self._frontier.counts(connection)
            if self.run.is_open(connection) and (failed or self._has_more()):
                if not self.counts[LEASED]:
                    self.run.note(connection, state=CrawlState.INTERRUPTED)
                return
            self._frontier.explain_rest(connection, "the crawl's budget ran out before its turn")
            swept, missed = (
                counters.read(connection, self.run.id, kind)
                for kind in (CounterKind.SWEPT, CounterKind.MISSED)
            )
            if self._options.explore:
                self.run.note(connection, state=CrawlState.DONE, finished_at=now(connection))
        share = self._spider.operator_settings.crawl.hold_share
        self.ended = finalize(
            self.store, self.run, swept.keys() - missed.keys(), share, self._options.is_filtered
        )

    def close(self) -> None:
        self.store.close()
