"""Saves the visits of one crawl or folder walk.

A new page is searchable at once. What would change or remove a searchable page is a pending change until the run has
ended, because only the whole run shows whether a site was edited or broke (see `finalize`).
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import Any, NamedTuple, Self

from msgspec import msgpack
from sqlalchemy import Connection, case, func, select

from indexer.batching import batches
from indexer.model.similarity import PageText
from indexer.model.visit import NOWHERE, Outcome, Via, Visit
from indexer.store import counters
from indexer.store import pages as stored
from indexer.store.counters import CounterKind
from indexer.store.crawl_tables import crawls, events, frontier, pending_changes
from indexer.store.database import has_other_writers, insert_new, now, upsert
from indexer.store.tables import copies, pages
from indexer.urls.identity import page_id
from indexer.urls.subtrees import host_of

RESUME_SECONDS = 24 * 3600
"""After a longer break, what a crawl had fetched is no longer news, and it starts afresh."""
FOLDER = "folder"
_RECENT = 5


class CrawlState(StrEnum):
    RUNNING = "running"
    INTERRUPTED = "interrupted"
    JUDGED = "judged"
    """Its holds are decided, and the rest of its pending changes is being applied."""
    DONE = "done"
    FAILED = "failed"
    HELD = "held"
    ABANDONED = "abandoned"


class Harm(IntEnum):
    NONE = 0
    """An edit; or a page that goes while its text stays at another address."""
    DOUBTFUL = 1
    """Little of the old page is left. It waits if its site is held, but is no reason for a hold."""
    LOSS = 2


class Reach(NamedTuple):
    """How a crawler came to a page: `pages.root` and `pages.anchor`."""

    root: str | None = None
    anchor: Via | None = None


@dataclass(frozen=True)
class CrawlRun:
    id: int

    @classmethod
    def begin(cls, connection: Connection, spider: str, start: str, options: str = "") -> Self:
        """Takes the place of any unfinished run like it."""
        options = options or start
        same = (crawls.c.spider == spider) & (crawls.c.options == options)
        for key in connection.scalars(select(crawls.c.id).where(same, crawls.c.finished_at.is_(None))).all():
            connection.execute(
                pending_changes.delete().where(
                    pending_changes.c.crawl_id == key, pending_changes.c.hold_id.is_(None)
                )
            )
            connection.execute(frontier.delete().where(frontier.c.crawl_id == key))
            cls(key).note(connection, state=CrawlState.ABANDONED, finished_at=now(connection))
        moment = now(connection)
        new = crawls.insert().values(
            spider=spider,
            start=start,
            options=options,
            state=CrawlState.RUNNING,
            started_at=moment,
            active_at=moment,
        )
        return cls(connection.execute(new.returning(crawls.c.id)).scalar_one())

    @classmethod
    def unfinished(cls, connection: Connection, spider: str, options: str) -> Self | None:
        """The run with these options that is going on, or was interrupted lately."""
        key = connection.scalar(
            select(crawls.c.id).where(
                crawls.c.spider == spider,
                crawls.c.options == options,
                crawls.c.finished_at.is_(None),
                crawls.c.active_at > now(connection) - RESUME_SECONDS,
            )
        )
        return None if key is None else cls(key)

    def note(self, connection: Connection, **values: Any) -> None:
        """Sets columns of the run's row, and shows that it is alive."""
        connection.execute(
            crawls.update().where(crawls.c.id == self.id).values(active_at=now(connection), **values)
        )

    def lock(self, connection: Connection) -> None:
        """Keeps the run's other crawlers from its frontier and counters until the transaction ends.

        Pages are locked before it and never after, or two crawlers could wait for each other.
        """
        if has_other_writers(connection):
            connection.execute(select(crawls.c.id).where(crawls.c.id == self.id).with_for_update())

    def state(self, connection: Connection) -> CrawlState:
        return CrawlState(
            connection.execute(select(crawls.c.state).where(crawls.c.id == self.id)).scalar_one()
        )

    def spider(self, connection: Connection) -> str:
        return str(connection.scalar(select(crawls.c.spider).where(crawls.c.id == self.id)))

    def is_open(self, connection: Connection) -> bool:
        return self.state(connection) in (CrawlState.RUNNING, CrawlState.INTERRUPTED)

    def save(self, connection: Connection, visits: Sequence[Visit]) -> None:
        self.save_reached(connection, [(page_id(visit.url), visit, Reach()) for visit in visits])

    def save_reached(self, connection: Connection, reached: Sequence[tuple[int, Visit, Reach]]) -> None:
        if has_other_writers(connection):
            _lock_pages(connection, {key: visit for key, visit, _ in reached})
        for batch in batches(reached):
            self._save(connection, {key: visit for key, visit, _ in batch})
            self._mark_reached(connection, batch)
        if reached:
            self.note(connection, recent=[visit.url for _, visit, _ in reached[-_RECENT:]])

    def _save(self, connection: Connection, visits: dict[int, Visit]) -> None:
        query = select(pages.c.id, pages.c.digest, pages.c.private, pages.c.host).where(
            pages.c.id.in_(visits)
        )
        before = {key: rest for key, *rest in connection.execute(query) if rest[0] is not None}
        direct: dict[int, Visit] = {}
        waiting: dict[int, Visit] = {}
        unchanged, events_due = [], []
        changes: Counter[str] = Counter()
        examined: Counter[str] = Counter()
        new: Counter[str] = Counter()
        for key, visit in visits.items():
            digest = visit.copy.digest if visit.copy else None
            if visit.outcome is Outcome.UNCHANGED:
                unchanged.append(key)
            elif visit.outcome is Outcome.FAILED:
                direct[key] = visit
                changes.update(failed=1, stale=key in before)
                continue
            if key not in before:
                if visit.outcome is not Outcome.UNCHANGED:
                    direct[key] = visit
                if digest is not None:
                    new[host_of(visit.url)] += 1
                    events_due.append((key, "new", ""))
                continue
            old_digest, was_private, host = before[key]
            examined[host] += 1
            if visit.outcome is Outcome.UNCHANGED:
                changes["unchanged"] += 1
            elif digest == old_digest:
                direct[key] = visit
                changes["unchanged"] += 1
            elif digest is not None and visit.private and not was_private:  # privacy cannot wait
                direct[key] = visit
                events_due.append((key, "changed", "it is now private"))
            elif visit.outcome is not Outcome.OFF_TOPIC:
                waiting[key] = visit

        stored.save(connection, direct.values())
        self._defer(connection, waiting)
        if failed := [key for key, visit in direct.items() if visit.outcome is Outcome.FAILED]:
            # A redirect that has turned out to be a circle.
            connection.execute(
                pending_changes.delete().where(
                    pending_changes.c.page_id.in_(failed), pending_changes.c.crawl_id == self.id
                )
            )
        _confirm(connection, unchanged)
        answered = [
            *unchanged,
            *(key for key, visit in direct.items() if visit.outcome is not Outcome.FAILED),
        ]
        mark_checked(connection, answered, changed=False)
        self.lock(connection)
        record(connection, self.id, events_due)
        counters.add(connection, self.id, CounterKind.CHANGE, changes)
        counters.add(connection, self.id, CounterKind.HOST_EXAMINED, examined)
        counters.add(connection, self.id, CounterKind.HOST_NEW, new)

    def _defer(self, connection: Connection, visits: dict[int, Visit]) -> None:
        if visits:
            query = select(copies.c.page_id, copies.c.content, copies.c.links).where(
                copies.c.page_id.in_(visits)
            )
            rows = [
                self.pending_row(key, visits[key], Harm.LOSS) | _weigh(visits[key], content, links)
                for key, content, links in connection.execute(query).all()
            ]
            upsert(connection, pending_changes, rows)

    def pending_row(self, key: int, visit: Visit, harm: Harm) -> dict[str, Any]:
        return {
            "page_id": key,
            "crawl_id": self.id,
            "hold_id": None,
            "host": host_of(visit.url),
            "harm": harm,
            "reason": visit.reason,
            "old_stamp": None,
            "new_stamp": None,
            "redirect_id": page_id(visit.redirect) if visit.redirect else None,
            "visit": msgpack.encode(visit),
        }

    def _mark_reached(self, connection: Connection, reached: Sequence[tuple[int, Visit, Reach]]) -> None:
        groups: defaultdict[Reach, list[int]] = defaultdict(list)
        for key, _, reach in reached:
            groups[reach].append(key)
        for (root, anchor), keys in groups.items():
            # A partial crawl takes nothing away from what a whole one established.
            values = {"root": func.coalesce(pages.c.root, root) if root == NOWHERE else root}
            update = pages.update().where(pages.c.id.in_(keys)).values(values)
            if anchor is not None:
                update = update.values(anchor=anchor)
            connection.execute(update.values(crawl_id=self.id, reached_at=now(connection)))


