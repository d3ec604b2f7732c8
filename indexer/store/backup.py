"""Copies and checks a store's file while others use it, and tells whether a store is fit to be replaced."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import Connection, exists, or_, select

from indexer.store.admin_tables import jobs, schedules
from indexer.store.crawl_runs import CrawlState
from indexer.store.crawl_tables import crawls, frontier, slots
from indexer.store.database import StoreError
from indexer.store.tables import pages


class DamagedStoreError(StoreError):
    """The file is no sound database."""


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as connection:
            yield connection
    except sqlite3.Error as error:
        is_damaged = error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
        raise (DamagedStoreError if is_damaged else StoreError)(
            f"Cannot use the store {path}: {error}."
        ) from error


def copy_store(source: Path, target: Path) -> None:
    """Copies a SQLite store in one step, so those who have `target` open see all of the copy or none."""
    with _opened(source) as reader, _opened(target) as writer:
        reader.backup(writer)


def check_store(path: Path) -> None:
    with _opened(path) as connection:
        (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'pages'").fetchone():
            verdict = "it has no table of pages"
    if verdict != "ok":
        raise DamagedStoreError(f"The store {path} is damaged: {verdict}")


def is_in_use(connection: Connection) -> bool:
    signs = (exists().select_from(table) for table in (pages, crawls, jobs, schedules))
    return bool(connection.scalar(select(or_(*signs))))


def end_leases(connection: Connection) -> None:
    """Ends all leases and slots in a copy of a store, since the crawlers that held them work on the original."""
    connection.execute(frontier.update().where(frontier.c.leased_until > 0).values(leased_until=0))
    connection.execute(slots.delete())
    is_running = crawls.c.state == CrawlState.RUNNING
    connection.execute(crawls.update().where(is_running).values(state=CrawlState.INTERRUPTED))
