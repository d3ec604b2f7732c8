"""The queue of pages that programs have reported as changed, and the IndexNow keys that vouch for some of them.

The images of pinged and pushed pages wait in the same queue, for runs of their own.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, exists, func, select

from indexer.batching import batches
from indexer.store.database import now, upsert
from indexer.store.ping_tables import indexnow_keys as keys
from indexer.store.ping_tables import pings
from indexer.urls.identity import fingerprint, origin_of, page_id

BY_TOKEN, FOR_IMAGE = 0, 1
"""In the place of a key's id."""
_RETRY_SECONDS, _MAX_TRIES = 10, 3
_UNUSED_KEY_SECONDS = 90 * 86400
_IS_IMAGE = pings.c.key_id == FOR_IMAGE


class Key(NamedTuple):
    """See the table `indexnow_keys`."""

    origin: str
    key: str
    location: str
    is_valid: bool | None = None
    needs_check: bool = True
    checked_at: float = 0
    booked_until: float = 0

    @property
    def id(self) -> int:
        return fingerprint(f"{self.key} {self.location}".encode())


def add(connection: Connection, due: Mapping[str, float], key_id: int = BY_TOKEN) -> None:
    """Queues each URL for its time. One that a run has taken is fetched once more: it may have changed again."""
    common = {"key_id": key_id, "asked_at": now(connection), "tries": 0}
    rows = {
        page_id(url): common | {"page_id": page_id(url), "origin": origin_of(url), "url": url, "due_at": at}
        for url, at in due.items()
    }
    upsert(connection, pings, list(rows.values()))


def untaken(connection: Connection, key_id: int, page_ids: Collection[int]) -> set[int]:
    """Those of the pages that wait under this key."""
    query = select(pings.c.page_id).where(pings.c.key_id == key_id, pings.c.tries == 0)
    return {
        key
        for some in batches(page_ids)
        for key in connection.scalars(query.where(pings.c.page_id.in_(some)))
    }


def _is_vouched_for() -> ColumnElement[bool]:
    return (pings.c.key_id == BY_TOKEN) | pings.c.key_id.in_(select(keys.c.id).where(keys.c.is_valid))


def due_origins(connection: Connection) -> list[str]:
    """The origins that have a page to fetch or a key to check."""
    pages = select(pings.c.origin).where(pings.c.due_at <= now(connection), _is_vouched_for())
    return list(connection.scalars(pages.union(select(keys.c.origin).where(keys.c.needs_check))))


def image_origins(connection: Connection) -> list[str]:
    """The origins that have an image to fetch."""
    query = select(pings.c.origin).where(pings.c.due_at <= now(connection), _IS_IMAGE)
    return list(connection.scalars(query.distinct()))


def take(connection: Connection, origin: str, limit: int, images: bool = False) -> dict[int, str]:
    """The origin's latest due URLs, by id. Unless `finish` follows, they come due again, a few times."""
    moment = now(connection)
    is_due = pings.c.origin == origin, pings.c.due_at <= moment, _IS_IMAGE if images else _is_vouched_for()
    connection.execute(pings.delete().where(*is_due, pings.c.tries >= _MAX_TRIES))
    query = select(pings.c.page_id, pings.c.url).where(*is_due).order_by(pings.c.asked_at.desc())
    urls = dict(connection.execute(query.limit(limit)).all())
    taken = pings.update().where(*is_due, pings.c.page_id.in_(urls))
    connection.execute(taken.values(tries=pings.c.tries + 1, due_at=moment + _RETRY_SECONDS))
    return urls


def finish(connection: Connection, page_ids: Collection[int]) -> None:
    connection.execute(pings.delete().where(pings.c.page_id.in_(page_ids), pings.c.tries > 0))


def waiting_count(connection: Connection) -> int:
    return connection.execute(select(func.count(pings.c.page_id.distinct())).where(~_IS_IMAGE)).scalar_one()


def due_at(connection: Connection, key: int) -> float | None:
    moment: float | None = connection.scalar(select(func.min(pings.c.due_at)).where(pings.c.page_id == key))
    return moment


def has_work_now(connection: Connection) -> bool:
    """Whether something is due, or has been taken and is not finished."""
    is_taken_or_image = exists().where((pings.c.tries > 0) | _IS_IMAGE)
    return bool(due_origins(connection) or connection.scalar(select(is_taken_or_image)))


def has_valid_key(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().where(keys.c.is_valid))))


def keys_of(connection: Connection, origin: str) -> list[Key]:
    query = select(*(keys.c[name] for name in Key._fields)).where(keys.c.origin == origin)
    return [Key(*row) for row in connection.execute(query)]


def save_key(connection: Connection, key: Key) -> None:
    upsert(connection, keys, [key._asdict() | {"id": key.id}])


def note_check(connection: Connection, key: Key, is_valid: bool) -> None:
    """The pings of a key that is not valid are dropped."""
    checked = {"is_valid": is_valid, "needs_check": False, "checked_at": now(connection)}
    connection.execute(keys.update().where(keys.c.id == key.id).values(checked))
    if not is_valid:
        connection.execute(pings.delete().where(pings.c.key_id == key.id))


def forget_keys(connection: Connection, invalid_seconds: float) -> None:
    """Forgets the keys that were found invalid so long ago, and those that have not been used for months."""
    age = now(connection) - keys.c.checked_at
    is_spent = (~keys.c.is_valid & (age > invalid_seconds)) | (age > _UNUSED_KEY_SECONDS)
    connection.execute(keys.delete().where(is_spent, ~keys.c.needs_check))
    orphans = pings.c.key_id.not_in([BY_TOKEN, FOR_IMAGE]), pings.c.key_id.not_in(select(keys.c.id))
    connection.execute(pings.delete().where(*orphans))
