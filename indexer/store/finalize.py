"""Ends a run: finds the pages that it did not reach, has it judged, and applies what is not held."""

from collections.abc import Collection

from msgspec import msgpack
from sqlalchemy import ColumnElement, Connection, exists, func, select

from indexer.batching import batches
from indexer.errors import InputError
from indexer.model.visit import Outcome, Visit
from indexer.store import counters, history, removals
from indexer.store import pages as stored
from indexer.store.counters import CounterKind
from indexer.store.crawl_runs import FOLDER, CrawlRun, CrawlState, Harm, mark_checked, record
from indexer.store.crawl_tables import crawls, events, frontier, holds, pending_changes, skip_reasons, traps
from indexer.store.database import Store, now, streamed, upsert
from indexer.store.holds import judge, searchable_on
from indexer.store.tables import pages
from indexer.urls.scope import is_inside, is_same_site
from indexer.urls.subtrees import host_of

_NOTES_SECONDS, _EVENTS_SECONDS = 90 * 86400, 2 * 365 * 86400
_COUNTED_ANYWAY = 20_000
"""Counting a larger site's searchable pages would cost a run that saw few of them more than all else."""
_VISIT = msgpack.Decoder(Visit)


def finalize(
    store: Store, run: CrawlRun, swept: Collection[str], hold_share: float, filtered: bool = False
) -> history.Crawl:
    """Ends a run, which covered the roots `swept` in full. Several crawlers may finalize one run at once.

    A `filtered` run covered only what its options let through, so it misses only what a run like it found.
    """
    with store.writing() as connection:
        if run.is_open(connection):
            for root in swept:
                _defer_unreached(connection, run, root, filtered)
            judge(connection, run, {host_of(root) for root in swept}, hold_share)
            run.note(connection, state=CrawlState.JUDGED)
    _apply(store, (pending_changes.c.crawl_id == run.id) & pending_changes.c.hold_id.is_(None))
    with store.writing() as connection:
        if run.state(connection) is CrawlState.JUDGED:
            _finish(connection, run)
        return history.crawl(connection, run.id)


def approve(store: Store, hold_id: int) -> None:
    with store.reading() as connection:
        _check_hold(connection, hold_id)
    _apply(store, pending_changes.c.hold_id == hold_id)


def drop(connection: Connection, hold_id: int) -> None:
    _check_hold(connection, hold_id)
    connection.execute(pending_changes.delete().where(pending_changes.c.hold_id == hold_id))


def _check_hold(connection: Connection, hold_id: int) -> None:
    if hold_id not in {hold.id for hold in history.open_holds(connection)}:
        raise InputError(f"There is no hold {hold_id}. A later crawl may have taken its place.")


def _defer_unreached(connection: Connection, run: CrawlRun, root: str, filtered: bool) -> None:
    this = connection.execute(select(crawls).where(crawls.c.id == run.id)).one()
    is_folder = this.spider == FOLDER
    query = select(pages.c.id, pages.c.url, pages.c.digest).where(
        pages.c.host == host_of(root),
        pages.c.extractor_version.is_not(None),
        func.coalesce(pages.c.reached_at, 0) < this.started_at,
        pages.c.root.is_(None) if is_folder else pages.c.root.is_not(None),
    )
    if filtered:
        query = query.where(pages.c.crawl_id.in_(select(crawls.c.id).where(crawls.c.options == this.options)))
    reason = "the file is gone" if is_folder else "a complete crawl found no way to it"
    for batch in batches(row for row in streamed(connection, query) if is_inside(row.url, root)):
        # A copy on another site is no substitute: searches within this one would not find it.
        twins = select(pages.c.digest, pages.c.url).where(
            pages.c.digest.in_([row.digest for row in batch]),
            pages.c.reached_at >= this.started_at,
            ~exists().where(pending_changes.c.page_id == pages.c.id),
        )
        harmless = {None, *(digest for digest, url in connection.execute(twins) if is_same_site(url, root))}
        rows = [
            run.pending_row(
                key, Visit(url, Outcome.UNREACHED, reason), Harm.NONE if digest in harmless else Harm.LOSS
            )
            for key, url, digest in batch
        ]
        upsert(connection, pending_changes, rows)
        examined = sum(row.digest is not None for row in batch)
        counters.add(connection, run.id, CounterKind.HOST_EXAMINED, {host_of(root): examined})


