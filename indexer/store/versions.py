"""Pages as they were before a crawl or the operator replaced or removed them."""

from collections.abc import Collection, Iterator, Sequence

from msgspec import msgpack
from sqlalchemy import ColumnElement, Connection, select

from indexer.model.page import Page, PageSource, PageState, Version
from indexer.model.visit import Outcome, Visit
from indexer.store import pages as stored_pages
from indexer.store.crawl_tables import removals, versions
from indexer.store.database import insert_new, now
from indexer.store.tables import pages

REMOVED_DAYS = 90
OVERWRITTEN_DAYS = 30
"""Text that gave way to newer text is kept less long, since some pages change at every crawl."""


def keep(connection: Connection, removal_id: int, changes: Sequence[tuple[Page, Page]]) -> None:
    """Sets aside a few hundred pages that are about to change, each given as it is and as it will be."""
    keys = [before.id for before, _ in changes]
    visits = stored_pages.as_visits(connection, keys)
    query = select(pages.c.id, pages.c.root, pages.c.anchor).where(pages.c.id.in_(keys))
    reach = {key: {"root": root, "anchor": anchor} for key, root, anchor in connection.execute(query)}
    rows = [
        {
            "removal_id": removal_id,
            "page_id": before.id,
            "state": before.state.value,
            "source": before.source.value,
            "changed_by": before.changed_by,
            "replaced_by": after.changed_by,
            "overwritten": after.has_text,
            "visit": msgpack.encode(visits[before.id]),
            **reach[before.id],
        }
        for before, after in changes
    ]
    insert_new(connection, versions, rows)
    count = removals.c["count"] + sum(before.is_searchable for before, _ in changes)
    connection.execute(removals.update().where(removals.c.id == removal_id).values(count=count))


def keep_absences(connection: Connection, removal_id: int, crawl_id: int, added: Sequence[Page]) -> None:
    """Notes that a few hundred pages had no text before a crawl. Only undoing the crawl needs to know."""
    rows = [
        {
            "removal_id": removal_id,
            "page_id": page.id,
            "state": PageState.ABSENT.value,
            "source": page.source.value,
            "replaced_by": crawl_id,
            "visit": msgpack.encode(Visit(page.url, Outcome.UNREACHED, f"crawl {crawl_id} was undone")),
        }
        for page in added
    ]
    insert_new(connection, versions, rows)


def page_ids(connection: Connection, removal_id: int) -> list[int]:
    return list(connection.scalars(select(versions.c.page_id).where(versions.c.removal_id == removal_id)))


def urls(connection: Connection, removal_id: int) -> list[str]:
    query = select(pages.c.url).where(versions.c.removal_id == removal_id, versions.c.page_id == pages.c.id)
    return list(connection.scalars(query))


def load(connection: Connection, removal_id: int, keys: Sequence[int]) -> dict[int, Version]:
    return dict(_versions(connection, versions.c.removal_id == removal_id, keys))


def of_undone(connection: Connection, keys: Sequence[int]) -> dict[tuple[int, int | None], Version]:
    """What earlier undos could not put back, since the page had changed again. By page and `replaced_by`."""
    undone = versions.c.removal_id.in_(select(removals.c.id).where(removals.c.undone))
    return {(key, version.replaced_by): version for key, version in _versions(connection, undone, keys)}


def _versions(
    connection: Connection, chosen: ColumnElement[bool], keys: Sequence[int]
) -> Iterator[tuple[int, Version]]:
    for row in connection.execute(select(versions).where(chosen, versions.c.page_id.in_(keys))).all():
        visit, state = msgpack.decode(row.visit, type=Visit), PageState(row.state)
        yield row.page_id, Version(visit, state, PageSource(row.source), row.changed_by, row.replaced_by)


def restore_reach(connection: Connection, removal_id: int, keys: Sequence[int]) -> None:
    """Lets `refresh` know restored pages as before. They count as reached, so that no running crawl misses them."""
    its = versions.c.removal_id == removal_id, versions.c.page_id == pages.c.id, pages.c.id.in_(keys)
    reach = {"root": versions.c.root, "anchor": versions.c.anchor, "reached_at": now(connection)}
    connection.execute(pages.update().where(*its).values(reach))


def delete(connection: Connection, removal_id: int, but: Collection[int]) -> None:
    for key in set(page_ids(connection, removal_id)).difference(but):
        connection.execute(versions.delete().filter_by(removal_id=removal_id, page_id=key))


def expire(connection: Connection, moment: float) -> None:
    for days, which in ((REMOVED_DAYS, ()), (OVERWRITTEN_DAYS, (versions.c.overwritten,))):
        old = select(removals.c.id).where(removals.c.at < moment - days * 86400)
        connection.execute(versions.delete().where(versions.c.removal_id.in_(old), *which))
    has_versions = select(versions.c.page_id).where(versions.c.removal_id == removals.c.id).exists()
    is_old = (removals.c.at < moment - REMOVED_DAYS * 86400) & removals.c.place.is_(None)
    is_spent = (removals.c.at < moment - OVERWRITTEN_DAYS * 86400) & removals.c.crawl_id.is_not(None)
    connection.execute(removals.delete().where(is_old | (is_spent & ~has_versions)))
