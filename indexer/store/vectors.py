"""The vectors of the pages' passages. All are of one model: the one that `model_id` gives."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, exists, func, select

from indexer.model.vectors import PageVectors
from indexer.store import enrichments
from indexer.store.database import upsert
from indexer.store.enrichment_tables import enrichments as queue
from indexer.store.enrichment_tables import vectors
from indexer.store.tables import pages

KIND = "meaning"
_IS_SEARCHABLE = exists().where(pages.c.digest == vectors.c.digest)


class StoredVectors(NamedTuple):
    digest: int
    page_id: int
    hashes: bytes
    spans: bytes
    components: bytes


def model_id(connection: Connection) -> str:
    return enrichments.tool(connection, KIND).id


def missing_count(connection: Connection) -> int:
    """Of the documents that wait for the quick stage. A rebuild also queues those that have their vectors."""
    is_missing = ~exists().where(vectors.c.digest == queue.c.key)
    return (
        connection.scalar(select(func.count()).where(queue.c.task == enrichments.Task.QUICK, is_missing)) or 0
    )


def of_pages(
    connection: Connection, digests: Collection[int], page_ids: Collection[int]
) -> list[StoredVectors]:
    """Those of some documents, and of the earlier versions of some pages."""
    query = select(vectors).where(vectors.c.digest.in_(digests) | vectors.c.page_id.in_(page_ids))
    return [StoredVectors(*row) for row in connection.execute(query)]


def for_index(connection: Connection, digests: Collection[int]) -> list[PageVectors]:
    query = select(vectors.c.digest, vectors.c.spans, vectors.c.components).where(
        vectors.c.digest.in_(digests)
    )
    return [PageVectors(*row) for row in connection.execute(query)]


def save(connection: Connection, rows: Sequence[StoredVectors]) -> None:
    """They take the place of their pages' earlier versions."""
    page_ids = [row.page_id for row in rows]
    connection.execute(vectors.delete().where(vectors.c.page_id.in_(page_ids), ~_IS_SEARCHABLE))
    upsert(connection, vectors, [row._asdict() for row in rows])


def digests(connection: Connection) -> list[int]:
    return list(connection.scalars(select(vectors.c.digest)))


def delete_all(connection: Connection) -> None:
    connection.execute(vectors.delete())


def delete_unused(connection: Connection) -> None:
    connection.execute(vectors.delete().where(~_IS_SEARCHABLE))
