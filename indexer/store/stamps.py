"""Reads what a folder's last run knew of each file."""

from typing import NamedTuple

from sqlalchemy import Connection, select

from indexer.store.tables import pages
from indexer.urls.places import host_of


class Stamp(NamedTuple):
    etag: str
    has_copy: bool


def stamps_under(connection: Connection, root: str) -> dict[str, Stamp]:
    """By URL, for whatever starts with `root` and has a copy or an ETag."""
    has_copy = pages.c.recipe.is_not(None)
    query = select(pages.c.url, pages.c.etag, has_copy).where(
        pages.c.host == host_of(root),
        pages.c.url.startswith(root, autoescape=True),
        has_copy | pages.c.etag.is_not(None),
    )
    # SQLite's LIKE ignores letter case.
    rows = connection.execute(query).all()
    return {url: Stamp(etag or "", copy) for url, etag, copy in rows if url.startswith(root)}
