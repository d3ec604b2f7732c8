"""What differs between the two databases that can hold the store."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from enum import Enum, auto
from typing import Any, Protocol

from sqlalchemy import Connection, Engine, Table

from indexer.errors import ScavoError


class StoreError(ScavoError):
    """The database refused: it is full or damaged, say, or does not let us in."""


class ConflictError(StoreError):
    """The transaction was undone so that another could go on."""


class Mode(Enum):
    """See `Store.reading`, `Store.writing` and `Store.alongside`."""

    READ = auto()
    ALONE = auto()
    ALONGSIDE = auto()


class Lock(Protocol):
    def check(self) -> None:
        """Raises `UnavailableError` if the lock has been lost, as it is when its server restarts."""


class Backend(Protocol):
    name: str
    engine: Engine
    has_row_locks: bool
    insert: Callable[[Table], Any]
    """The dialect's INSERT, which has ON CONFLICT."""

    def naming_errors(self) -> AbstractContextManager[None]:
        """Turns the driver's errors into `StoreError`, `ConflictError` and `UnavailableError`."""

    def begin(self, connection: Connection, mode: Mode) -> None: ...

    def now(self, connection: Connection) -> float: ...

    def insert_plain(
        self, connection: Connection, into: Table, rows: Sequence[tuple[Any, ...]], columns: list[str] | None
    ) -> None: ...

    def reset_sequence(self, connection: Connection, filled: Table) -> None: ...

    def lock(self, name: str, wait: bool) -> AbstractContextManager[Lock | None]: ...

    def is_locked(self, connection: Connection, name: str) -> bool: ...

    def size(self, connection: Connection) -> int: ...

    def shrink(self) -> None: ...
