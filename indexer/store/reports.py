"""What crawls found wrong, and all that is known of one URL."""

import time
from collections.abc import Iterable, Mapping
from contextlib import closing
from itertools import islice
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    Select,
    and_,
    exists,
    func,
    literal,
    select,
    true,
)

from indexer.model.page import Visibility
from indexer.model.visit import Outcome
from indexer.store.crawl_tables import frontier, pending_changes, skip_reasons, traps
from indexer.store.database import streamed, upsert, upsert_from
from indexer.store.links import sources
from indexer.store.tables import links, pages
from indexer.urls.subtrees import host_of, subtrees_of

_SOURCES = 20
_MAX_PATTERN = 600
"""Characters. A key holds 2,704 bytes in PostgreSQL."""
# A page that fails but still has its last good copy is a failure of its site, not of the links to it.
_IS_BROKEN = and_(
    pages.c.outcome.in_([Outcome.GONE, Outcome.FAILED]),
    pages.c.extractor_version.is_(None),
    exists().where(links.c.target_id == pages.c.id),
)
_IS_UNREAD = (pages.c.outcome == Outcome.KEPT) & (pages.c.reason > "")  # found by its name alone
_HAS_FAILED = pages.c.outcome.in_([Outcome.FAILED, Outcome.DENIED, Outcome.CLOSED]) | _IS_UNREAD
_SHELL = "it has scripts and next to no text"


class BrokenLink(Struct, frozen=True):
    url: str
    reason: str
    sources: list[str]
    """The first few of the pages that hold the link."""
    source_count: int


class Finding(Struct, frozen=True):
    url: str
    reason: str
    at: float


class Trap(Struct, frozen=True):
    pattern: str
    example: str
    reason: str
    at: float


class PageDetails(Struct, frozen=True):
    url: str
    outcome: str
    reason: str
    visited_at: float
    checked_at: float | None
    redirect_id: int | None
    digest: int | None
    private: bool
    shell: bool
    hints: bytes | None


def note_skip_reasons(connection: Connection, reasons: Mapping[int, str]) -> None:
    """Records why a crawl did not follow the links to these pages."""
    now = time.time()
    rows = [{"page_id": key, "reason": reason, "at": now} for key, reason in sorted(reasons.items())]
    upsert(connection, skip_reasons, rows)


def note_skip_reason_of_all(connection: Connection, keys: Select[Any], reason: str) -> None:
    upsert_from(connection, skip_reasons, keys.add_columns(literal(reason), literal(time.time())))


def forget_skip_reason(connection: Connection, reason: str) -> None:
    connection.execute(skip_reasons.delete().where(skip_reasons.c.reason == reason))


def note_traps(connection: Connection, found: Iterable[Trap]) -> None:
    upsert(connection, traps, [asdict(trap) | {"pattern": trap.pattern[:_MAX_PATTERN]} for trap in found])


def _under(connection: Connection, query: Executable, place: str | None, limit: int) -> list[Any]:
    """The first rows of a query whose first column, a URL, lies in the subtree `place`."""
    with closing(streamed(connection, query)) as rows:
        return list(islice((row for row in rows if not place or place in subtrees_of(row[0])), limit))


def _count_under(connection: Connection, condition: ColumnElement[bool], place: str) -> int:
    query = select(pages.c.url).where(condition, pages.c.host == host_of(f"//{place}"))
    return sum(place in subtrees_of(url) for (url,) in streamed(connection, query))


def broken_links(connection: Connection, place: str | None, limit: int) -> list[BrokenLink]:
    query = select(pages.c.url, pages.c.reason, pages.c.id).where(_IS_BROKEN)
    found = []
    for url, reason, key in _under(connection, query.order_by(pages.c.url), place, limit):
        count, first = linking(connection, key)
        found.append(BrokenLink(url, reason, [source for source, _ in first], count))
    return found


