"""Copies one store's tables into another's, whichever databases they are in."""

from collections.abc import Collection

from sqlalchemy import JSON, Connection, Table, Text, cast, func, select

from indexer.batching import batches
from indexer.store.database import StoreError, insert_plain, reset_sequence, streamed
from indexer.store.tables import metadata

_AT_ONCE = 100
"""Rows, some of which are whole documents."""


def copy_tables(source: Connection, target: Connection, but: Collection[str] = ()) -> None:
    """Replaces what `target` holds. The operator's files stay: the nodes see to those."""
    for table in metadata.sorted_tables:
        if table.name not in ("files", *but):
            _copy(source, target, table)


def _copy(source: Connection, target: Connection, table: Table) -> None:
    target.execute(table.delete())
    plain = [cast(column, Text) if isinstance(column.type, JSON) else column for column in table.c]
    for batch in batches(map(tuple, streamed(source, select(*plain), _AT_ONCE)), _AT_ONCE):
        insert_plain(target, table, batch)
    had, has = (side.scalar(select(func.count()).select_from(table)) for side in (source, target))
    if had != has:
        raise StoreError(f"The table {table.name} has {had:,} rows, but its copy has {has:,}.")
    reset_sequence(target, table)
