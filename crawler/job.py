"""One crawler process's share of a crawl: the URLs that it has leased, and the visits that it has yet to save."""

import math
import time
from collections import Counter, deque
from typing import TYPE_CHECKING

from msgspec import json

from crawler.hand import Hand, Leased
from crawler.items import VisitItem
from crawler.rules import Exclusions
from indexer.likeness import Gist
from indexer.store import findings, history, hosts, pages, removals, revisits, tallies
from indexer.store.database import Connection, Store
from indexer.store.frontier import LEASED, QUEUED, Frontier, forget_ended
from indexer.store.runs import RESUME_SECONDS, Reach, Run, State
from indexer.store.settling import settle
from indexer.store.tallies import Tally
from indexer.urls.places import host_of
from indexer.visits import ANYWHERE, NOWHERE, Lead, Outcome, Via

if TYPE_CHECKING:
    from crawler.spiders.base import ScavoSpider

_LEAST_LEASE, _MOST_LEASE = 16, 256
_MAX_HELD = 2048
_MAX_UNSAVED_BYTES = 16 << 20
_SAVE_SECONDS, _RENEW_SECONDS = 1, 3
_COUNTED = (Outcome.KEPT, Outcome.NOINDEX, Outcome.UNCHANGED, Outcome.OFF_TOPIC)
"""The outcomes that use up a budget of pages."""


