"""Keeps what is removed for a while, so that it can be put back; and the branches that crawls keep out of."""

import time
from collections.abc import Sequence

from msgspec import Struct, msgpack
from sqlalchemy import Connection, select

from indexer.batching import batches
from indexer.errors import InputError
from indexer.model.visit import Outcome, Visit
from indexer.store import pages as stored
from indexer.store.crawl_runs import record
from indexer.store.crawl_tables import crawls, exclusions, pending_changes, removals, removed
from indexer.store.database import insert_new
from indexer.store.tables import pages

UNDO_DAYS = 90
EXCLUDED = "the operator excluded its branch"


class Removal(Struct, frozen=True):
    id: int
    url: str
    reason: str
    count: int
    """Pages that were searchable."""
    at: float
    undone: bool


_REMOVALS = select(*(removals.c[name] for name in Removal.__struct_fields__))


def latest(connection: Connection, limit: int) -> list[Removal]:
    return [
        Removal(*row) for row in connection.execute(_REMOVALS.order_by(removals.c.id.desc()).limit(limit))
    ]


def _open(connection: Connection, url: str, reason: str, crawl_id: int | None = None) -> int:
    new = removals.insert().values(crawl_id=crawl_id, url=url, reason=reason, count=0, at=time.time())
    key: int = connection.execute(new.returning(removals.c.id)).scalar_one()
    return key


def of_crawl(connection: Connection, crawl_id: int) -> int:
    """The removal that gathers what a crawl takes away."""
    key = connection.scalar(select(removals.c.id).where(removals.c.crawl_id == crawl_id, ~removals.c.undone))
    start = connection.scalar(select(crawls.c.start).where(crawls.c.id == crawl_id))
    return key or _open(connection, start or "", f"crawl {crawl_id}", crawl_id)


def keep(connection: Connection, removal_id: int, keys: Sequence[int]) -> dict[int, Visit]:
    """Sets aside a few hundred pages that are about to go."""
    visits = stored.as_visits(connection, keys)
    query = select(pages.c.id, pages.c.root, pages.c.anchor).where(pages.c.id.in_(keys))
    rows = [
        {"page_id": key, "root": root, "anchor": anchor, "visit": msgpack.encode(visits[key])}
        for key, root, anchor in connection.execute(query)
    ]
    insert_new(connection, removed, [row | {"removal_id": removal_id} for row in rows])
    count = sum(visit.outcome is Outcome.KEPT for visit in visits.values())
    connection.execute(
        removals.update().where(removals.c.id == removal_id).values(count=removals.c["count"] + count)
    )
    return visits


def remove(connection: Connection, url: str, keys: Sequence[int], reason: str) -> Removal | None:
    """Takes pages out of the index, and keeps them for `undo`. Returns None if none of them is stored."""
    present = select(pages.c.id).where(pages.c.outcome != Outcome.REMOVED)
    keys = [
        key for batch in batches(keys) for key in connection.scalars(present.where(pages.c.id.in_(batch)))
    ]
    if not keys:
        return None
    removal_id = _open(connection, url, reason)
    for batch in batches(keys, 100):
        visits = keep(connection, removal_id, batch)
        stored.save(connection, [Visit(visit.url, Outcome.REMOVED, reason) for visit in visits.values()])
        connection.execute(pages.update().where(pages.c.id.in_(batch)).values(root=None, anchor=None))
        connection.execute(pending_changes.delete().where(pending_changes.c.page_id.in_(batch)))
        record(
            connection, None, [(key, "gone", reason) for key in batch if visits[key].outcome is Outcome.KEPT]
        )
    return Removal(*connection.execute(_REMOVALS.where(removals.c.id == removal_id)).one())


def undo(connection: Connection, removal_id: int) -> int:
    """Puts a removal's pages back, except those fetched anew since. Returns how many are searchable again."""
    row = 0 < removal_id < 2**63 and connection.execute(_REMOVALS.where(removals.c.id == removal_id)).first()
    if not row:
        raise InputError(f"There is no removal {removal_id}. Removals can be undone for {UNDO_DAYS} days.")
    if row.undone:
        raise InputError(f"Removal {removal_id} has been undone already.")
    its, count = removed.c.removal_id == removal_id, 0
    absent = select(removed.c.page_id).join(pages, pages.c.id == removed.c.page_id)
    for batch in batches(connection.scalars(absent.where(its, pages.c.digest.is_(None))).all(), 100):
        rows = connection.execute(select(removed).where(its, removed.c.page_id.in_(batch))).all()
        visits = {each.page_id: msgpack.decode(each.visit, type=Visit) for each in rows}
        stored.save(connection, visits.values())
        for each in rows:
            connection.execute(
                pages.update().where(pages.c.id == each.page_id).values(root=each.root, anchor=each.anchor)
            )
        back = [key for key, visit in visits.items() if visit.outcome is Outcome.KEPT]
        record(connection, None, [(key, "restored", f"removal {removal_id} was undone") for key in back])
        count += len(back)
    connection.execute(removed.delete().where(its))
    connection.execute(removals.update().where(removals.c.id == removal_id).values(undone=True))
    if row.reason == EXCLUDED:
        connection.execute(exclusions.delete().where(exclusions.c.url == row.url))
    return count


def expire(connection: Connection) -> None:
    old = removals.c.at < time.time() - UNDO_DAYS * 86400
    connection.execute(removed.delete().where(removed.c.removal_id.in_(select(removals.c.id).where(old))))
    connection.execute(removals.delete().where(old))


def excluded(connection: Connection) -> dict[str, str]:
    """The URL of each excluded subtree."""
    return dict(connection.execute(select(exclusions).order_by(exclusions.c.place)).all())


def exclude(connection: Connection, place: str, url: str) -> None:
    insert_new(connection, exclusions, [{"place": place, "url": url}])


def lift(connection: Connection, place: str) -> bool:
    return connection.execute(exclusions.delete().where(exclusions.c.place == place)).rowcount > 0
