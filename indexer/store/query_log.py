"""How often each query was asked on each day, and how often it found nothing."""

from collections import Counter
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from indexer.store.admin_tables import queries
from indexer.store.database import upsert

MAX_A_DAY = 3000
"""Different queries. Anyone can search, and must not be able to fill the store that way."""


class Asked(NamedTuple):
    query: str
    searches: int
    misses: int


def add(connection: Connection, day: int, searches: Counter[str], misses: Counter[str]) -> None:
    known = set(connection.scalars(select(queries.c.query).where(queries.c.day == day)))
    new = [query for query, _ in searches.most_common() if query not in known]
    rows = [
        {"day": day, "query": query, "searches": searches[query], "misses": misses[query]}
        for query in [*(searches.keys() & known), *new[: MAX_A_DAY - len(known)]]
    ]
    upsert(connection, queries, rows, add_up=True)


def forget_before(connection: Connection, day: int) -> None:
    connection.execute(queries.delete().where(queries.c.day < day))


def commonest(connection: Connection, since: int, missed: bool, limit: int | None) -> list[Asked]:
    searches, misses = func.sum(queries.c.searches), func.sum(queries.c.misses)
    counted = misses if missed else searches
    query = select(queries.c.query, searches, misses).where(queries.c.day >= since).group_by(queries.c.query)
    rows = connection.execute(
        query.having(counted > 0).order_by(counted.desc(), queries.c.query).limit(limit)
    )
    return [Asked(*row) for row in rows]
