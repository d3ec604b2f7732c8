"""What crawler processes agree on about a host, whichever crawls they run: who may ask it, and when."""

import time
from collections.abc import Iterable

from sqlalchemy import Connection, select

from indexer.store.crawl_tables import hosts, seats
from indexer.store.database import upsert
from indexer.store.frontier import LEASE_SECONDS, is_dead


def name(connection: Connection, named: Iterable[str]) -> None:
    if rows := [{"host": host, "named": True} for host in named]:
        connection.execute(upsert(hosts, ["named"]), rows)


def named(connection: Connection) -> set[str]:
    """The hosts that the operator has started a crawl at."""
    return set(connection.scalars(select(hosts.c.host).where(hosts.c.named)))


def next_at(connection: Connection, host: str) -> float:
    return connection.scalar(select(hosts.c.next_at).where(hosts.c.host == host)) or 0


def postpone(connection: Connection, host: str, until: float) -> float:
    """Returns the time that holds, which another crawler may have put later."""
    if until > (agreed := next_at(connection, host)):
        connection.execute(upsert(hosts, ["next_at"]), {"host": host, "next_at": until})
    return max(until, agreed)


def take_turn(connection: Connection, host: str, delay: float) -> float:
    """Zero if the caller may ask now, which keeps all others off for `delay`; else the time to try again."""
    now, free_at = time.time(), next_at(connection, host)
    if free_at > now:
        return free_at
    postpone(connection, host, now + delay)
    return 0


def share_seats(connection: Connection, host: str, owner: str, total: int, busy: int) -> int:
    """How many requests `owner` may have open. Its `busy` seats stay its own until they are empty."""
    here, now = seats.c.host == host, time.time()
    rows = connection.execute(select(seats).where(here, seats.c.owner != owner)).all()
    absent = [row.owner for row in rows if row.until < now or is_dead(row.owner)]
    if absent:
        connection.execute(seats.delete().where(here, seats.c.owner.in_(absent)))
    others = [count for _, other, count, _ in rows if other not in absent]
    allowed = max(0, min(max(1, total // (len(others) + 1)), total - sum(others)))
    row = {"host": host, "owner": owner, "count": max(allowed, busy), "until": now + LEASE_SECONDS}
    connection.execute(upsert(seats, ["count", "until"]), row)
    return allowed


def leave_seats(connection: Connection, owner: str, host: str | None = None) -> None:
    own = seats.delete().where(seats.c.owner == owner)
    connection.execute(own if host is None else own.where(seats.c.host == host))
