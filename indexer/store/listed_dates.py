"""The dates that feeds and sitemaps give to pages, which date those that state none themselves."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection, select

from indexer.batching import batches
from indexer.store import outbox
from indexer.store.database import upsert
from indexer.store.outbox import Change
from indexer.store.tables import listed_dates, pages


class ListedDate(NamedTuple):
    date: int
    from_feed: bool


def note(connection: Connection, dates: Mapping[int, ListedDate]) -> None:
    """Saves dates by page id; the pages need not be known yet. A sitemap's date never replaces a feed's."""
    for batch in batches(sorted(dates)):
        query = select(listed_dates).where(listed_dates.c.page_id.in_(batch))
        known = {key: ListedDate(*rest) for key, *rest in connection.execute(query)}
        changed = [
            key
            for key in batch
            if key not in known or (dates[key] != known[key] and dates[key].from_feed >= known[key].from_feed)
        ]
        if changed:
            upsert(connection, listed_dates, [{"page_id": key, **dates[key]._asdict()} for key in changed])
            digests = select(pages.c.digest).where(pages.c.id.in_(changed), pages.c.digest.is_not(None))
            outbox.note(connection, Change.DOCUMENTS, set(connection.scalars(digests)))
