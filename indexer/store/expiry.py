"""Forgets old records, so that a store that is left alone for years does not grow by its own bookkeeping."""

from sqlalchemy import Connection, case, func, select

from indexer.store import counters, query_log, scans, thumbnails, versions
from indexer.store.crawl_runs import FOLDER, PING
from indexer.store.crawl_tables import crawls, events, pending_changes, skip_reasons, traps
from indexer.store.database import now

_NOTES_SECONDS = 90 * 86400
_EVENTS_SECONDS = 2 * 365 * 86400


def expire_daily(connection: Connection) -> None:
    """Does nothing if a crawl has ended today already."""
    moment = now(connection)
    if (connection.scalar(select(func.max(crawls.c.finished_at))) or 0) // 86400 == moment // 86400:
        return
    connection.execute(skip_reasons.delete().where(skip_reasons.c.at < moment - _NOTES_SECONDS))
    connection.execute(traps.delete().where(traps.c.at < moment - _NOTES_SECONDS))
    recent = select(events.c.id).where(events.c.at >= moment - _EVENTS_SECONDS)
    connection.execute(
        events.delete().where(events.c.id < recent.order_by(events.c.id).limit(1).scalar_subquery())
    )
    query_log.forget_before(connection, int(moment // 86400) - query_log.KEPT_DAYS)  # counting may be off
    versions.expire(connection, moment)
    scans.expire(connection, moment)
    thumbnails.drop_unused(connection)  # two crawlers may each have seen the other's page still have an image
    # A folder's last run tells where its pages are published.
    last_of_folders = select(func.max(crawls.c.id)).where(crawls.c.spider == FOLDER).group_by(crawls.c.start)
    kept_seconds = case((crawls.c.spider == PING, _NOTES_SECONDS), else_=_EVENTS_SECONDS)
    is_old = (
        crawls.c.finished_at < moment - kept_seconds,
        crawls.c.id.not_in(select(pending_changes.c.crawl_id)),
        crawls.c.id.not_in(last_of_folders),
    )
    for crawl_id in connection.scalars(select(crawls.c.id).where(*is_old)).all():
        connection.execute(crawls.delete().where(crawls.c.id == crawl_id))
        counters.forget(connection, crawl_id)
