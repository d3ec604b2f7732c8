"""A crawl's URLs: queued, leased to a crawler, or done.

"Save the page, queue its links, release its lease" is one transaction, so a crawl that is killed resumes
with nothing lost. Crawlers that write alongside each other call `CrawlRun.lock` before they change anything here:
budgets and levels depend on all of a crawl's leases, so skipping locked rows would not do.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, func, select

from indexer.batching import batches
from indexer.model.visit import FrontierEntry, Outcome, Via
from indexer.store import counters, reports
from indexer.store.counters import CounterKind
from indexer.store.crawl_tables import crawls, frontier
from indexer.store.database import insert_plain, now
from indexer.store.lease_owners import LEASE_SECONDS, is_dead, this_process
from indexer.urls.subtrees import host_of

QUEUED, LEASED = "queued", "leased"
_ENTRY_COLUMNS = [frontier.c.page_id, *(frontier.c[name] for name in FrontierEntry._fields[1:])]
_INSERTED_COLUMNS = ["crawl_id", *(column.name for column in _ENTRY_COLUMNS), "state"]
# On the bare column, the states would tempt the planner to walk the whole queue.
_IS_OPEN = (frontier.c.state + "").in_([LEASED, QUEUED])


@dataclass(frozen=True)
class Frontier:
    crawl_id: int
    by_turns: bool = False
    """Whether hosts take turns: a URL's priority is then its number among those of its host."""
    owner: str = field(default_factory=this_process)

    def add(self, connection: Connection, entries: Iterable[FrontierEntry]) -> None:
        """Queues new URLs. A queued one may move up; only a redirect back to it repeats one that is done."""
        for batch in batches(entries):
            query = select(
                frontier.c.page_id, frontier.c.id, frontier.c.state, frontier.c.priority, frontier.c.depth
            )
            rows = connection.execute(query.where(self._among([entry.id for entry in batch]))).all()
            known = {row.page_id: row for row in rows}
            new: dict[int, FrontierEntry] = {}
            sooner = []
            for entry in batch:
                if (row := known.get(entry.id)) is None:
                    if entry.id not in new or entry.priority < new[entry.id].priority:
                        new[entry.id] = entry
                elif row.state == QUEUED:
                    if entry.priority < row.priority and not self.by_turns:
                        sooner.append(
                            {"row": row.id, "sooner": entry.priority, "fewer": entry.off_topic_hops}
                        )
                elif entry.id in entry.redirect_chain and row.state == Outcome.REDIRECT:
                    self._forget(connection, known.pop(entry.id))
                    new[entry.id] = entry
            if sooner:
                later = (frontier.c.id == bindparam("row")) & (frontier.c.priority > bindparam("sooner"))
                moved = (
                    frontier.update()
                    .where(later)
                    .values(priority=bindparam("sooner"), off_topic_hops=bindparam("fewer"))
                )
                connection.execute(moved, sooner)
            if new:
                self._insert(connection, list(new.values()))

    def _insert(self, connection: Connection, entries: list[FrontierEntry]) -> None:
        if self.by_turns:
            hosts = [host_of(entry.url) for entry in entries]
            per_host = counters.read(connection, self.crawl_id, CounterKind.HOST_FOUND, set(hosts))
            for n, host in enumerate(hosts):
                entries[n] = entries[n]._replace(priority=0 if entries[n].redirect_chain else per_host[host])
                per_host[host] += 1
            counters.add(connection, self.crawl_id, CounterKind.HOST_FOUND, Counter(hosts))
        rows = []
        for key, url, root, depth, via, redirect_chain, priority, hops in entries:
            chain = " ".join(map(str, redirect_chain))
            rows.append((self.crawl_id, key, url, root, depth, int(via), chain, priority, hops, QUEUED))
        insert_plain(connection, frontier, rows, _INSERTED_COLUMNS)
        depths = Counter(str(entry.depth) for entry in entries)
        counters.add(connection, self.crawl_id, CounterKind.FOUND, depths)

    def _forget(self, connection: Connection, row: Any) -> None:
        connection.execute(frontier.delete().where(frontier.c.id == row.id))
        counters.add(connection, self.crawl_id, CounterKind.FOUND, {str(row.depth): -1})
        counters.add(connection, self.crawl_id, CounterKind.DONE, {str(row.depth): -1})
        counters.add(connection, self.crawl_id, CounterKind.OUTCOME, {row.state: -1})

    def lease(self, connection: Connection, count: int, by_level: bool) -> list[FrontierEntry]:
        """Leases the most urgent queued URLs. `by_level` waits until the level above is done, so depths are exact."""
        query = (
            select(*_ENTRY_COLUMNS)
            .where(self._in(QUEUED))
            .order_by(frontier.c.priority, frontier.c.id)
            .limit(count)
        )
        entries = []
        for key, url, root, depth, via, chain, priority, hops in connection.execute(query).all():
            redirect_chain = tuple(map(int, chain.split()))
            entries.append(FrontierEntry(key, url, root, depth, Via(via), redirect_chain, priority, hops))
        if by_level and entries:
            level = connection.scalar(select(func.min(frontier.c.depth)).where(self._in(LEASED)))
            level = entries[0].depth if level is None else min(level, entries[0].depth)
            entries = [entry for entry in entries if entry.depth == level]
        if entries:
            chosen = frontier.update().where(self._among([entry.id for entry in entries]))
            connection.execute(
                chosen.values(state=LEASED, owner=self.owner, leased_until=now(connection) + LEASE_SECONDS)
            )
        return entries

    def complete(self, connection: Connection, outcomes: Iterable[tuple[int, Outcome]]) -> None:
        """Marks URLs as done. If a lease had lapsed and another crawler has done the URL too, it counts once."""
        by_outcome: defaultdict[str, list[int]] = defaultdict(list)
        for key, outcome in outcomes:
            by_outcome[outcome.value].append(key)
        done: Counter[str] = Counter()
        amounts: Counter[str] = Counter()
        for state, keys in by_outcome.items():
            for batch in batches(keys):
                still_open = self._among(batch) & _IS_OPEN
                depths = connection.scalars(
                    select(frontier.c.depth).where(still_open).with_for_update()
                ).all()
                connection.execute(frontier.update().where(still_open).values(state=state))
                done.update(map(str, depths))
                amounts[state] += len(depths)
        counters.add(connection, self.crawl_id, CounterKind.DONE, done)
        counters.add(connection, self.crawl_id, CounterKind.OUTCOME, amounts)

    def renew(self, connection: Connection) -> None:
        """Extends this crawler's leases, and queues again those of crawlers that are dead or silent."""
        leased, moment = frontier.update().where(self._in(LEASED)), now(connection)
        connection.execute(
            leased.where(frontier.c.owner == self.owner).values(leased_until=moment + LEASE_SECONDS)
        )
        owners = connection.scalars(select(frontier.c.owner).where(self._in(LEASED)).distinct())
        lapsed = (frontier.c.leased_until < moment) | frontier.c.owner.in_(list(filter(is_dead, owners)))
        connection.execute(leased.where(lapsed).values(state=QUEUED))

    def release(self, connection: Connection, keeping: Collection[int] = ()) -> None:
        """Queues again whatever this crawler holds."""
        held = self._in(LEASED) & (frontier.c.owner == self.owner) & frontier.c.page_id.not_in(keeping)
        connection.execute(frontier.update().where(held).values(state=QUEUED))

    def undone(self, connection: Connection, keys: Iterable[int]) -> set[int]:
        query = select(frontier.c.page_id).where(_IS_OPEN)
        return {key for batch in batches(keys) for key in connection.scalars(query.where(self._among(batch)))}

    def counts(self, connection: Connection) -> Counter[str]:
        """Counts the URLs by state, in a time that does not grow with the crawl."""
        counts = counters.read(connection, self.crawl_id, CounterKind.OUTCOME)
        counts[LEASED] = connection.scalar(select(func.count()).where(self._in(LEASED))) or 0
        found = counters.total(connection, self.crawl_id, CounterKind.FOUND)
        counts[QUEUED] = found - counts.total()
        return counts

    def leased_urls(self, connection: Connection) -> list[str]:
        return list(connection.scalars(select(frontier.c.url).where(self._in(LEASED))))

    def urls_and_roots(self, connection: Connection, keys: Sequence[int]) -> list[tuple[str, str]]:
        """The URL and root of each of a few entries, in the order of the keys."""
        query = select(frontier.c.page_id, frontier.c.url, frontier.c.root).where(self._among(keys))
        found = {key: (url, root) for key, url, root in connection.execute(query)}
        return [found[key] for key in keys if key in found]

    def explain_rest(self, connection: Connection, reason: str) -> None:
        """Notes why the URLs that are still queued will not be fetched."""
        reports.note_skip_reason_of_all(
            connection, select(frontier.c.page_id).where(self._in(QUEUED)), reason
        )

    def _among(self, keys: Sequence[int]) -> ColumnElement[bool]:
        return (frontier.c.crawl_id == self.crawl_id) & frontier.c.page_id.in_(keys)

    def _in(self, state: str) -> ColumnElement[bool]:
        return (frontier.c.crawl_id == self.crawl_id) & (frontier.c.state == state)


def forget_ended(connection: Connection, seconds_ago: float) -> None:
    """Deletes the frontiers of crawls that ended long ago. An exploration keeps its own until then, as its result."""
    ended = select(crawls.c.id).where(crawls.c.finished_at < now(connection) - seconds_ago)
    connection.execute(frontier.delete().where(frontier.c.crawl_id.in_(ended)))
