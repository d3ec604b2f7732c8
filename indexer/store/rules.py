"""Today's rules as the store keeps them: the policy of scavo.toml, the folders, and the excluded branches.

Each change raises the rules' edition, which tells that pages have yet to be looked at under the new rules.
"""

from functools import lru_cache

from msgspec import convert, msgpack, to_builtins
from sqlalchemy import Connection, select

from indexer.model.rules import FolderRule, Policy
from indexer.store import crawl_tables as tables
from indexer.store.database import insert_new, upsert

_ROW = tables.rules.c


def policy(connection: Connection) -> Policy:
    return _decoded(connection.scalar(select(_ROW.policy)))


@lru_cache(maxsize=2)
def _decoded(packed: bytes | None) -> Policy:
    return msgpack.decode(packed, type=Policy) if packed else Policy()


def save_policy(connection: Connection, new: Policy, changes_pages: bool = True) -> None:
    _raise_edition(connection, by=int(changes_pages))
    connection.execute(tables.rules.update().values(policy=msgpack.encode(new)))


def _raise_edition(connection: Connection, by: int = 1) -> None:
    upsert(connection, tables.rules, [{"id": 1, "edition": by}], add_up=True)


def unapplied_edition(connection: Connection) -> int | None:
    """The rules' edition, unless all pages have been looked at under it."""
    edition: int | None = connection.scalar(select(_ROW.edition).where(_ROW.edition > _ROW.applied))
    return edition


def note_applied(connection: Connection, edition: int) -> None:
    connection.execute(tables.rules.update().where(_ROW.applied < edition).values(applied=edition))


def applied_edition(connection: Connection) -> int:
    return connection.scalar(select(_ROW.applied)) or 0


def note_indexed(connection: Connection, edition: int) -> None:
    connection.execute(tables.rules.update().where(_ROW.indexed < edition).values(indexed=edition))


def are_indexed(connection: Connection) -> bool:
    """Whether the index has caught up with the last change of the rules."""
    return not connection.scalar(select(_ROW.edition - _ROW.indexed))


def folders(connection: Connection) -> dict[str, FolderRule]:
    rows = connection.execute(select(tables.folders).order_by(tables.folders.c.path)).all()
    return {row.path: convert(row, FolderRule, from_attributes=True) for row in rows}


def save_folder(connection: Connection, folder: FolderRule) -> None:
    if folders(connection).get(folder.path) != folder:
        upsert(connection, tables.folders, [to_builtins(folder)])
        _raise_edition(connection)


def exclusions(connection: Connection) -> dict[str, str]:
    """The address of each excluded subtree, by its place."""
    return dict(connection.execute(select(tables.exclusions).order_by(tables.exclusions.c.place)).all())


def exclude(connection: Connection, place: str, url: str) -> None:
    insert_new(connection, tables.exclusions, [{"place": place, "url": url}])
    _raise_edition(connection)


def lift_exclusion(connection: Connection, **place_or_url: str) -> bool:
    """Returns whether there was such an exclusion."""
    _raise_edition(connection)
    return connection.execute(tables.exclusions.delete().filter_by(**place_or_url)).rowcount > 0
