"""What visitors search for: counts by day, with nothing about who asked.

Queries wait in a spool file until they are counted, so that no search waits for the store. A line there holds no
address and no time of day.
"""

import csv
import io
import re
import time
from collections import Counter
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
from indexer.store.query_log import Asked

_MAX_BYTES = 8 << 20
"""With no worker and no admin to empty it, the file stops growing here."""
_MAX_CHARACTERS = 200
KEPT_DAYS = 90
_LINE = re.compile(r"^(\d{1,6}) ([01]) ([^\0\n]+)\n", re.MULTILINE)


@cache
def spool_file(home: Home) -> Path:
    return home.path / "queries.spool"


def today() -> int:
    return int(time.time() // 86400)


def spool(home: Home, query: str, found: bool) -> None:
    if words := " ".join(query.lower().split())[:_MAX_CHARACTERS]:
        _append(home, f"{today()} {found:d} {words}\n")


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
        _count(store, _LINE.findall(text))
    except ScavoError:
        _append(home, text)
        raise


def _count(store: Store, lines: list[tuple[str, str, str]]) -> None:
    with store.writing() as connection:
        for day in {day for day, _, _ in lines}:
            asked = [(found, query) for then, found, query in lines if then == day]
            misses = Counter(query for found, query in asked if found == "0")
            query_log.add(connection, int(day), Counter(query for _, query in asked), misses)
        query_log.forget_before(connection, today() - KEPT_DAYS)


def commonest(store: Store, days: int = 30, missed: bool = False, limit: int | None = 20) -> list[Asked]:
    count_spooled(store.home, store)
    with store.reading() as connection:
        return query_log.commonest(connection, today() - days + 1, missed, limit)


def forget_queries(store: Store) -> None:
    spool_file(store.home).unlink(missing_ok=True)
    with store.writing() as connection:
        query_log.forget_before(connection, today() + 2)


def set_counting(home: Home, is_on: bool) -> None:
    with edit_settings(home) as settings:
        settings.setdefault("web", {})["log_queries"] = is_on


def as_csv(rows: list[Asked]) -> str:
    text = io.StringIO()
    # A spreadsheet would run a cell that begins like a formula.
    cells = [(re.sub(r"^(?=[=+@-])", "'", row.query), row.searches, row.misses) for row in rows]
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [("query", "searches", "with no result"), *cells]
    )
    return text.getvalue()
