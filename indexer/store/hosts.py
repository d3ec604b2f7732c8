"""What crawler processes agree on about a host, whichever crawls they run: who may ask it, and when.

Times are the database's, and crawlers learn only of durations, so their own clocks need not agree.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from indexer.batching import batches
from indexer.store.crawl_tables import hosts, slots
from indexer.store.database import insert_new, now, upsert
from indexer.store.lease_owners import LEASE_SECONDS, is_dead

_LOOK_AGAIN = 0.05
_SIT, _PAUSE = upsert(slots, ["count", "until"]), upsert(hosts, ["next_at"])


class SlotDemand(NamedTuple):
    slots: int
    """Requests that the crawler would have open. With none, it leaves the host."""
    busy: int = 0
    """Those that are open. They stay its own until they are answered."""
    pause: float = 0
    """Seconds for which the host has asked to be left alone."""


class SlotGrant(NamedTuple):
    slots: int
    pause: float
    """What is left of the pause that crawlers had told of before."""


def add_named(connection: Connection, named: Iterable[str]) -> None:
    if rows := [{"host": host, "named": True} for host in named]:
        connection.execute(upsert(hosts, ["named"]), rows)


def named(connection: Connection) -> set[str]:
    """The hosts that the operator has started a crawl at."""
    return set(connection.scalars(select(hosts.c.host).where(hosts.c.named)))


def _locked(connection: Connection, names: list[str]) -> dict[str, Any]:
    """A host's row stands for its seats too. Locking in order avoids deadlocks."""
    query = select(hosts).where(hosts.c.host.in_(names)).order_by(hosts.c.host).with_for_update()
    rows = {row.host: row for row in connection.execute(query)}
    if len(rows) < len(names):
        connection.execute(insert_new(hosts), [{"host": host} for host in names if host not in rows])
        rows = {row.host: row for row in connection.execute(query)}
    return rows


def _is_present(seat: Any, moment: float) -> bool:
    return seat is not None and seat.until >= moment and not is_dead(seat.owner)


def share_slots(
    connection: Connection, owner: str, total: int, wishes: Mapping[str, SlotDemand]
) -> dict[str, SlotGrant]:
    """Divides each host's `total` seats among the crawlers that want them, and passes on its pauses."""
    grants = {}
    for names in batches(sorted(wishes)):
        rows, moment = _locked(connection, names), now(connection)
        others, absent = defaultdict(list), set()
        for seat in connection.execute(select(slots).where(slots.c.host.in_(names), slots.c.owner != owner)):
            if _is_present(seat, moment):
                others[seat.host].append(seat._mapping["count"])
            else:
                absent.add((seat.owner, seat.host))
        taken, left, pauses = [], [], []
        for host in names:
            wish, counts, pause = wishes[host], others[host], rows[host].next_at - moment
            allowed = max(0, min(wish.slots, max(1, total // (len(counts) + 1)), total - sum(counts)))
            grants[host] = SlotGrant(allowed, pause)
            if wish.pause > max(pause, 0):
                pauses.append({"host": host, "next_at": moment + wish.pause})
            if wish.slots:
                count, until = max(allowed, wish.busy), moment + LEASE_SECONDS
                taken.append({"host": host, "owner": owner, "count": count, "until": until})
            else:
                left.append(host)
        for statement, values in ((_SIT, taken), (_PAUSE, pauses)):
            if values:
                connection.execute(statement, values)
        if left:
            connection.execute(slots.delete().where(slots.c.owner == owner, slots.c.host.in_(left)))
        for other, host in absent:
            connection.execute(slots.delete().where(slots.c.owner == other, slots.c.host == host))
    return grants


def release_slots(connection: Connection, owner: str) -> None:
    connection.execute(slots.delete().where(slots.c.owner == owner))


def acquire_delay_lock(connection: Connection, host: str, owner: str, delay: float | None) -> float:
    """Zero if `owner`, who has a seat, may ask now; else the seconds after which to try again.

    All others then wait for `release_delay_lock`, and a delay counts from there. So it holds however late the request
    leaves. A crawler that has yet to read robots.txt gives no `delay`, and keeps to that of the last turn.
    """
    row, moment = _locked(connection, [host])[host], now(connection)
    delay, answered_at = row.delay if delay is None else delay, row.answered_at
    here = hosts.update().where(hosts.c.host == host)
    if row.asker not in (None, owner):
        seat = connection.execute(select(slots).where(slots.c.host == host, slots.c.owner == row.asker))
        if _is_present(seat.first(), moment):
            return max(delay, _LOOK_AGAIN)
        connection.execute(here.values(asker=None, answered_at=(answered_at := moment)))
    wait: float = max(row.next_at, answered_at + delay) - moment
    if wait > 0:
        return wait
    connection.execute(here.values(asker=owner, delay=delay))
    connection.execute(
        slots.update()
        .where(slots.c.host == host, slots.c.owner == owner)
        .values(until=moment + LEASE_SECONDS)
    )
    return 0


def release_delay_lock(connection: Connection, host: str, owner: str) -> None:
    asker = func.nullif(hosts.c.asker, owner)  # another may have given this one up for dead
    connection.execute(
        hosts.update().where(hosts.c.host == host).values(asker=asker, answered_at=now(connection))
    )
