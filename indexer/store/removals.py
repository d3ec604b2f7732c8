"""The list of what can be undone: the operator's removals, and what each crawl removed or overwrote."""

from collections.abc import Collection
from typing import Any

from msgspec import Struct, convert, to_builtins
from sqlalchemy import Connection, Select, exists, select

from indexer.errors import InputError
from indexer.model.rules import EXCLUDED, Deletion
from indexer.store.crawl_runs import PING
from indexer.store.crawl_tables import crawls, removals
from indexer.store.database import insert_one, now
from indexer.store.jobs import Schedule
from indexer.store.versions import REMOVED_DAYS


class Removal(Struct, frozen=True):
    id: int
    url: str
    reason: str
    count: int
    """Pages that were searchable."""
    at: float
    undone: bool
    crawl_id: int | None
    schedules: list[Schedule]
    """Those that were deleted with a site."""


def _removal(row: Any) -> Removal:
    fields = {name: row[name] for name in Removal.__struct_fields__}
    return convert(fields | {"schedules": row["schedules"] or []}, Removal)


def _undoable(connection: Connection) -> Select[Any]:
    """An older removal is kept only as a deletion."""
    return select(removals).where(removals.c.at >= now(connection) - REMOVED_DAYS * 86400)


def latest(connection: Connection, limit: int | None) -> list[Removal]:
    """Without those of pings, which would crowd out the others."""
    is_of_a_ping = exists().where(crawls.c.id == removals.c.crawl_id, crawls.c.spider == PING)
    query = _undoable(connection).where(~is_of_a_ping).order_by(removals.c.id.desc()).limit(limit)
    return list(map(_removal, connection.execute(query).mappings()))


def find(connection: Connection, removal_id: int) -> Removal:
    query = _undoable(connection).where(removals.c.id == removal_id)
    if not (0 < removal_id < 2**63 and (row := connection.execute(query).mappings().first())):
        raise InputError(f"There is no removal {removal_id}. Removals can be undone for {REMOVED_DAYS} days.")
    return _removal(row)


def of_exclusion(connection: Connection, url: str) -> list[int]:
    """The removals that excluding this address made, and that can still be undone. The newest come first."""
    query = _undoable(connection).where(
        removals.c.url == url, removals.c.reason == EXCLUDED, ~removals.c.undone
    )
    return [row.id for row in connection.execute(query.order_by(removals.c.id.desc()))]


def add(connection: Connection, url: str, reason: str, **columns: Any) -> int:
    new = removals.insert().values(url=url, reason=reason, count=0, at=now(connection), **columns)
    return insert_one(connection, new)


def of_crawl(connection: Connection, crawl_id: int) -> int:
    """The removal that gathers what a crawl takes away. It is added when first asked for."""
    key = connection.scalar(select(removals.c.id).where(removals.c.crawl_id == crawl_id, ~removals.c.undone))
    start = connection.scalar(select(crawls.c.start).where(crawls.c.id == crawl_id))
    return key or add(connection, start or "", f"crawl {crawl_id}", crawl_id=crawl_id)


def note_schedules(connection: Connection, removal_id: int, schedules: list[Schedule]) -> None:
    _update(connection, [removal_id], schedules=to_builtins(schedules))


def note_undone(connection: Connection, removal_id: int, is_whole: bool) -> None:
    _update(connection, [removal_id], undone=is_whole)


def deletions(connection: Connection) -> list[Deletion]:
    """The operator's removals that still keep new pages out. One has several places if its site has moved."""
    query = select(removals.c.id, removals.c.place, removals.c.at).where(removals.c.place.is_not(None))
    rows = connection.execute(query).all()
    return [Deletion(key, place, at) for key, places, at in rows for place in places.split("\n")]


def add_place(connection: Connection, removal_id: int, place: str) -> None:
    _update(connection, [removal_id], place=removals.c.place + "\n" + place)


def lift_deletions(connection: Connection, removal_ids: Collection[int]) -> None:
    _update(connection, removal_ids, place=None)


def _update(connection: Connection, removal_ids: Collection[int], **values: Any) -> None:
    if removal_ids:
        connection.execute(removals.update().where(removals.c.id.in_(removal_ids)).values(values))