def count_broken_links(connection: Connection, place: str | None = None) -> int:
    if place:
        return _count_under(connection, _IS_BROKEN, place)
    return connection.scalar(select(func.count()).select_from(pages).where(_IS_BROKEN)) or 0


def failures(connection: Connection, place: str | None, limit: int) -> list[Finding]:
    query = select(pages.c.url, pages.c.reason, pages.c.visited_at).order_by(pages.c.url)
    return [Finding(*row) for row in _under(connection, query.where(_HAS_FAILED), place, limit)]


def count_failures(connection: Connection, place: str) -> int:
    return _count_under(connection, _HAS_FAILED, place)


def count_shells(connection: Connection, place: str) -> int:
    return _count_under(connection, pages.c.shell == true(), place)


def shells(connection: Connection, place: str | None, limit: int) -> list[Finding]:
    query = select(pages.c.url, pages.c.visited_at).where(pages.c.shell == true())
    return [
        Finding(url, _SHELL, at) for url, at in _under(connection, query.order_by(pages.c.url), place, limit)
    ]


def known_traps(connection: Connection, place: str | None, limit: int) -> list[Trap]:
    query = select(traps.c.example, traps.c.pattern, traps.c.reason, traps.c.at).order_by(traps.c.pattern)
    return [Trap(pattern, url, *rest) for url, pattern, *rest in _under(connection, query, place, limit)]


def linking(connection: Connection, key: int) -> tuple[int, list[tuple[str, str]]]:
    """How many pages link to this one; the URL and link text of the first few."""
    by_text = sources(connection, key)
    texts = dict(islice(((page, text) for text, held in by_text.items() for page in held), _SOURCES))
    found = connection.execute(select(pages.c.url, pages.c.id).where(pages.c.id.in_(texts)))
    first = sorted((url, Visibility.of_link(texts[page])[1]) for url, page in found)
    return sum(map(len, by_text.values())), first


def page(connection: Connection, key: int) -> PageDetails | None:
    row = connection.execute(
        select(*(pages.c[name] for name in PageDetails.__struct_fields__)).where(pages.c.id == key)
    ).first()
    return PageDetails(*row) if row else None


def redirecting(connection: Connection, key: int) -> list[str]:
    return sorted(connection.scalars(select(pages.c.url).where(pages.c.redirect_id == key).limit(_SOURCES)))


def skip_reason(connection: Connection, key: int) -> str | None:
    """Why a crawl did not follow a link here."""
    reason: str | None = connection.scalar(select(skip_reasons.c.reason).where(skip_reasons.c.page_id == key))
    return reason


def has_host(connection: Connection, hosts: list[str]) -> bool:
    """Whether any address on one of these hosts is known."""
    return bool(connection.scalar(select(exists().where(pages.c.host.in_(hosts)))))


def robots_refusals(connection: Connection, host: str) -> list[tuple[str, str]]:
    """For each rule of a host's robots.txt that has stopped a crawl: the first such address, and the reason."""
    query = select(func.min(pages.c.url), pages.c.reason).group_by(pages.c.reason).order_by(pages.c.reason)
    query = query.where(pages.c.host == host, pages.c.outcome == Outcome.BLOCKED)
    return [(url, reason) for url, reason in connection.execute(query)]


def queued_in(connection: Connection, key: int, crawl_ids: Iterable[int]) -> int | None:
    waits = frontier.c.state.in_(["queued", "leased"])
    query = select(frontier.c.crawl_id).where(
        frontier.c.crawl_id.in_(crawl_ids), frontier.c.page_id == key, waits
    )
    crawl_id: int | None = connection.scalar(query)
    return crawl_id


def pending(connection: Connection, key: int) -> tuple[int, int | None, str] | None:
    """The crawl, hold and reason of a change to this page that has not been applied."""
    query = select(pending_changes.c.crawl_id, pending_changes.c.hold_id, pending_changes.c.reason).where(
        pending_changes.c.page_id == key
    )
    row = connection.execute(query).first()
    return (row[0], row[1], row[2]) if row else None
