"""What crawls are doing and have done, and the history of each page."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, exists, func, select

from indexer.errors import InputError
from indexer.model.visit import Outcome
from indexer.store import counters
from indexer.store.counters import CounterKind
from indexer.store.crawl_runs import PING, CrawlState, is_running
from indexer.store.crawl_tables import crawls, events, frontier, holds, pending_changes
from indexer.store.database import now
from indexer.store.tables import pages

_IS_LISTED = (crawls.c.spider != PING) | (crawls.c.state == CrawlState.HELD)
"""Each ping is a run, and they would crowd out the crawls."""


class Hold(Struct, frozen=True):
    id: int
    crawl_id: int
    site: str
    reason: str
    count: int
    at: float


class Crawl(Struct, frozen=True):
    id: int
    spider: str
    start: str
    job: str | None
    state: str
    started_at: float
    finished_at: float | None
    searchable: int | None
    """On the hosts that it visited, once it had ended; None if it visited none, or little of a large one."""
    new: int
    changed: int
    unchanged: int
    gone: int
    closed: int
    failed: int
    holds: list[Hold]


class Progress(Struct, frozen=True):
    crawl: Crawl
    levels: list[tuple[int, int, int]]
    """Depth, URLs done, and URLs found."""
    outcomes: dict[str, int]
    recent: list[str]


class Event(Struct, frozen=True):
    crawl_id: int | None
    url: str
    kind: str
    reason: str
    at: float


def latest(connection: Connection, limit: int, skipped: int = 0) -> list[Crawl]:
    query = select(crawls).where(_IS_LISTED).order_by(crawls.c.id.desc()).offset(skipped).limit(limit)
    return _crawls(connection, connection.execute(query).all())


def count(connection: Connection) -> int:
    return connection.execute(select(func.count()).select_from(crawls).where(_IS_LISTED)).scalar_one()


def site_options(connection: Connection) -> list[str]:
    """The distinct options, as JSON, of the site crawls that have neither failed nor been undone."""
    counted = crawls.c.state.not_in([CrawlState.FAILED, CrawlState.UNDONE])
    return list(
        connection.scalars(select(crawls.c.options).where(crawls.c.spider == "site", counted).distinct())
    )


def crawl(connection: Connection, crawl_id: int) -> Crawl:
    if not (
        rows := 0 < crawl_id < 2**63
        and connection.execute(select(crawls).where(crawls.c.id == crawl_id)).all()
    ):
        raise InputError(f"There is no crawl {crawl_id}.")
    return _crawls(connection, rows)[0]


def _crawls(connection: Connection, rows: Any) -> list[Crawl]:
    found, waiting = [], open_holds(connection)
    for row in rows:
        changes, state = counters.read(connection, row.id, CounterKind.CHANGE), row.state
        if state in (CrawlState.RUNNING, CrawlState.JUDGED):
            state = CrawlState.RUNNING if is_running(row, now(connection)) else CrawlState.INTERRUPTED
        found.append(
            Crawl(
                **{name: getattr(row, name) for name in ("id", "spider", "start", "job", "searchable")},
                state=str(state),
                started_at=row.started_at,
                finished_at=row.finished_at,
                new=changes["new"],
                changed=changes["changed"],
                unchanged=changes["unchanged"],
                gone=changes["gone"],
                closed=changes["closed"],
                failed=changes["failed"],
                holds=[hold for hold in waiting if hold.crawl_id == row.id],
            )
        )
    return found


def progress(connection: Connection, job: str) -> Progress | None:
    row = connection.execute(select(crawls).where(crawls.c.job == job).order_by(crawls.c.id.desc())).first()
    if row is None:
        return None
    found, done = (counters.read(connection, row.id, kind) for kind in (CounterKind.FOUND, CounterKind.DONE))
    return Progress(
        _crawls(connection, [row])[0],
        sorted((int(depth), done[depth], total) for depth, total in found.items()),
        dict(+counters.read(connection, row.id, CounterKind.OUTCOME)),
        row.recent or [],
    )


def explored(connection: Connection, crawl_id: int) -> list[str]:
    kept = frontier.c.state.in_([Outcome.KEPT, Outcome.UNCHANGED])
    return sorted(connection.scalars(select(frontier.c.url).where(frontier.c.crawl_id == crawl_id, kept)))


def open_holds(connection: Connection) -> list[Hold]:
    counted = select(pending_changes.c.hold_id, func.count().label("pages")).where(
        pending_changes.c.hold_id > 0
    )
    counts = counted.group_by(pending_changes.c.hold_id).subquery()
    query = select(holds.c.id, holds.c.crawl_id, holds.c.site, holds.c.reason, counts.c.pages, holds.c.at)
    query = query.join(counts, counts.c.hold_id == holds.c.id).order_by(holds.c.id)
    return [Hold(*row) for row in connection.execute(query)]


def held_pages(connection: Connection, hold_id: int, limit: int) -> list[tuple[str, str]]:
    query = select(pages.c.url, pending_changes.c.reason).join(
        pending_changes, pending_changes.c.page_id == pages.c.id
    )
    rows = connection.execute(query.where(pending_changes.c.hold_id == hold_id).limit(limit))
    return sorted((url, reason or "its text changed") for url, reason in rows)


def changes(connection: Connection, crawl_id: int, limit: int, kind: str | None) -> list[Event]:
    """Unchanged pages leave no event: they are listed only until another crawl reaches them."""
    its = events.c.crawl_id == crawl_id
    if kind == "unchanged":
        query = select(pages.c.url, pages.c.reached_at).where(
            pages.c.crawl_id == crawl_id,
            pages.c.outcome == Outcome.KEPT,
            ~exists().where(its, events.c.page_id == pages.c.id),
            ~exists().where(pending_changes.c.page_id == pages.c.id),
        )
        return [Event(crawl_id, url, kind, "", at) for url, at in connection.execute(query.limit(limit))]
    return _events(connection, its & (events.c.kind == kind) if kind else its, limit)


def record(connection: Connection, crawl_id: int | None, happened: Sequence[tuple[int, str, str]]) -> None:
    """Adds a page id, a kind of event and a reason to the history."""
    common = {"crawl_id": crawl_id, "at": now(connection)}
    rows = [common | {"page_id": key, "kind": kind, "reason": reason} for key, kind, reason in happened]
    connection.execute(events.insert(), rows)


def added_by(connection: Connection, crawl_id: int) -> set[int]:
    return set(connection.scalars(select(events.c.page_id).filter_by(crawl_id=crawl_id, kind="new")))


def last_change(connection: Connection) -> int | None:
    """Differs once any page has come, changed or gone."""
    key: int | None = connection.scalar(select(func.max(events.c.id)))
    return key


def of_page(connection: Connection, key: int, limit: int) -> list[Event]:
    return _events(connection, events.c.page_id == key, limit)


def _events(connection: Connection, chosen: ColumnElement[bool], limit: int) -> list[Event]:
    """The newest first."""
    query = select(events.c.crawl_id, pages.c.url, events.c.kind, events.c.reason, events.c.at)
    query = query.join(pages, pages.c.id == events.c.page_id).where(chosen)
    return [Event(*row) for row in connection.execute(query.order_by(events.c.id.desc()).limit(limit))]
