"""Counts searches and clicks by day, with nothing about who made them.

They wait in a spool file until they are counted, so that no search waits for the store. A line there holds no
visitor's address and no time of day: it is `DAY KIND QUERY`, and after tabs the place, whether it is private, and a
click's URL and rank. The kind is the number of a `Found`, or `c` for a click.
"""

import re
import time
from collections import Counter, defaultdict
from contextlib import suppress
from functools import cache
from io import FileIO
from pathlib import Path

from indexer.cluster.editing import edit_settings
from indexer.config.home import Home
from indexer.config.saving import locked
from indexer.errors import ScavoError
from indexer.store import query_log
from indexer.store.database import Store
from indexer.store.query_log import KEPT_DAYS, Click, Found, Search

_MAX_BYTES = 8 << 20
"""With no worker and no admin to empty it, the file stops growing here."""
_MAX_CHARACTERS = 200
MAX_PLACE_BYTES, MAX_URL_BYTES = 300, 1200
"""With the query they make a key, which holds 2,704 bytes in PostgreSQL."""
MAX_RANK = 100
"""A click further down counts as one here."""
_TEXT = r"[^\0\n\t]"
_LINE = re.compile(
    rf"^(\d{{1,6}}) ([0-4c]) ({_TEXT}+)(?:\t({_TEXT}*)\t([01]))?(?:\t({_TEXT}+)\t(\d{{1,3}}))?\n",
    re.MULTILINE,
)


@cache
def spool_file(home: Home) -> Path:
    return home.path / "queries.spool"


def today() -> int:
    return int(time.time() // 86400)


def counted_form(query: str) -> str:
    """Two queries are counted as one if this is the same."""
    return " ".join(query.lower().split())[:_MAX_CHARACTERS].rstrip()


def spool(home: Home, search: Search, found: Found) -> None:
    _spool(home, f"{found:d}", search)


def spool_click(home: Home, click: Click) -> None:
    if click.url.isprintable() and len(click.url.encode()) <= MAX_URL_BYTES:
        _spool(home, "c", click.search, f"\t{click.url}\t{min(click.rank, MAX_RANK)}")


def _spool(home: Home, kind: str, search: Search, rest: str = "") -> None:
    if words := counted_form(search.query):
        _append(home, f"{today()} {kind} {words}\t{search.place}\t{search.private:d}{rest}\n")


def _append(home: Home, lines: str) -> None:
    """Appends in one unbuffered write, which is atomic between processes. A full disk must not fail a search."""
    with suppress(OSError), FileIO(spool_file(home), "a") as file:
        if file.tell() < _MAX_BYTES:
            file.write(lines.encode(errors="replace"))


def count_spooled(home: Home, store: Store) -> None:
    spooled = spool_file(home)
    if not spooled.exists():
        return
    with locked(home):
        try:
            taken = spooled.replace(spooled.with_suffix(".counting"))
        except FileNotFoundError:
            return
        text = taken.read_text("utf-8", "replace")
        taken.unlink()
    try:
        _count(store, text)
    except ScavoError:
        _append(home, text)
        raise


def _count(store: Store, text: str) -> None:
    searches: defaultdict[int, Counter[tuple[Search, Found]]] = defaultdict(Counter)
    clicks: defaultdict[int, Counter[Click]] = defaultdict(Counter)
    for (day, kind, query, place, private, url, rank), count in Counter(_LINE.findall(text)).items():
        search = Search(query, place, private == "1")
        if kind != "c":
            searches[int(day)][search, Found(int(kind))] += count
        elif url:
            clicks[int(day)][Click(search, url, int(rank))] += count
    with store.writing() as connection:
        for day in sorted({*searches, *clicks}):
            query_log.add_searches(connection, day, searches[day])
            query_log.add_clicks(connection, day, clicks[day])
        query_log.forget_before(connection, today() - KEPT_DAYS)


def forget_queries(store: Store) -> None:
    spool_file(store.home).unlink(missing_ok=True)
    with store.writing() as connection:
        query_log.forget_before(connection, today() + 2)


def set_counting(home: Home, is_on: bool) -> None:
    with edit_settings(home) as settings:
        settings.setdefault("web", {})["log_queries"] = is_on
