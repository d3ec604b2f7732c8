"""Reads what the directory and the notices need of stored pages, and remembers which notices were sent."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import Connection, select

from indexer.model.content import Content, unpack_content
from indexer.store import pages as stored_pages
from indexer.store.admin_tables import mail_failure, notices
from indexer.store.database import now, streamed, upsert
from indexer.store.tables import copies, pages
from indexer.urls.identity import page_id


class Sent(NamedTuple):
    at: float
    matters: set[int]


class MailFailure(NamedTuple):
    at: float
    problem: str
    tries: int
    """Those that have failed in a row."""


def public_page(connection: Connection, url: str) -> tuple[str, Content] | None:
    """Where `url` leads, and what is there, unless that is private or not searchable."""
    chain = stored_pages.redirect_chain(connection, page_id(url))
    if chain and chain[-1].is_searchable and not any(page.visibility.private for page in chain):
        return chain[-1].url, unpack_content(stored_pages.content(connection, chain[-1].id))
    return None


def dated_before(connection: Connection, moment: float) -> list[tuple[str, int]]:
    """Searchable pages with their dates, the oldest first."""
    query = select(pages.c.url, pages.c.date).where(pages.c.digest.is_not(None), pages.c.date < moment)
    return [(url, date) for url, date in connection.execute(query.order_by(pages.c.date, pages.c.url))]


def notice_tags(connection: Connection) -> Iterator[tuple[str, dict[str, str]]]:
    """Yields the ht://Dig notice tags of the pages that have any. It reads every searchable page."""
    query = select(pages.c.url, copies.c.content).join(copies, copies.c.page_id == pages.c.id)
    for url, content in streamed(connection, query.where(pages.c.digest.is_not(None))):
        if tags := unpack_content(content).notice:
            yield url, tags


def last_sent(connection: Connection) -> dict[str, Sent]:
    return {row.address: Sent(row.sent_at, set(row.matters)) for row in connection.execute(select(notices))}


def note_sent(connection: Connection, address: str, matters: set[int]) -> None:
    row = {"address": address, "sent_at": time.time(), "matters": sorted(matters)}
    upsert(connection, notices, [row])


def forget_matters(connection: Connection, address: str, ended: set[int]) -> None:
    """Makes these matters news again, should they come back."""
    held = connection.scalar(select(notices.c.matters).where(notices.c.address == address)) or ()
    connection.execute(
        notices.update().where(notices.c.address == address).values(matters=sorted({*held} - ended))
    )


def failure(connection: Connection) -> MailFailure | None:
    row = connection.execute(select(mail_failure)).first()
    return MailFailure(*row) if row else None


def note_failure(connection: Connection, problem: str | None) -> None:
    """With None, it notes that mail works."""
    earlier = failure(connection)
    connection.execute(mail_failure.delete())
    if problem is not None:
        tries = earlier.tries + 1 if earlier else 1
        connection.execute(mail_failure.insert().values(at=now(connection), problem=problem, tries=tries))
