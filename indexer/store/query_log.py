"""How often each query was asked on each day and site, what it found, and which of its results were clicked."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, Table, case, false, func, literal, or_, select

from indexer.store.admin_tables import clicks, queries
from indexer.store.database import upsert
from indexer.urls.subtrees import own_subtree

KEPT_DAYS = 90
MAX_A_DAY = 3000
"""Rows of searches. Anyone can search, and must not be able to fill the store that way."""
MAX_CLICKS_A_DAY = 6000
"""Rows of clicks."""
Places = Sequence[str] | None
"""Sites or folders, as `indexer.urls.subtrees.typed_subtree` spells them. None stands for everything."""


class Found(IntEnum):
    """What a search found. The numbers are written in the spool file."""

    NOTHING = 0
    RESULTS = 1
    """For a program, which reports no clicks."""
    SHOWN = 2
    """Results, on a page that reports clicks."""
    FILTERED = 3
    """Nothing, but something without its filters."""
    ELSEWHERE = 4
    """Nothing on the site that it was limited to, but something on another."""


class Search(NamedTuple):
    query: str
    place: str = ""
    """The site or folder that it belongs to, if any."""
    private: bool = False
    """It is that of someone who was signed in."""


class Click(NamedTuple):
    search: Search
    url: str
    rank: int


class Asked(NamedTuple):
    query: str
    searches: int
    misses: int
    filtered: int = 0
    """The misses that a filter caused."""
    shown: int = 0
    """The searches whose results could be clicked."""
    clicks: int = 0
    private: bool = False
    """Only people who were signed in asked it."""


class Clicked(NamedTuple):
    query: str
    url: str
    clicks: int
    rank: float
    """The mean of the places at which it was clicked."""


def add_searches(connection: Connection, day: int, counts: Mapping[tuple[Search, Found], int]) -> None:
    by_search: defaultdict[Search, Counter[Found]] = defaultdict(Counter)
    for (search, found), count in counts.items():
        by_search[search][found] += count
    rows = [
        search._asdict()
        | {
            "searches": found.total(),
            "misses": found.total() - found[Found.RESULTS] - found[Found.SHOWN],
            "filtered": found[Found.FILTERED],
            "elsewhere": found[Found.ELSEWHERE],
            "shown": found[Found.SHOWN],
        }
        for search, found in sorted(by_search.items(), key=lambda item: -item[1].total())
    ]
    upsert(connection, queries, _that_fit(connection, queries, day, rows, MAX_A_DAY), add_up=True)


def add_clicks(connection: Connection, day: int, counts: Counter[Click]) -> None:
    rows = [
        search._asdict() | {"url": url, "rank": rank, "url_place": own_subtree(url), "clicks": count}
        for (search, url, rank), count in counts.most_common()
    ]
    fitting = _that_fit(connection, clicks, day, rows, MAX_CLICKS_A_DAY)
    upsert(connection, clicks, fitting, keep=("url_place",), add_up=True)


def _that_fit(
    connection: Connection, table: Table, day: int, rows: list[dict[str, Any]], most: int
) -> list[dict[str, Any]]:
    """The rows that the day has already, and the first of the others for which it has room."""
    key = [column for column in table.primary_key if column.name != "day"]
    known = set(map(tuple, connection.execute(select(*key).where(table.c.day == day)))) if rows else set()
    room, fitting = most - len(known), []
    for row in rows:
        if tuple(row[column.name] for column in key) in known or (room := room - 1) >= 0:
            fitting.append(row | {"day": day})
    return fitting


def forget_before(connection: Connection, day: int) -> None:
    for table in (queries, clicks):
        connection.execute(table.delete().where(table.c.day < day))


def _lies_in(column: ColumnElement[str], places: Sequence[str]) -> ColumnElement[bool]:
    """LIKE would ignore letter case on SQLite."""
    starts = [f"{place}{mark}" for place in places for mark in "/?"]
    return or_(column.in_(places), *(func.substr(column, 1, len(start)) == start for start in starts))


def _clicks_of(since: int, places: Places, *columns: Any) -> Select[*tuple[Any, ...]]:
    """A site's clicks are the public ones in its searches, and those on its pages."""
    query = select(*columns).where(clicks.c.day >= since)
    if places is None:
        return query
    is_theirs = _lies_in(clicks.c.place, places) | _lies_in(clicks.c.url_place, places)
    return query.where(is_theirs, clicks.c.private == false())


def asked(connection: Connection, since: int, places: Places) -> list[Asked]:
    """The commonest first. To one site, it is no excuse that another has results."""
    by_query = _clicks_of(since, places, clicks.c.query, func.sum(clicks.c.clicks)).group_by(clicks.c.query)
    clicked: dict[str, int] = {row[0]: row[1] for row in connection.execute(by_query)}
    filtered = queries.c.filtered + (queries.c.elsewhere if places is None else literal(0))
    public = case((queries.c.private, 0), else_=1)
    sums = list(map(func.sum, (queries.c.searches, queries.c.misses, filtered, queries.c.shown, public)))
    query = select(queries.c.query, *sums).where(queries.c.day >= since).group_by(queries.c.query)
    if places is not None:
        query = query.where(_lies_in(queries.c.place, places), queries.c.private == false())
    rows = [
        Asked(text, searches, misses, by_filter, shown, clicked.get(text, 0), not in_public)
        for text, searches, misses, by_filter, shown, in_public in connection.execute(query)
    ]
    return sorted(rows, key=lambda row: (-row.searches, row.query))


def clicked(connection: Connection, since: int, places: Places) -> list[Clicked]:
    """The most clicked first. Standing checks are made of these, so no signed-in person's are among them."""
    sums = func.sum(clicks.c.clicks), func.sum(clicks.c.clicks * clicks.c.rank)
    query = select(clicks.c.query, clicks.c.url, *sums).group_by(clicks.c.query, clicks.c.url)
    query = query.where(clicks.c.day >= since, clicks.c.private == false())
    if places is not None:
        query = query.where(_lies_in(clicks.c.url_place, places))
    rows = [Clicked(text, url, count, ranks / count) for text, url, count, ranks in connection.execute(query)]
    return sorted(rows, key=lambda row: (-row.clicks, row.query, row.url))


def clicks_by_rank(connection: Connection, since: int, places: Places) -> dict[int, int]:
    query = _clicks_of(since, places, clicks.c.rank, func.sum(clicks.c.clicks)).group_by(clicks.c.rank)
    return {row[0]: row[1] for row in connection.execute(query)}
