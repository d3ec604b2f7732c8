"""Keeps the newest entries of the log of who changed what."""

from collections.abc import Sequence

from msgspec import convert, to_builtins
from sqlalchemy import Connection, func, or_, select

from indexer.model.audit import Entry
from indexer.store.admin_tables import audit_log
from indexer.store.database import insert_new

MAX_ENTRIES = 20_000
"""For each of the admin, the API and the terminal, so that a busy program cannot push out what people did."""


def add(connection: Connection, entries: Sequence[Entry]) -> None:
    """Adds the entries that are not there yet, and drops the oldest ones that are too many."""
    insert_new(connection, audit_log, to_builtins(entries))
    for via in sorted({entry.via.value for entry in entries}):
        times = select(audit_log.c.at).where(audit_log.c.via == via).order_by(audit_log.c.at.desc())
        oldest_kept = times.offset(MAX_ENTRIES - 1).limit(1).scalar_subquery()
        connection.execute(audit_log.delete().where(audit_log.c.via == via, audit_log.c.at < oldest_kept))


def latest(
    connection: Connection, limit: int | None = None, skip: int = 0, who: str = "", text: str = ""
) -> list[Entry]:
    query = select(audit_log).order_by(audit_log.c.at.desc(), audit_log.c.id).limit(limit).offset(skip)
    if who:
        query = query.where(func.lower(audit_log.c.who) == func.lower(who))
    if text:
        columns = (audit_log.c.what, audit_log.c.url)
        query = query.where(or_(*(column.icontains(text, autoescape=True) for column in columns)))
    return convert(connection.execute(query).all(), list[Entry], from_attributes=True)
