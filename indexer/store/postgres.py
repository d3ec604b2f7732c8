"""The store as a PostgreSQL database, which many nodes use at once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import Column, Connection, Table, Text, create_engine, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.compiler import compiles

from indexer.config.store import without_password
from indexer.errors import UnavailableError
from indexer.store.backend import ConflictError, Lock, Mode, StoreError
from indexer.store.tables import metadata

# Each side gives up on a silent peer within half a minute, which frees the locks of a node that has lost power.
_CLIENT = {
    "application_name": "scavo",
    "connect_timeout": 3,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
_SESSION = """
    SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SET tcp_user_timeout = 30000; SET client_encoding = 'UTF8'; SET jit = off;
    SET default_transaction_isolation = 'read committed'
"""
_KEY = "hashtextextended(current_schema() || ' scavo ' || {}, 0)"
"""Advisory locks belong to the database, and stores in two of its schemas must not share theirs."""
_WRITERS = _KEY.format("'writers'")
# A node that freezes in mid-transaction would hold up all others for good.
_IDLE_TIMEOUT = "set_config('idle_in_transaction_session_timeout', '2min', true)"
# A crawl leaves dead index entries at the head of its queue. Only a plain index scan marks them to be skipped.
_PLAIN_SCANS = "set_config('enable_bitmapscan', 'off', true)"
_BEGIN = {
    Mode.READ: "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
    Mode.ALONE: f"SELECT pg_advisory_xact_lock({_WRITERS}), {_IDLE_TIMEOUT}",
    Mode.ALONGSIDE: f"SELECT pg_advisory_xact_lock_shared({_WRITERS}), {_IDLE_TIMEOUT}, {_PLAIN_SCANS}",
}
# The manual's appendix "Error Codes": a lost connection, a shutdown, too many connections, the timeout
# above, and a standby that has yet to take over.
_AWAY = ("08", "57P", "53300", "25P03", "25006")
_CONFLICTS = ("40001", "40P01")
_REFUSALS = (
    "authentication failed",
    "no password supplied",
    "does not exist",
    "pg_hba.conf",
    "permission denied",
)
"""libpq gives no code for a failure to connect. These are the ones that waiting does not mend."""


class _TextDumper(StrDumperUnknown):
    """Replaces NUL, which PostgreSQL's text cannot hold, and which a header or a file's name may well have."""

    def dump(self, obj: str) -> Any:
        return super().dump(obj.replace("\0", "\ufffd"))


@compiles(Text, "postgresql")
def _text(_: Text, __: Any, type_expression: object = None, **___: Any) -> str:
    """Orders text by its bytes, as SQLite and Python do, whatever the database's locale."""
    return 'TEXT COLLATE "C"' if isinstance(type_expression, Column) else "TEXT"


class Postgres:
    has_row_locks = True

    def __init__(self, url: str) -> None:
        self.name = without_password(url)
        self.insert: Callable[[Table], Any] = insert
        try:
            self._parameters: dict[str, Any] = _CLIENT | conninfo_to_dict(url)
        except psycopg.Error:  # its message quotes the URL
            raise StoreError(
                f"The store's URL {self.name} has a faulty part or option. Write a % in it as %25."
            ) from None
        self.engine = create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            pool_pre_ping=True,
            max_overflow=-1,
            hide_parameters=True,
            use_native_hstore=False,
        )

    def _connect(self) -> psycopg.Connection[Any]:
        # Nothing is prepared: a plan that was made while a table was empty would go on scanning it.
        connection = psycopg.connect(prepare_threshold=None, **self._parameters)
        try:
            if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
                raise StoreError(f"The store {self.name} is in {encoding}. Create it with ENCODING 'UTF8'.")
            connection.adapters.register_dumper(str, _TextDumper)
            connection.execute(_SESSION)
            connection.commit()
        except BaseException:
            connection.close()
            raise
        return connection

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, psycopg.Error) as error:
            cause = getattr(error, "orig", error)
            code = getattr(cause, "sqlstate", None) or ""
            # The lines after the first quote the values, or guess at remedies.
            said = str(cause).partition("\n")[0].rstrip(".")
            is_lost = not code and isinstance(cause, psycopg.OperationalError)
            if code.startswith(_AWAY) or (is_lost and not any(words in said for words in _REFUSALS)):
                raise UnavailableError(f"The store {self.name} is unavailable: {said}.") from error
            kind = ConflictError if code in _CONFLICTS else StoreError
            raise kind(f"Cannot use the store {self.name}: {said}.") from error

    def begin(self, connection: Connection, mode: Mode) -> None:
        connection.exec_driver_sql(_BEGIN[mode])

    def now(self, connection: Connection) -> float:
        return float(connection.exec_driver_sql("SELECT date_part('epoch', clock_timestamp())").scalar_one())

    def insert_plain(
        self, connection: Connection, into: Table, rows: Sequence[tuple[Any, ...]], columns: list[str] | None
    ) -> None:
        names = ", ".join(f'"{name}"' for name in into.c.keys() if columns is None or name in columns)  # noqa: SIM118
        driver: Any = connection.connection.driver_connection
        with driver.cursor() as cursor, cursor.copy(f'COPY "{into.name}" ({names}) FROM STDIN') as copy:
            for row in rows:
                copy.write_row(row)

    def reset_sequence(self, connection: Connection, filled: Table) -> None:
        if (key := filled.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(filled.name, key.name)
            connection.execute(
                select(func.setval(sequence, func.greatest(func.max(key), func.nextval(sequence))))
            )
        connection.exec_driver_sql(f'ANALYZE "{filled.name}"')

    @contextmanager
    def lock(self, name: str, wait: bool) -> Iterator[Lock | None]:
        """Takes an advisory lock on a connection of its own, so that the lock ends with that connection."""
        with self.naming_errors():
            connection = self._connect()
        try:
            with self.naming_errors():
                connection.autocommit = True
                function = "pg_advisory_lock" if wait else "pg_try_advisory_lock"
                (is_ours,) = next(connection.execute(f"SELECT {function}({_KEY.format('%s')})", [name]))
            yield _SessionLock(self, connection) if wait or is_ours else None
        finally:
            # Closing alone would free it a moment after we have returned.
            with suppress(psycopg.Error):
                connection.execute("SELECT pg_advisory_unlock_all()")
            connection.close()

    def is_locked(self, connection: Connection, name: str) -> bool:
        query = f"""
            SELECT 1 FROM pg_locks JOIN pg_database ON pg_database.oid = database
            WHERE datname = current_database() AND locktype = 'advisory' AND granted
            AND (classid::bigint << 32 | objid::bigint) = {_KEY.format("%s")}
        """
        return connection.exec_driver_sql(query, (name,)).first() is not None

    def size(self, connection: Connection) -> int:
        sizes = " + ".join(f"pg_total_relation_size('{name}')" for name in metadata.tables)
        return int(connection.exec_driver_sql(f"SELECT {sizes}").scalar_one())

    def shrink(self) -> None:
        """Frees space for new rows. VACUUM FULL would shrink the files, but lock every node out meanwhile."""
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql(f"VACUUM (ANALYZE) {', '.join(metadata.tables)}")


class _SessionLock:
    def __init__(self, server: Postgres, connection: psycopg.Connection[Any]) -> None:
        self._server, self._connection = server, connection

    def check(self) -> None:
        with self._server.naming_errors():
            self._connection.execute("SELECT 1")
