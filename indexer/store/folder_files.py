"""What a folder's last run knew of each file."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace
from sqlalchemy import Connection, select

from indexer.batching import batches
from indexer.store.database import streamed
from indexer.store.pages import as_visits, save
from indexer.store.tables import pages
from indexer.urls.identity import fingerprint, page_id
from indexer.urls.subtrees import host_of


class StoredFile(NamedTuple):
    etag: str
    has_copy: bool
    private: bool


def files_under(connection: Connection, root: str) -> dict[str, StoredFile]:
    """By URL, for whatever starts with `root` and has a copy or an ETag."""
    has_copy = pages.c.extractor_version.is_not(None)
    query = select(pages.c.url, pages.c.etag, has_copy, pages.c.private).where(
        pages.c.host == host_of(root),
        pages.c.url.startswith(root, autoescape=True),
        has_copy | pages.c.etag.is_not(None),
    )
    # SQLite's LIKE ignores letter case.
    rows = streamed(connection, query)
    return {url: StoredFile(etag or "", *rest) for url, etag, *rest in rows if url.startswith(root)}


def make_private(connection: Connection, urls: Iterable[str]) -> None:
    """Hides the stored copies as they are, for a file may be unreadable or away when its folder turns private."""
    for batch in batches(map(page_id, urls), 100):
        hidden = []
        for visit in as_visits(connection, batch).values():
            copy = visit.copy
            if copy and copy.digest is not None:  # or it would stay one document with a public twin
                copy = replace(copy, digest=fingerprint(b"private %d" % copy.digest))
            hidden.append(replace(visit, private=True, copy=copy))
        save(connection, hidden)
