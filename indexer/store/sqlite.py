"""The store as a file in the data folder."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import URL, Connection, Table, create_engine, event
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.exc import DBAPIError

from indexer.config.home import Home
from indexer.errors import UnavailableError
from indexer.processes.file_locks import file_lock, is_locked
from indexer.store.backend import Lock, Mode, StoreError
from indexer.store.sqlite_needs import check_version


class _FileLock:
    def check(self) -> None:
        """The kernel never takes it from a living process."""


class SQLite:
    has_row_locks = False

    def __init__(self, home: Home, durable: bool = False) -> None:
        check_version()
        home.create()
        self.insert: Callable[[Table], Any] = insert
        self._home, self.name = home, str(home.store_file)
        self.engine = create_engine(
            URL.create("sqlite", database=self.name),
            connect_args={"timeout": 60, "isolation_level": None},
            hide_parameters=True,
        )
        event.listen(self.engine, "connect", _configure)
        if durable:
            event.listen(self.engine, "connect", lambda new, _: new.execute("PRAGMA synchronous = FULL"))

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            is_busy = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
            kind = UnavailableError if is_busy else StoreError
            raise kind(f"Cannot use the store {self.name}: {error.orig}.") from error

    def begin(self, connection: Connection, mode: Mode) -> None:
        # A writer takes the lock first: SQLite fails, rather than waits, when a reader turns writer.
        connection.exec_driver_sql("BEGIN" if mode is Mode.READ else "BEGIN IMMEDIATE")

    def now(self, connection: Connection) -> float:
        return time.time()

    def insert_plain(
        self, connection: Connection, into: Table, rows: Sequence[tuple[Any, ...]], columns: list[str] | None
    ) -> None:
        names = [f'"{name}"' for name in into.c.keys() if columns is None or name in columns]  # noqa: SIM118
        marks = ", ".join("?" * len(names))
        connection.exec_driver_sql(f'INSERT INTO "{into.name}" ({", ".join(names)}) VALUES ({marks})', rows)

    def reset_sequence(self, connection: Connection, filled: Table) -> None:
        """New ids follow the highest by themselves."""

    @contextmanager
    def lock(self, name: str, wait: bool) -> Iterator[Lock | None]:
        with file_lock(self._home.path / f"{name}.lock", wait) as is_ours:
            yield _FileLock() if is_ours else None

    def is_locked(self, connection: Connection, name: str) -> bool:
        return is_locked(self._home.path / f"{name}.lock")

    def size(self, connection: Connection) -> int:
        return sum(path.stat().st_size for path in self._home.path.glob(f"{self._home.store_file.name}*"))

    def shrink(self) -> None:
        with self.engine.connect() as connection:
            connection.exec_driver_sql("VACUUM")
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = NORMAL")  # a power cut may undo commits but damages nothing
    connection.execute("PRAGMA cache_size = -16384")
    connection.execute("PRAGMA wal_autocheckpoint = 16384")
    connection.execute("PRAGMA journal_size_limit = 134217728")