def _lock_pages(connection: Connection, visits: dict[int, Visit]) -> None:
    """Two crawls may come to one page at once. A new page gets a blank row to lock, which saving fills in."""
    blank = {"outcome": Outcome.WAITING, "reason": "", "visited_at": 0}
    for keys in batches(sorted(visits)):
        rows = [
            blank | {"id": key, "url": visits[key].url, "host": host_of(visits[key].url)}
            for key in keys
            if visits[key].outcome is not Outcome.UNCHANGED
        ]
        insert_new(connection, pages, rows)
        connection.execute(
            select(pages.c.id).where(pages.c.id.in_(keys)).order_by(pages.c.id).with_for_update()
        )


def _weigh(visit: Visit, content: bytes, links: bytes) -> dict[str, Any]:
    """How a page's new text compares with the old; nothing if it has no text any more."""
    if visit.copy is None or visit.copy.digest is None:
        return {}
    old, new = PageText.of(content), PageText.of(visit.copy.content)
    had, has = len(stored.unpack_links(links)), len(visit.links)
    if len(old.text) > 10 * len(new.text) + (200 if new.text else 0):
        harm, reason = Harm.LOSS, "it lost nearly all its text"
    elif old.survives_in(new) and 2 * has >= had:
        harm, reason = Harm.NONE, ""
    else:
        replaced = had and not has and old.title != new.title
        harm, reason = Harm.LOSS if replaced else Harm.DOUBTFUL, f"it became “{new.title}”"
    return {
        "harm": harm,
        "reason": reason,
        "old_stamp": old.signature(visit.url),
        "new_stamp": new.signature(visit.url),
    }


