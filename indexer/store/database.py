"""Opens the store, brings it to today's revision, and runs its transactions."""

from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any, ClassVar, Self, TypeVar
from weakref import WeakSet

from sqlalchemy import Connection, Executable, Insert, Select, Table, column, inspect, select, table

from indexer.config.home import Home
from indexer.config.settings import store_url
from indexer.errors import ScavoError
from indexer.store import admin_tables, crawl_tables, enrichment_tables, ping_tables  # noqa: F401
from indexer.store.backend import Backend, ConflictError, Lock, Mode, StoreError
from indexer.store.sqlite import SQLite
from indexer.store.sqlite_needs import check_disk
from indexer.store.tables import REVISION, metadata

__all__ = ["Connection", "Lock", "Store", "StoreError"]

T = TypeVar("T")
Row = Mapping[str, Any]

_VERSION = table("alembic_version", column("version_num"))
_TRIES = 10


class Store:
    """The database that holds the pages. Raises `UnavailableError` while its server is away, and then recovers."""

    _instances: ClassVar[WeakSet["Store"]] = WeakSet()

    def __init__(self, home: Home, url: str | None = None, durable: bool = False) -> None:
        """`url` takes the place of the setting; an empty one means the SQLite file.

        `durable` is for what no crawl could bring back: each commit waits for the disk, to outlast a power cut.
        """
        follows_settings = url is None
        url = store_url(home) if url is None else url
        self.home = home
        self._may_move = follows_settings and not url
        if self._may_move:  # a backup that is being made or unpacked has one user, and may lie anywhere
            check_disk(home.store_file)
        self._backend = _postgres(url) if url else SQLite(home, durable)
        self.name = self._backend.name
        """Fit to be shown."""
        self._instances.add(self)
        try:
            with self.reading() as connection:
                current = _revision(connection)
            if current != REVISION:
                self._upgrade()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._backend.engine.dispose()

    def close_before_fork(self) -> None:
        """Closes the idle connections of every `Store` that this process has on this database. They open again.

        A forked process that inherits an SQLite connection takes no real locks, even through a new connection.
        A writer could then overwrite what it is reading.
        """
        for store in self._instances:
            if store.name == self.name:
                store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def reading(self) -> AbstractContextManager[Connection]:
        """Opens a transaction with one consistent view. It blocks no writer."""
        return self._transaction(Mode.READ)

    def writing(self) -> AbstractContextManager[Connection]:
        """Opens a transaction as the only writer on any node, so that what it has read stays true."""
        return self._transaction(Mode.ALONE)

    def alongside(self, work: Callable[[Connection], T]) -> T:
        """Runs `work` in a transaction beside others of this kind, where the database can; never during `writing`.

        `work` locks the rows that it relies on. It runs again if it loses a deadlock.
        """
        for _ in range(_TRIES):
            try:
                with self._transaction(Mode.ALONGSIDE) as connection:
                    return work(connection)
            except ConflictError:
                continue
        with self.writing() as connection:
            return work(connection)

    def lock(self, name: str, wait: bool = True) -> AbstractContextManager[Lock | None]:
        """Takes a lock that has one holder on all nodes, and that ends with its holder, however that ends.

        Yields None if it is taken and `wait` is false. It is not reentrant.
        """
        return self._backend.lock(name, wait)

    def is_locked(self, name: str) -> bool:
        with self.reading() as connection:
            return self._backend.is_locked(connection, name)

    def size(self) -> int:
        """The store's size in bytes."""
        with self.reading() as connection:
            return self._backend.size(connection)

    def shrink(self) -> None:
        """Gives free space back to the disk."""
        with self._backend.naming_errors():
            self._backend.shrink()

    @contextmanager
    def _transaction(self, mode: Mode) -> Iterator[Connection]:
        with self._backend.naming_errors(), self._backend.engine.begin() as connection:
            connection.info.update(backend=self._backend, mode=mode)
            self._backend.begin(connection, mode)
            must_check = self._may_move and mode is not Mode.READ
            if must_check and self.home.mirror_file.exists() and store_url(self.home):
                raise StoreError(f"The store has just been moved out of {self.name}. Try again.")
            yield connection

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


def _postgres(url: str) -> Backend:
    try:
        from indexer.store.postgres import Postgres
    except ImportError as error:
        raise ScavoError(
            f"A store in PostgreSQL needs its client: in Scavo's folder, pip install '.[cluster]'. ({error})"
        ) from None
    return Postgres(url)


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(_VERSION.name):
        return None
    revision: str | None = connection.scalar(select(_VERSION.c.version_num))
    return revision


def insert_one(connection: Connection, statement: Insert) -> int:
    """Inserts a row and returns its new id."""
    key: Any = connection.execute(statement).inserted_primary_key
    return int(key.id)


def insert_new(connection: Connection, into: Table, rows: Sequence[Row]) -> None:
    """Inserts the rows whose key is not there yet."""
    if rows:
        connection.execute(_backend_of(connection).insert(into).on_conflict_do_nothing(), rows)


def upsert(
    connection: Connection, into: Table, rows: Sequence[Row], keep: Collection[str] = (), add_up: bool = False
) -> None:
    """Inserts the rows. Where a key is there already, overwrites the given columns except `keep`, or adds to them."""
    if rows:
        columns = frozenset(rows[0].keys() - keep)
        connection.execute(_upsert(_backend_of(connection).insert, into, columns, add_up), rows)


def upsert_from(connection: Connection, into: Table, query: Select[*tuple[Any, ...]]) -> None:
    """As `upsert`, for the rows of a query that has the table's columns."""
    statement = _upsert(_backend_of(connection).insert, into, frozenset(into.c.keys()), add_up=False)
    connection.execute(statement.from_select(into.c.keys(), query))


@cache
def _upsert(insert: Callable[[Table], Any], into: Table, columns: frozenset[str], add_up: bool) -> Any:
    statement = insert(into)
    values = {name: statement.excluded[name] for name in columns if not into.c[name].primary_key}
    if add_up:
        values = {name: into.c[name] + value for name, value in values.items()}
    return statement.on_conflict_do_update(index_elements=list(into.primary_key), set_=values)


def insert_plain(
    connection: Connection, into: Table, rows: Sequence[tuple[Any, ...]], columns: list[str] | None = None
) -> None:
    """Inserts plain values, in the table's order. Skipping SQLAlchemy's work on each row halves the time."""
    if rows:
        _backend_of(connection).insert_plain(connection, into, rows, columns)


def streamed(connection: Connection, query: Executable, at_once: int = 1000) -> Generator[Any]:
    """Yields the rows of a result that grows with the store. PostgreSQL's client would load them all at once."""
    with connection.execute(query, execution_options={"yield_per": at_once}) as rows:
        yield from rows


def reset_sequence(connection: Connection, filled: Table) -> None:
    """Makes new ids follow those of rows that were copied into a table with their ids."""
    _backend_of(connection).reset_sequence(connection, filled)


def now(connection: Connection) -> float:
    """The database's clock. Times that one node writes and another compares must all come from it."""
    return _backend_of(connection).now(connection)


def has_other_writers(connection: Connection) -> bool:
    """Whether others may be writing too, so that rows must be locked."""
    return connection.info["mode"] is Mode.ALONGSIDE and _backend_of(connection).has_row_locks


def _backend_of(connection: Connection) -> Backend:
    backend: Backend = connection.info["backend"]
    return backend
