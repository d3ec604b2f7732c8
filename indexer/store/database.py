"""Opens the store, brings it to today's revision, and runs its transactions."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, Self, TypeVar

from sqlalchemy import URL, Connection, Insert, Table, column, create_engine, event, inspect, select, table
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError

from indexer.config.home import Home
from indexer.errors import ScavoError
from indexer.store import admin_tables, crawl_tables  # noqa: F401
from indexer.store.tables import REVISION, metadata

__all__ = [
    "Connection",
    "Store",
    "StoreError",
    "batches",
    "insert_new",
    "insert_plain",
    "upsert",
    "upsert_sum",
]

T = TypeVar("T")

_VERSION = table("alembic_version", column("version_num"))


class StoreError(ScavoError):
    """The database refused: it is full, locked, damaged or out of reach."""


class Store:
    def __init__(self, home: Home) -> None:
        home.create()
        self._name = home.store_file
        self._engine = create_engine(
            URL.create("sqlite", database=str(home.store_file)),
            connect_args={"timeout": 60, "isolation_level": None},
            hide_parameters=True,
        )
        event.listen(self._engine, "connect", _configure_sqlite)
        try:
            with self.reading() as connection:
                current = _revision(connection)
            if current != REVISION:
                self._upgrade()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent view. It blocks no writer."""
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Takes the write lock first: SQLite fails, rather than waits, when a reader turns writer."""
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except DBAPIError as error:
            raise StoreError(f"Cannot use the store {self._name}: {error.orig}.") from error

    def _upgrade(self) -> None:
        with self.writing() as connection:
            revision = _revision(connection)  # another process may have been quicker
            if revision is None:
                # Importing Alembic takes longer than crawling a small site, and a new store has no past.
                metadata.create_all(connection)
                connection.exec_driver_sql(
                    "CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)"
                )
                connection.execute(_VERSION.insert().values(version_num=REVISION))
            elif revision != REVISION:
                from indexer.store.migrations import upgrade

                upgrade(connection)


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = NORMAL")  # a power cut may undo commits but damages nothing
    connection.execute("PRAGMA cache_size = -32768")
    connection.execute("PRAGMA wal_autocheckpoint = 16384")
    connection.execute("PRAGMA journal_size_limit = 134217728")


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(_VERSION.name):
        return None
    revision: str | None = connection.scalar(select(_VERSION.c.version_num))
    return revision


def insert_new(into: Table) -> Insert:
    """An insert that passes over rows whose key is there already."""
    return sqlite.insert(into).on_conflict_do_nothing()


def upsert(into: Table, columns: Iterable[str]) -> Insert:
    """An insert that overwrites `columns` of a row whose primary key is there already."""
    statement = sqlite.insert(into)
    return statement.on_conflict_do_update(
        index_elements=list(into.primary_key), set_={name: statement.excluded[name] for name in columns}
    )


def upsert_sum(into: Table, name: str) -> Insert:
    """An insert that adds to the column `name` of a row whose primary key is there already."""
    statement = sqlite.insert(into)
    return statement.on_conflict_do_update(
        index_elements=list(into.primary_key), set_={name: into.c[name] + statement.excluded[name]}
    )


def insert_plain(
    connection: Connection, into: Table, rows: Sequence[tuple[Any, ...]], columns: list[str] | None = None
) -> None:
    """Inserts plain values, in the table's order. Skipping SQLAlchemy's work on each row halves the time."""
    if rows:
        connection.exec_driver_sql(str(into.insert().compile(connection, column_keys=columns)), rows)


def batches(values: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """Short enough for an IN list."""
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch
