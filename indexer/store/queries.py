"""How often each query was asked on each day, and how often it found nothing."""

from collections import Counter
from typing import NamedTuple

from sqlalchemy import Connection, func, select, tuple_

from indexer.store.admin_tables import queries
from indexer.store.database import batches, upsert

DayQuery = tuple[int, str]


class Asked(NamedTuple):
    query: str
    searches: int
    misses: int


def add(connection: Connection, searches: Counter[DayQuery], misses: Counter[DayQuery]) -> None:
    for batch in batches(list(searches), 250):
        known = select(queries).where(tuple_(queries.c.day, queries.c.query).in_(batch))
        before = {(row.day, row.query): (row.searches, row.misses) for row in connection.execute(known)}
        rows = [
            {
                "day": key[0],
                "query": key[1],
                "searches": searches[key] + before.get(key, (0, 0))[0],
                "misses": misses[key] + before.get(key, (0, 0))[1],
            }
            for key in batch
        ]
        connection.execute(upsert(queries, ["searches", "misses"]), rows)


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
