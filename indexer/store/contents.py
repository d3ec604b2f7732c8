"""Reads what was taken from the pages that a page links to."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from indexer.model.visit import Link
from indexer.store.pages import unpack_links
from indexer.store.tables import copies, pages


def links_of(connection: Connection, key: int) -> tuple[Link, ...]:
    return unpack_links(connection.scalar(select(copies.c.links).where(copies.c.page_id == key)))


def linked(connection: Connection, keys: Sequence[int], host: str, private: bool) -> list[bytes]:
    """The contents, in order, of those pages that are searchable, on `host`, and private only if `private`."""
    query = select(pages.c.id, copies.c.content).where(
        pages.c.id.in_(keys),
        pages.c.host == host,
        pages.c.digest.is_not(None),
        copies.c.page_id == pages.c.id,
    )
    found = dict(connection.execute(query if private else query.where(~pages.c.private)).all())
    return [found[key] for key in keys if key in found]
