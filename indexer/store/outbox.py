"""The changes that the index has yet to catch up with.

They are written in the transaction that makes them and deleted, by row, only after the index is on disk.
So a crash repeats work and loses none, in whatever order transactions commit.
"""

import math
from collections.abc import Collection, Iterable
from contextlib import closing
from enum import StrEnum
from typing import Any, NamedTuple

from msgspec import msgpack
from sqlalchemy import Connection, func, select

from indexer.batching import batches
from indexer.store.database import streamed
from indexer.store.shares import IS_SHARE
from indexer.store.tables import outbox


class Change(StrEnum):
    DOCUMENTS = "documents"
    """Digests that gained or lost a page, or one of whose pages changed."""
    AWAITED = "awaited"
    """As DOCUMENTS, from a push or a ping. They do not queue behind those of a crawl."""
    INTERIM = "interim"
    """As AWAITED, and indexed while another writer was busy. That writer must repeat them."""
    LINKS = "links"
    """Ids of pages whose incoming links changed."""
    EVERYTHING = "everything"
    """The store was replaced, so the index must be built anew."""
    VECTORS = "vectors"
    """Digests whose vectors changed."""
    SCANS = "scans"
    """Digests that have more text from OCR."""
    HIDDEN = "hidden"
    """Ids of pages that fewer people may now see, so that the text of their links must go at once."""
    HOSTS = "hosts"
    """Hosts whose boilerplate may have changed."""


class Pending(NamedTuple):
    rows: list[int]
    keys: set[Any]


def note(connection: Connection, kind: Change, keys: Collection[int] | Collection[str]) -> None:
    if keys:
        connection.execute(outbox.insert(), {"kind": kind.value, "keys": msgpack.encode(list(keys))})


def pending(connection: Connection, kind: Change, enough: float = math.inf) -> Pending:
    """Reads the oldest rows of a kind, until they have `enough` keys."""
    found = Pending([], set())
    query = select(outbox.c.id, outbox.c["keys"]).where(outbox.c.kind == kind).order_by(outbox.c.id)
    with closing(streamed(connection, query)) as rows:
        for row_id, keys in rows:
            if len(found.keys) >= enough:
                break
            found.rows.append(row_id)
            found.keys.update(msgpack.decode(keys))
    return found


def mark_interim(connection: Connection, rows: Collection[int]) -> None:
    connection.execute(outbox.update().where(outbox.c.id.in_(rows)).values(kind=Change.INTERIM.value))


def waiting_count(connection: Connection) -> int:
    """The rows, each of which is one transaction's changes of one kind."""
    return connection.execute(select(func.count()).where(~IS_SHARE)).scalar_one()


def clear(connection: Connection, rows: Iterable[int]) -> None:
    for batch in batches(rows):
        connection.execute(outbox.delete().where(outbox.c.id.in_(batch)))
