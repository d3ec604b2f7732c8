"""Goes through the documents of a store that has too many to list at once."""

from sqlalchemy import Connection, select

from indexer.store.tables import pages


def searchable_after(connection: Connection, digest: int | None, limit: int) -> list[int]:
    """The next digests of searchable pages, ascending; the first ones after None."""
    later = pages.c.digest.is_not(None) if digest is None else pages.c.digest > digest
    return list(
        connection.scalars(
            select(pages.c.digest).where(later).distinct().order_by(pages.c.digest).limit(limit)
        )
    )
