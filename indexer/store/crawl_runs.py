"""The row of one crawl or folder run: how it begins, shows that it is alive, and ends."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple, Self

from sqlalchemy import ColumnElement, Connection, func, select

from indexer.model.page import PageSource
from indexer.store import counters
from indexer.store.admin_tables import jobs
from indexer.store.crawl_tables import crawls, frontier, pending_changes
from indexer.store.database import has_other_writers, insert_one, now
from indexer.store.lease_owners import is_dead, is_on_this_machine, this_process

RESUME_SECONDS = 24 * 3600
"""After a longer break, what a crawl had fetched is no longer news, and it starts afresh."""
SILENT_SECONDS = 120
"""A running crawl writes every second. One on another machine that has not for so long was killed."""
FOLDER, PING = "folder", "ping"
UNORDERED = ("refresh", PING)
"""The spiders that only keep up with what earlier crawls have found."""


class CrawlState(StrEnum):
    RUNNING = "running"
    INTERRUPTED = "interrupted"
    JUDGED = "judged"
    """Its holds are decided, and the rest of its pending changes are being applied."""
    DONE = "done"
    FAILED = "failed"
    HELD = "held"
    DROPPED = "dropped"
    """It was held, and what it was held for was never applied. The row still says HELD."""
    ABANDONED = "abandoned"
    UNDONE = "undone"


class RunFacts(NamedTuple):
    spider: str
    start: str
    started_at: float
    ordered_at: float
    """When the operator ordered it. A refresh or a ping is no order to bring a removed page back, so it has 0."""

    @property
    def source(self) -> PageSource:
        return PageSource.FOLDER if self.spider == FOLDER else PageSource.CRAWL

    @property
    def is_awaited(self) -> bool:
        return self.spider == PING


@dataclass(frozen=True)
class CrawlRun:
    id: int

    @classmethod
    def begin(
        cls,
        connection: Connection,
        spider: str,
        start: str,
        options: str = "",
        started_at: float | None = None,
    ) -> Self:
        """Begins a run, in the place of any unfinished one like it."""
        options = options or start
        for earlier in cls._unfinished(connection, crawls.c.spider == spider, crawls.c.options == options):
            earlier.end(connection, CrawlState.ABANDONED)
        started_at = started_at or now(connection)
        new = crawls.insert().values(
            spider=spider,
            start=start,
            options=options,
            state=CrawlState.RUNNING,
            started_at=started_at,
            ordered_at=0 if spider in UNORDERED else started_at,
            active_at=now(connection),
            owner=this_process(),
        )
        return cls(insert_one(connection, new))

    @classmethod
    def _unfinished(cls, connection: Connection, *conditions: ColumnElement[bool]) -> list[Self]:
        query = select(crawls.c.id).where(crawls.c.finished_at.is_(None), *conditions)
        return [cls(key) for key in connection.scalars(query).all()]

    @classmethod
    def unfinished(cls, connection: Connection, spider: str, options: str) -> Self | None:
        """The run with these options that is going on, or was interrupted lately."""
        is_recent = crawls.c.active_at > now(connection) - RESUME_SECONDS
        found = cls._unfinished(connection, crawls.c.spider == spider, crawls.c.options == options, is_recent)
        return found[0] if found else None

    @classmethod
    def all_unfinished(cls, connection: Connection) -> list[tuple[Self, str]]:
        """The runs that have not ended, each with its start."""
        return [(run, run.facts(connection).start) for run in cls._unfinished(connection)]

    @classmethod
    def judged(cls, connection: Connection) -> list[Self]:
        return cls._unfinished(connection, crawls.c.state == CrawlState.JUDGED)

    def note(self, connection: Connection, **values: Any) -> None:
        """Sets columns of the run's row, and shows that this process is at work on it."""
        alive = {"active_at": now(connection), "owner": this_process()}
        connection.execute(crawls.update().where(crawls.c.id == self.id).values(alive | values))

    def note_job(self, connection: Connection, tag: str) -> None:
        """Names the job that runs it. The run counts as ordered when that job, or its schedule, was."""
        self.note(connection, job=tag)
        ordered_at = connection.scalar(select(jobs.c.ordered_at).where(jobs.c.tag == tag))
        if ordered_at is not None and ordered_at < self.facts(connection).ordered_at:
            self.note(connection, ordered_at=ordered_at)

    def end(self, connection: Connection, state: CrawlState, **values: Any) -> None:
        """Ends the run, and forgets what it had yet to do. What is held for it stays."""
        finished_at = func.coalesce(crawls.c.finished_at, now(connection))
        self.note(connection, state=state, finished_at=finished_at, **values)
        unjudged = pending_changes.c.crawl_id == self.id, pending_changes.c.hold_id.is_(None)
        connection.execute(pending_changes.delete().where(*unjudged))
        connection.execute(frontier.delete().where(frontier.c.crawl_id == self.id))
        counters.forget_hosts(connection, self.id)

    def lock(self, connection: Connection) -> None:
        """Keeps the run's other crawlers from its frontier and counters until the transaction ends.

        Pages are locked before it and never after, or two crawlers could wait for each other.
        """
        if has_other_writers(connection):
            connection.execute(select(crawls.c.id).where(crawls.c.id == self.id).with_for_update())

    def facts(self, connection: Connection) -> RunFacts:
        query = select(*(crawls.c[name] for name in RunFacts._fields)).where(crawls.c.id == self.id)
        return RunFacts(*connection.execute(query).one())

    def state(self, connection: Connection) -> CrawlState:
        """A run whose row is gone, as after a restore, counts as abandoned."""
        state = connection.scalar(select(crawls.c.state).where(crawls.c.id == self.id))
        return CrawlState(state or CrawlState.ABANDONED)

    def is_open(self, connection: Connection) -> bool:
        return self.state(connection) in (CrawlState.RUNNING, CrawlState.INTERRUPTED)


def is_running(connection: Connection, row: Any) -> bool:
    """Whether some process is at work on the run with this row, or may be: leases outlive a crawler for a minute."""
    moment = now(connection)
    if row.state in (CrawlState.RUNNING, CrawlState.JUDGED) and not is_dead(row.owner):
        # A folder run may be silent for long, over large files. On this machine its process can be looked for.
        patience = RESUME_SECONDS if is_on_this_machine(row.owner) else SILENT_SECONDS
        if row.active_at > moment - patience:
            return True
    leases = frontier.c.crawl_id == row.id, frontier.c.state == "leased", frontier.c.leased_until > moment
    return not all(map(is_dead, connection.scalars(select(frontier.c.owner).where(*leases).distinct()).all()))


def is_any_running(connection: Connection) -> bool:
    """Whether a crawl or a folder run is going on, or may be."""
    unfinished = connection.execute(select(crawls).where(crawls.c.finished_at.is_(None))).all()
    return any(is_running(connection, row) for row in unfinished)
