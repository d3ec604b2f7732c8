"""A crawl's counters. They change in the same transactions as what they count."""

from collections import Counter
from collections.abc import Iterable, Mapping
from enum import StrEnum

from sqlalchemy import Connection, func, select

from indexer.batching import batches
from indexer.store.crawl_tables import counters
from indexer.store.database import upsert

_MAX_NAME = 2000
"""A key holds 2,704 bytes in PostgreSQL. Only a URL can be so long, and its root then counts as not swept."""


class CounterKind(StrEnum):
    FOUND = "found"
    """URLs by depth."""
    DONE = "done"
    """URLs by depth."""
    OUTCOME = "outcome"
    UNTOLD = "untold"
    """Those of OUTCOME that are no news: guesses that gave nothing, and URLs that were not asked for after all."""
    CHANGE = "change"
    """Pages by what became of them. `stale` ones failed or closed, and have a copy that stays."""
    SWEPT = "swept"
    """The roots that the crawl set out to cover."""
    MISSED = "missed"
    """The roots of which a sitemap or feed failed, so that pages may have been missed."""
    MOVED = "moved"
    """A root that redirects for good and the root that it leads to, with a space between them."""
    HOST_FOUND = "host found"
    HOST_ASKED = "host asked"
    HOST_NEW = "host new"
    HOST_EXAMINED = "host examined"
    """Pages that had text when the crawl came to them. This and HOST_NEW go by `lifecycle.holds.part_of`."""


def add(connection: Connection, crawl_id: int, kind: CounterKind, amounts: Mapping[str, int]) -> None:
    key = {"crawl_id": crawl_id, "kind": kind.value}
    counted = ((name, amount) for name, amount in amounts.items() if amount and len(name) <= _MAX_NAME)
    rows = [key | {"name": name, "amount": amount} for name, amount in counted]
    upsert(connection, counters, rows, add_up=True)


def read(
    connection: Connection, crawl_id: int, kind: CounterKind, names: Iterable[str] | None = None
) -> Counter[str]:
    query = select(counters.c.name, counters.c.amount).where(
        counters.c.crawl_id == crawl_id, counters.c.kind == kind.value
    )
    queries = (
        [query] if names is None else [query.where(counters.c.name.in_(some)) for some in batches(names)]
    )
    return Counter({name: amount for each in queries for name, amount in connection.execute(each)})


def total(connection: Connection, crawl_id: int, kind: CounterKind) -> int:
    query = select(func.sum(counters.c.amount)).where(
        counters.c.crawl_id == crawl_id, counters.c.kind == kind.value
    )
    return int(connection.scalar(query) or 0)


def outcomes(connection: Connection, crawl_id: int) -> Counter[str]:
    """How the crawl's visits went, in all its processes."""
    return read(connection, crawl_id, CounterKind.OUTCOME) - read(connection, crawl_id, CounterKind.UNTOLD)


def forget(connection: Connection, crawl_id: int) -> None:
    connection.execute(counters.delete().where(counters.c.crawl_id == crawl_id))


def forget_hosts(connection: Connection, crawl_id: int) -> None:
    connection.execute(
        counters.delete().where(counters.c.crawl_id == crawl_id, counters.c.kind.like("host %"))
    )
