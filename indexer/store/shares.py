"""The shares of an update or a rebuild that the writer on OpenSearch offers to other processes.

They are rows of the outbox, of two kinds of their own. They hold no change that would be lost with them: the rows
that they were made from stay until all is written.
"""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from indexer.store.tables import outbox

_OFFERED, _CLAIMED = "share", "claimed share"
IS_SHARE = outbox.c.kind.in_([_OFFERED, _CLAIMED])


class Claim(NamedTuple):
    row: int
    packed: bytes


def offer(connection: Connection, shares: Iterable[bytes]) -> None:
    if rows := [{"kind": _OFFERED, "keys": share} for share in shares]:
        connection.execute(outbox.insert(), rows)


def claim(connection: Connection) -> Claim | None:
    """The oldest share that nobody has claimed."""
    query = select(outbox.c.id, outbox.c["keys"]).where(outbox.c.kind == _OFFERED).order_by(outbox.c.id)
    if (row := connection.execute(query.limit(1).with_for_update(skip_locked=True)).first()) is None:
        return None
    connection.execute(outbox.update().where(outbox.c.id == row.id).values(kind=_CLAIMED))
    return Claim(*row)


def offered_count(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(outbox.c.kind == _OFFERED)).scalar_one()


def unfinished(connection: Connection) -> list[int]:
    """The rows of all shares, claimed or not; the oldest first."""
    return list(connection.scalars(select(outbox.c.id).where(IS_SHARE).order_by(outbox.c.id)))


def take_over(connection: Connection, row: int) -> Claim | None:
    """A share that another process has claimed. None if that has finished it."""
    packed = connection.scalar(select(outbox.c["keys"]).where(outbox.c.id == row))
    return None if packed is None else Claim(row, packed)


def finish(connection: Connection, claimed: Claim) -> None:
    """After a restore, the row's number may be another's."""
    connection.execute(outbox.delete().where(outbox.c.id == claimed.row, outbox.c["keys"] == claimed.packed))


def withdraw_all(connection: Connection) -> None:
    connection.execute(outbox.delete().where(IS_SHARE))