def _confirm(connection: Connection, keys: Sequence[int]) -> None:
    """Pages that have not changed: if their last visit failed, that is over."""
    if keys:
        outcome = pages.c.outcome + ""  # keeps the planner on the primary key
        failed = pages.update().where(pages.c.id.in_(keys), outcome.in_([Outcome.FAILED, Outcome.WAITING]))
        connection.execute(failed.where(pages.c.digest.is_not(None)).values(outcome=Outcome.KEPT, reason=""))
        connection.execute(failed.values(outcome=Outcome.NOINDEX, reason="the page asks not to be indexed"))


def mark_checked(connection: Connection, keys: Sequence[int], changed: bool) -> None:
    """The pages are as their site has them. Whatever an earlier crawl left pending for them is out of date."""
    if keys:
        step = pages.c.revisit_level + (1 if changed else -1)
        level = case((step < 0, 0), (step > 4, 4), else_=step)
        connection.execute(
            pages.update().where(pages.c.id.in_(keys)).values(checked_at=now(connection), revisit_level=level)
        )
        connection.execute(pending_changes.delete().where(pending_changes.c.page_id.in_(keys)))


def record(connection: Connection, crawl_id: int | None, happened: Sequence[tuple[int, str, str]]) -> None:
    """Adds a page id, a kind of event and a reason to the history."""
    if happened:
        common = {"crawl_id": crawl_id, "at": now(connection)}
        rows = [common | {"page_id": key, "kind": kind, "reason": reason} for key, kind, reason in happened]
        connection.execute(events.insert(), rows)
        if crawl_id is not None:
            counters.add(connection, crawl_id, CounterKind.CHANGE, Counter(kind for _, kind, _ in happened))