class Job:
    """Saves in batches, because a transaction costs as much as many pages do."""

    def __init__(self, spider: "ScavoSpider") -> None:
        self._spider, self._options = spider, spider.options
        self.store = Store(spider.home)
        self.hand = Hand()
        self.out_of_time = False
        self.ended: history.Crawl | None = None
        """The crawl, if it has come to its end."""
        self._unsaved: list[VisitItem] = []
        self._unsaved_bytes = 0
        self._worth_asking = True
        self._recorded_at: deque[float] = deque(maxlen=_MOST_LEASE)
        self._saved_at = self._renewed_at = time.monotonic()
        with self.store.writing() as connection:
            self._join(connection)

    def _join(self, connection: Connection) -> None:
        spider, options = self._spider, self._options
        key = json.encode(options).decode()
        earlier = Run.unfinished(connection, spider.name, key)
        self.joined = earlier is not None
        self.run = earlier or Run.begin(connection, spider.name, options.start, key)
        if spider.job_name:
            self.run.note(connection, job=spider.job_name)
        if self.run.state(connection) is State.INTERRUPTED:
            self.run.note(connection, state=State.RUNNING)
        by_turns = spider.spans_hosts and options.depth is None and not spider.strategy.width
        self._frontier = Frontier(self.run.id, by_turns)
        self.exclusions = Exclusions(removals.excluded(connection))
        starts = []
        for lead in spider.starts(connection):
            if not (refusal := self.exclusions.refusal(lead.url)):
                starts.append(lead)
            elif lead.is_start:
                spider.pass_over(f"{lead.url}: {refusal}.")
        hosts.name(connection, {host_of(lead.url) for lead in starts if lead.is_start and spider.names_hosts})
        if options.queue:
            revisits.queue(connection, starts)
        else:
            self._frontier.add(connection, starts)
        # In a container, a crawler that was killed had this one's process id.
        self._frontier.release(connection)
        self._frontier.renew(connection)
        forget_ended(connection, time.time() - RESUME_SECONDS)
        self.named_hosts = hosts.named(connection)
        self.counts = self._frontier.counts(connection)
        """The crawl's URLs by state, as of the last lease."""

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
        # What waits here waits for its host, but the next URLs may be of other hosts.
        return not self.hand.waiting or (self._frontier.by_turns and self.hand.out < _MOST_LEASE // 2)

    def record(self, item: VisitItem) -> None:
        self.hand.done(item.lead)
        self._unsaved.append(item)
        self._unsaved_bytes += len(item.visit.copy.original) if item.visit.copy else 0
        self._recorded_at.append(time.monotonic())
        if item.leads or not self.hand.out or (self.counts[QUEUED] and self.hand.out < _LEAST_LEASE // 2):
            self._worth_asking = True
        if self._unsaved_bytes > _MAX_UNSAVED_BYTES:
            self.save()

    def gist(self, item: VisitItem) -> Gist:
        """What the page says; for one that has not changed, from the store."""
        return Gist.of(item.visit.copy.content) if item.visit.copy else self.stored_gist(item.lead)

    def stored_gist(self, lead: Lead) -> Gist:
        with self.store.reading() as connection:
            return Gist.of(pages.content(connection, lead.id))

    def has_work(self) -> bool:
        """Whether anything is left, counting what other crawlers hold: they may die, or find more."""
        return bool(self.hand.waiting or self.hand.out or self._unsaved or self._has_more())

    def _has_more(self) -> bool:
        return bool(
            self.counts[LEASED] or (self.counts[QUEUED] and self._budget_left() and not self.out_of_time)
        )

    def tick(self) -> None:
        if not self.hand.out or time.monotonic() - self._saved_at > _SAVE_SECONDS:
            self.save()

    def save(self, lease: bool = True) -> None:
        """Saves the pages, queues their links and releases their leases, all or nothing; then leases more."""
        items, self._unsaved, self._unsaved_bytes = self._unsaved, [], 0
        self._saved_at = time.monotonic()
        with self.store.writing() as connection:
            if not self.run.is_open(connection):
                self.counts[QUEUED] = self.counts[LEASED] = 0  # another process has ended the crawl
                return
            self._frontier.complete(connection, [(item.lead.id, item.visit.outcome) for item in items])
            self._frontier.add(connection, [lead for item in items for lead in item.leads])
            if not self._options.explore:
                self._save_visits(connection, items)
            elif items:
                self.run.note(connection, recent=[item.lead.url for item in items[-5:]])
            if self._options.max_per_host:
                asked = Counter(host_of(item.lead.url) for item in items if item.visit.outcome in _COUNTED)
                tallies.add(connection, self.run.id, Tally.HOST_ASKED, asked)
            if self._saved_at - self._renewed_at > _RENEW_SECONDS:
                self._frontier.renew(connection)
                self.run.note(connection)
                self._renewed_at = self._saved_at
            if lease and self._wants_more():
                self._lease(connection)

    def _save_visits(self, connection: Connection, items: list[VisitItem]) -> None:
        reached = []
        stops: dict[int, str] = {}
        for item in items:
            lead, visit = item.lead, item.visit
            stops |= item.stops
            findings.note_traps(connection, item.traps)
            tallies.add(connection, self.run.id, Tally.SWEPT, dict.fromkeys(item.covers, 1))
            if lead.via is Via.LISTING or item.entries is not None:
                self._save_listing(connection, item)
            elif item.is_wrong_guess:
                reached.append((lead.id, visit, Reach()))  # which `refresh` leaves alone
                if lead.url == self._options.start:
                    self.run.note(connection, start=visit.redirect)
            else:
                reached.append((lead.id, visit, self._reach(item)))
        self.run.save_reached(connection, reached)
        findings.note_stops(connection, stops)

    def _reach(self, item: VisitItem) -> Reach:
        lead = item.lead
        is_whole = not (self._options.is_partial or self._options.is_filtered or lead.root == ANYWHERE)
        is_idle_guess = lead.via is Via.PARENT and item.visit.copy is None
        return Reach(
            lead.root if is_whole else NOWHERE, None if lead.via is Via.LINK or is_idle_guess else lead.via
        )

    def _save_listing(self, connection: Connection, item: VisitItem) -> None:
        lead, outcome = item.lead, item.visit.outcome
        if item.entries is not None:
            if self._reach(item).root:
                revisits.note_listing(connection, lead)
        elif revisits.is_listing(connection, lead) or (
            self._options.is_filtered and outcome is Outcome.FAILED
        ):
            if outcome not in (Outcome.GONE, Outcome.REDIRECT):
                tallies.add(connection, self.run.id, Tally.MISSED, {lead.root: 1})
            if outcome is not Outcome.FAILED:
                revisits.forget_listing(connection, lead)

    def _lease(self, connection: Connection) -> None:
        self.counts = self._frontier.counts(connection)
        left, held = self._budget_left(), self.hand.waiting + self.hand.out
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
        self._worth_asking = len(leads) == size
        if self._options.max_per_host and leads:
            leads = self._within_host_budgets(connection, leads, self._options.max_per_host)
        self.counts = self._frontier.counts(connection)
        known = revisits.known(connection, [lead.id for lead in leads])
        for lead in leads:
            self.hand.add(lead, known.get(lead.id))

    def _within_host_budgets(self, connection: Connection, leads: list[Lead], budget: int) -> list[Lead]:
        leased = Counter(map(host_of, self._frontier.leased_urls(connection)))
        used = tallies.read(connection, self.run.id, Tally.HOST_ASKED, leased) + leased
        over = set()
        for lead in reversed(leads):
            if used[host := host_of(lead.url)] > budget:
                used[host] -= 1
                over.add(lead.id)
        self._frontier.complete(connection, [(key, Outcome.SKIPPED) for key in over])
        findings.note_stops(
            connection, dict.fromkeys(over, f"its host had had its {budget:,} pages (max_per_host)")
        )
        self._worth_asking = self._worth_asking or bool(over)
        return [lead for lead in leads if lead.id not in over]

    def _budget_left(self) -> int:
        if self._options.max_pages is None:
            return _MAX_HELD
        return max(0, self._options.max_pages - sum(self.counts[state] for state in (LEASED, *_COUNTED)))

    def close(self, failed: bool) -> None:
        """A crawl that has not ended is resumed by the next one with the same options."""
        try:
            self.save(lease=False)
            with self.store.writing() as connection:
                self._frontier.release(connection)
                hosts.leave_seats(connection, self._frontier.owner)
                self.counts = self._frontier.counts(connection)
                if self.run.is_open(connection) and (failed or self._has_more()):
                    if not self.counts[LEASED]:
                        self.run.note(connection, state=State.INTERRUPTED)
                    return
                self._frontier.explain_rest(connection, "the crawl's budget ran out before its turn")
                swept, missed = (
                    tallies.read(connection, self.run.id, kind) for kind in (Tally.SWEPT, Tally.MISSED)
                )
                if self._options.explore:
                    self.run.note(connection, state=State.DONE, finished_at=time.time())
            share = self._spider.operator_settings.crawl.hold_share
            self.ended = settle(
                self.store, self.run, swept.keys() - missed.keys(), share, self._options.is_filtered
            )
        finally:
            self.store.close()
