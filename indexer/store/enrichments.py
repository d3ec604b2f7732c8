"""The queue of background work. A worker holds rows under the number of a lock, so they are free when it dies."""

from collections.abc import Collection, Iterable, Mapping
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import Connection, Integer, cast, func, literal, null, select

from indexer.batching import batches
from indexer.store.database import insert_new, upsert, upsert_from
from indexer.store.enrichment_tables import enrichment_tools, enrichments
from indexer.store.tables import pages


class Task(StrEnum):
    """In the order in which they are done. The key is a document's digest, unless the task names another."""

    QUICK = "quick"
    """Embeds a page's first passage, and estimates the others."""
    SCANS = "scans"
    """Reads a file's scanned pages. The key is its `Content.scans_id`."""
    FULL = "full"
    """Embeds a page's other passages."""


class Tool(NamedTuple):
    id: str = ""
    """Empty if there has been none yet."""
    problem: str = ""


def add(connection: Connection, task: Task, priorities: Mapping[int, int]) -> None:
    """A row that is being worked on becomes free again, so that it is done once more."""
    upsert(connection, enrichments, _rows(task, priorities))


def add_new(connection: Connection, task: Task, priorities: Mapping[int, int]) -> None:
    """Leaves the rows that are there already."""
    insert_new(connection, enrichments, _rows(task, priorities))


def _rows(task: Task, priorities: Mapping[int, int]) -> list[dict[str, object]]:
    return [{"task": task, "key": key, "priority": rank, "holder": None} for key, rank in priorities.items()]


def add_documents(connection: Connection, task: Task, digests: Iterable[int] | None = None) -> None:
    """Adds those that are searchable, or all. Pages with short addresses tend to matter most, and go first."""
    row = literal(task.value), pages.c.digest, func.min(func.length(pages.c.url)), cast(null(), Integer)
    query = select(*row).group_by(pages.c.digest)
    if digests is None:
        upsert_from(connection, enrichments, query.where(pages.c.digest.is_not(None)))
    for batch in batches(digests or ()):
        upsert_from(connection, enrichments, query.where(pages.c.digest.in_(batch)))


def claim(connection: Connection, task: Task, holder: int, count: int) -> list[int]:
    is_free = (enrichments.c.task == task) & enrichments.c.holder.is_(None)
    first = select(enrichments.c.key).where(is_free).order_by(enrichments.c.priority).limit(count)
    keys = list(connection.scalars(first))
    is_claimed = (enrichments.c.task == task) & enrichments.c.key.in_(keys)
    connection.execute(enrichments.update().where(is_claimed).values(holder=holder))
    return keys


def finish(connection: Connection, task: Task, holder: int) -> None:
    connection.execute(enrichments.delete().where(enrichments.c.task == task, enrichments.c.holder == holder))


def holders(connection: Connection) -> list[int]:
    is_held = enrichments.c.task.in_(list(Task)) & (enrichments.c.holder >= 0)
    return list(connection.scalars(select(enrichments.c.holder).where(is_held).distinct()))


def release(connection: Connection, holder: int) -> None:
    is_its = enrichments.c.task.in_(list(Task)) & (enrichments.c.holder == holder)
    connection.execute(enrichments.update().where(is_its).values(holder=None))


def clear(connection: Connection, tasks: Collection[Task]) -> None:
    connection.execute(enrichments.delete().where(enrichments.c.task.in_(tasks)))


def waiting(connection: Connection, task: Task) -> int:
    """Those that are being worked on count."""
    return connection.scalar(select(func.count()).where(enrichments.c.task == task)) or 0


def tasks_of(connection: Connection, key: int) -> set[Task]:
    query = select(enrichments.c.task).where(enrichments.c.task.in_(list(Task)), enrichments.c.key == key)
    return set(map(Task, connection.scalars(query)))


def tool(connection: Connection, kind: str) -> Tool:
    columns = enrichment_tools.c
    row = connection.execute(select(columns.tool, columns.problem).where(columns.kind == kind)).first()
    return Tool(*row) if row else Tool()


def note_tool(connection: Connection, kind: str, used: Tool) -> None:
    upsert(connection, enrichment_tools, [{"kind": kind, "tool": used.id, "problem": used.problem}])
