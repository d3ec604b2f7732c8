"""What crawler processes agree on about a host, whichever crawls they run: who may ask it, and when.

A slot is the right to have one request open to a host. Where requests must keep a delay between them, the
crawler that is asking also holds the host's delay lock. Times are the database's, and crawlers learn only of
durations, so their own clocks need not agree.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, func, select

from indexer.batching import batches
from indexer.store.crawl_tables import hosts, slots
from indexer.store.database import insert_new, now, upsert
from indexer.store.lease_owners import LEASE_SECONDS, is_dead

_RETRY_SECONDS = 0.05
# A crawler runs these four times a second, and building a statement takes longer than running it.
_LOCKED_HOSTS = (
    select(hosts).where(hosts.c.host.in_(bindparam("names"))).order_by(hosts.c.host).with_for_update()
)
_OTHERS_SLOTS = select(slots).where(slots.c.host.in_(bindparam("names")), slots.c.owner != bindparam("owner"))


class SlotDemand(NamedTuple):
    slots: int
    """Requests that the crawler would like to have open. With none, it leaves the host."""
    busy: int = 0
    """Requests that are open. Their slots stay its own until they are answered."""
    pause: float = 0
    """Seconds for which the host has asked to be left alone."""


class SlotGrant(NamedTuple):
    slots: int
    pause: float
    """What is left of the pause that crawlers had reported before."""


def add_named(connection: Connection, names: Iterable[str]) -> None:
    upsert(connection, hosts, [{"host": host, "named": True} for host in names])


def named(connection: Connection) -> set[str]:
    """The hosts at which the operator has started a crawl."""
    return set(connection.scalars(select(hosts.c.host).where(hosts.c.named)))


def _lock_hosts(connection: Connection, names: list[str]) -> dict[str, Any]:
    """Locks the hosts' rows, which stand for their slots too. Locking in order avoids deadlocks."""
    rows = {row.host: row for row in connection.execute(_LOCKED_HOSTS, {"names": names})}
    if len(rows) < len(names):
        insert_new(connection, hosts, [{"host": host} for host in names if host not in rows])
        rows = {row.host: row for row in connection.execute(_LOCKED_HOSTS, {"names": names})}
    return rows


def _is_in_use(slot: Any, moment: float) -> bool:
    return slot is not None and slot["until"] >= moment and not is_dead(slot["owner"])


def share_slots(
    connection: Connection, owner: str, total: int, demands: Mapping[str, SlotDemand]
) -> dict[str, SlotGrant]:
    """Divides each host's `total` slots among the crawlers that want them, and passes on its pauses."""
    grants = {}
    for names in batches(sorted(demands)):
        rows, moment = _lock_hosts(connection, names), now(connection)
        held_by_others = defaultdict(list)
        for slot in connection.execute(_OTHERS_SLOTS, {"names": names, "owner": owner}).mappings().all():
            if _is_in_use(slot, moment):
                held_by_others[slot["host"]].append(slot["count"])
            else:
                connection.execute(slots.delete().filter_by(owner=slot["owner"], host=slot["host"]))
        taken, left, pauses = [], [], []
        for host in names:
            demand, held = demands[host], held_by_others[host]
            fair_share = max(1, total // (len(held) + 1))
            allowed = max(0, min(demand.slots, fair_share, total - sum(held)))
            grants[host] = SlotGrant(allowed, pause=rows[host].next_at - moment)
            if demand.pause > max(grants[host].pause, 0):
                pauses.append({"host": host, "next_at": moment + demand.pause})
            if demand.slots:
                count = max(allowed, demand.busy)
                taken.append({"host": host, "owner": owner, "count": count, "until": moment + LEASE_SECONDS})
            else:
                left.append(host)
        upsert(connection, slots, taken)
        upsert(connection, hosts, pauses)
        if left:
            connection.execute(slots.delete().where(slots.c.owner == owner, slots.c.host.in_(left)))
    return grants


def release_slots(connection: Connection, owner: str) -> None:
    connection.execute(slots.delete().where(slots.c.owner == owner))


def acquire_delay_lock(connection: Connection, host: str, owner: str, delay: float | None) -> float:
    """Returns zero if `owner`, who has a slot, may ask now; else the seconds after which to try again.

    All others then wait for `release_delay_lock`, and the delay counts from there. So it holds however late the
    request leaves. A crawler that has yet to read robots.txt gives no `delay`, and keeps to the last one used.
    """
    row, moment = _lock_hosts(connection, [host])[host], now(connection)
    if delay is None:
        delay = row.delay
    answered_at = row.answered_at
    update_host = hosts.update().where(hosts.c.host == host)
    if row.lock_owner not in (None, owner):
        slot = connection.execute(select(slots).filter_by(host=host, owner=row.lock_owner)).mappings().first()
        if _is_in_use(slot, moment):
            return max(delay, _RETRY_SECONDS)
        answered_at = moment
        connection.execute(update_host.values(lock_owner=None, answered_at=answered_at))
    wait: float = max(row.next_at, answered_at + delay) - moment
    if wait > 0:
        return wait
    connection.execute(update_host.values(lock_owner=owner, delay=delay))
    connection.execute(slots.update().filter_by(host=host, owner=owner).values(until=moment + LEASE_SECONDS))
    return 0


def release_delay_lock(connection: Connection, host: str, owner: str) -> None:
    lock_owner = func.nullif(hosts.c.lock_owner, owner)  # another may have given this one up for dead
    update_host = hosts.update().where(hosts.c.host == host)
    connection.execute(update_host.values(lock_owner=lock_owner, answered_at=now(connection)))
