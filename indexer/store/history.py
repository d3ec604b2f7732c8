"""What crawls are doing and have done, and the history of each page."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec import DecodeError, Struct, json
from sqlalchemy import ColumnElement, Connection, exists, func, select

from indexer.batching import batches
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


class CrawlOptions(Struct, frozen=True):
    """What a crawler was told, as far as the admin needs it."""

    start: str
    depth: int | None = None
    max_pages: int | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    explore: bool = False

    @property
    def is_for_a_site(self) -> bool:
        """Neither exploring nor reindexing one page is."""
        return not self.explore and self.depth != 0


class Crawl(Struct, frozen=True):
    id: int
    spider: str
    start: str
    job: str | None
    state: str
    started_at: float
    active_at: float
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


def latest(connection: Connection, limit: int) -> list[Crawl]:
    query = select(crawls).where(_IS_LISTED).order_by(crawls.c.id.desc()).limit(limit)
    return _crawls(connection, connection.execute(query).all())


def ids(connection: Connection, wanted: Callable[[str, str], bool] | None = None) -> list[int]:
    """The crawls whose spider and start pass the test, the newest first."""
    rows = connection.execute(
        select(crawls.c.id, crawls.c.spider, crawls.c.start).where(_IS_LISTED).order_by(crawls.c.id.desc())
    )
    return [key for key, spider, start in rows if wanted is None or wanted(spider, start)]


def by_id(connection: Connection, keys: Sequence[int]) -> list[Crawl]:
    """The newest first."""
    found = []
    for some in batches(sorted(keys, reverse=True)):
        query = select(crawls).where(crawls.c.id.in_(some)).order_by(crawls.c.id.desc())
        found += _crawls(connection, connection.execute(query).all())
    return found


def last_of_jobs(connection: Connection, tags: Sequence[str]) -> dict[str, int]:
    """The id of the crawl that each job started or resumed last, by the job's tag."""
    query = select(crawls.c.job, func.max(crawls.c.id)).group_by(crawls.c.job)
    return {
        tag: key
        for some in batches(tags)
        for tag, key in connection.execute(query.where(crawls.c.job.in_(some)))
    }


def site_crawls(connection: Connection, only_sound: bool) -> list[tuple[int, CrawlOptions]]:
    """For each way in which a site has been crawled: the last such crawl and its options. The newest come first.

    Sound crawls have neither failed nor been undone.
    """
    query = select(func.max(crawls.c.id), crawls.c.options).where(crawls.c.spider == "site")
    if only_sound:
        query = query.where(crawls.c.state.not_in([CrawlState.FAILED, CrawlState.UNDONE]))
    found = []
    for key, stored in sorted(map(tuple, connection.execute(query.group_by(crawls.c.options))), reverse=True):
        try:
            options = json.decode(stored, type=CrawlOptions)
        except DecodeError:  # a run that no crawler began has only its address here
            options = CrawlOptions(stored)
        if options.is_for_a_site:
            found.append((key, options))
    return found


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
        changes = counters.read(connection, row.id, CounterKind.CHANGE)
        its_holds = [hold for hold in waiting if hold.crawl_id == row.id]
        found.append(
            Crawl(
                **{name: getattr(row, name) for name in ("id", "spider", "start", "job", "searchable")},
                state=str(_state(connection, row, bool(its_holds))),
                started_at=row.started_at,
                active_at=row.active_at,
                finished_at=row.finished_at,
                new=changes["new"],
                changed=changes["changed"],
                unchanged=changes["unchanged"],
                gone=changes["gone"],
                closed=changes["closed"],
                failed=changes["failed"],
                holds=its_holds,
            )
        )
    return found


def _state(connection: Connection, row: Any, has_holds: bool) -> CrawlState:
    """The state as it is now. The row does not know that its process was killed, or that its holds were decided."""
    if row.state in (CrawlState.RUNNING, CrawlState.JUDGED):
        return CrawlState.RUNNING if is_running(connection, row) else CrawlState.INTERRUPTED
    if has_holds:
        return CrawlState.HELD
    if row.state == CrawlState.HELD:
        is_approved = connection.scalar(select(exists().where(holds.c.crawl_id == row.id, holds.c.approved)))
        return CrawlState.DONE if is_approved else CrawlState.DROPPED
    return CrawlState(row.state)


def progress(connection: Connection, job: str) -> Progress | None:
    row = connection.execute(select(crawls).where(crawls.c.job == job).order_by(crawls.c.id.desc())).first()
    if row is None:
        return None
    found, done = (counters.read(connection, row.id, kind) for kind in (CounterKind.FOUND, CounterKind.DONE))
    return Progress(
        _crawls(connection, [row])[0],
        sorted((int(depth), done[depth], total) for depth, total in found.items()),
        dict(counters.outcomes(connection, row.id)),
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


def held_urls(connection: Connection, hold_id: int) -> list[str]:
    query = select(pages.c.url).where(
        pending_changes.c.page_id == pages.c.id, pending_changes.c.hold_id == hold_id
    )
    return list(connection.scalars(query))


def changed_urls(connection: Connection, crawl_id: int) -> list[str]:
    """The pages that a crawl has changed, or is held for."""
    changed = select(pages.c.url).where(events.c.page_id == pages.c.id, events.c.crawl_id == crawl_id)
    held = select(pages.c.url).where(
        pending_changes.c.page_id == pages.c.id, pending_changes.c.crawl_id == crawl_id
    )
    return list(connection.scalars(changed.union(held)))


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