def _apply(store: Store, chosen: ColumnElement[bool]) -> None:
    """Applies pending changes in short transactions, so that others can write meanwhile."""
    query = (
        select(pending_changes.c.page_id, pending_changes.c.crawl_id, pending_changes.c.visit)
        .where(chosen)
        .limit(100)
    )
    while True:
        with store.writing() as connection:
            rows = connection.execute(query).all()
            if not rows:
                return
            crawl_id, visits = rows[0].crawl_id, {key: _VISIT.decode(visit) for key, _, visit in rows}
            searchable = select(pages.c.id).where(pages.c.id.in_(visits), pages.c.digest.is_not(None))
            gone = [key for key in connection.scalars(searchable) if visits[key].outcome is not Outcome.KEPT]
            changed = [key for key, visit in visits.items() if visit.outcome is Outcome.KEPT]
            if gone:
                removals.keep(connection, removals.of_crawl(connection, crawl_id), gone)
            stored.save(connection, visits.values())
            mark_checked(connection, changed, changed=True)
            mark_checked(connection, list(visits.keys() - changed), changed=False)
            record(connection, crawl_id, [(key, "changed", "") for key in changed])
            record(connection, crawl_id, [(key, "gone", visits[key].reason) for key in gone])


def _finish(connection: Connection, run: CrawlRun) -> None:
    changes = counters.read(connection, run.id, CounterKind.CHANGE)
    visited = counters.read(connection, run.id, CounterKind.HOST_EXAMINED) + counters.read(
        connection, run.id, CounterKind.HOST_NEW
    )
    hosts = {*visited, *map(host_of, counters.read(connection, run.id, CounterKind.SWEPT))}
    is_counted = hosts and not _has_more_pages(connection, hosts, _COUNTED_ANYWAY + 20 * visited.total())
    good = changes["new"] + changes["changed"] + changes["unchanged"]
    # A crawl that was given somewhere to start must come back with a page; a refresh may find only a 404 due.
    had_start = counters.total(connection, run.id, CounterKind.FOUND) and run.spider(connection) != "refresh"
    has_failed = changes["stale"] > good or (not good and (changes["failed"] or had_start))
    state = CrawlState.FAILED if has_failed else CrawlState.DONE
    if connection.scalar(select(holds.c.id).where(holds.c.crawl_id == run.id).limit(1)):
        state = CrawlState.HELD
    moment = now(connection)
    if (connection.scalar(select(func.max(crawls.c.finished_at))) or 0) // 86400 != moment // 86400:
        _expire(connection, moment)
    run.note(
        connection,
        state=state,
        finished_at=moment,
        searchable=searchable_on(connection, hosts) if is_counted else None,
    )
    counters.forget_hosts(connection, run.id)
    connection.execute(frontier.delete().where(frontier.c.crawl_id == run.id))


def _has_more_pages(connection: Connection, hosts: Collection[str], limit: int) -> bool:
    for some in batches(hosts):
        rows = select(pages.c.id).where(pages.c.host.in_(some)).limit(limit + 1).subquery()
        if (limit := limit - connection.execute(select(func.count()).select_from(rows)).scalar_one()) < 0:
            return True
    return False


def _expire(connection: Connection, moment: float) -> None:
    """Once a day. A store that is left alone for years must not grow by its own bookkeeping."""
    connection.execute(skip_reasons.delete().where(skip_reasons.c.at < moment - _NOTES_SECONDS))
    connection.execute(traps.delete().where(traps.c.at < moment - _NOTES_SECONDS))
    first_kept = (
        select(events.c.id).where(events.c.at >= moment - _EVENTS_SECONDS).order_by(events.c.id).limit(1)
    )
    connection.execute(events.delete().where(events.c.id < first_kept.scalar_subquery()))
    removals.expire(connection)
    long_ago = crawls.c.finished_at < moment - _EVENTS_SECONDS
    for crawl_id in connection.scalars(crawls.delete().where(long_ago).returning(crawls.c.id)).all():
        counters.forget(connection, crawl_id)
