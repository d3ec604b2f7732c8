"""What earlier crawls left for later ones: validators, pages that are due, sitemaps and feeds."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from sqlalchemy import Connection, bindparam, exists, func, select

from indexer.batching import batches
from indexer.model.visit import NOWHERE, FrontierEntry, Outcome, StoredPage, Via
from indexer.store.crawl_tables import sitemaps
from indexer.store.database import insert_new, now, streamed, upsert
from indexer.store.tables import copies, links, pages
from indexer.urls.identity import fingerprint
from indexer.urls.scope import is_inside
from indexer.urls.subtrees import host_of, subtrees_of

_RETRY_SECONDS = 3600
_ABSENT = (Outcome.GONE, Outcome.UNREACHED)
_STORED_PAGES = (
    select(pages.c.id, pages.c.etag, pages.c.last_modified, pages.c.digest.is_not(None), pages.c.private)
    .add_columns(pages.c.extractor_version.is_not(None) | pages.c.status.is_not(None))
    .add_columns(pages.c.extractor_version, pages.c.robots, pages.c.hints, copies.c.links)
    .outerjoin(copies, copies.c.page_id == pages.c.id)
)


def stored_pages(connection: Connection, keys: Collection[int]) -> dict[int, StoredPage]:
    """What the store has of a few hundred pages, by id."""
    return {
        row[0]: StoredPage(*row[1:])
        for row in connection.execute(_STORED_PAGES.where(pages.c.id.in_(keys))).all()
    }


def checked(connection: Connection, keys: Iterable[int]) -> dict[int, float]:
    """When each page was last asked for. One that the operator removed gets infinity, so it is never due."""
    query = select(pages.c.id, pages.c.outcome, pages.c.checked_at, pages.c.visited_at)
    return {
        key: float("inf") if outcome == Outcome.REMOVED else checked_at or visited_at
        for batch in batches(keys)
        for key, outcome, checked_at, visited_at in connection.execute(query.where(pages.c.id.in_(batch)))
        if outcome != Outcome.UNREACHED
    }


def due(
    connection: Connection, place: str | None, period_of: Callable[[str], float]
) -> Iterator[FrontierEntry]:
    """The crawled pages whose period has passed. One that is gone is asked for while something entries to it."""
    wanted = pages.c.outcome.not_in(_ABSENT) | pages.c.anchor.is_not(None)
    needed = ("id", "url", "root", "outcome", "anchor", "revisit_level", "visited_at", "checked_at")
    query = select(*(pages.c[name] for name in needed)).where(
        pages.c.root.is_not(None),
        pages.c.outcome != Outcome.OFF_TOPIC,
        wanted | ((pages.c.outcome == Outcome.GONE) & exists().where(links.c.target_id == pages.c.id)),
    )
    if place:
        query = query.where(pages.c.host == host_of(f"//{place}"))
    moment = now(connection)
    for page in streamed(connection, query):
        if place and place not in subtrees_of(page.url):
            continue
        period = period_of(page.url) / 2**page.revisit_level
        if page.outcome == Outcome.WAITING:
            yield FrontierEntry(page.id, page.url, page.root, via=Via(page.anchor))
        elif page.outcome == Outcome.FAILED:
            if page.visited_at + min(period, _RETRY_SECONDS) <= moment:
                via = Via(page.anchor or 0) if page.checked_at is None else Via.LINK
                yield FrontierEntry(page.id, page.url, page.root, via=via)
        elif (page.checked_at or 0) + period <= moment:
            yield FrontierEntry(page.id, page.url, page.root)


def queue(connection: Connection, entries: Sequence[FrontierEntry]) -> None:
    """Makes pages due. Those that are searchable stay so."""
    waiting = {
        "outcome": Outcome.WAITING,
        "reason": "it is queued for the next refresh",
        "visited_at": time.time(),
    }
    rows = [
        waiting
        | {
            "id": entry.id,
            "url": entry.url,
            "host": host_of(entry.url),
            "root": entry.root,
            "anchor": entry.via,
        }
        for entry in entries
    ]
    upsert(connection, pages, rows, keep=["url", "root", "visited_at"])
    rooted = [{"page": entry.id, "its_root": entry.root} for entry in entries]
    root = func.coalesce(func.nullif(bindparam("its_root"), NOWHERE), pages.c.root, NOWHERE)
    connection.execute(pages.update().where(pages.c.id == bindparam("page")).values(root=root), rooted)


def anchored(connection: Connection, root: str) -> list[tuple[int, str]]:
    """The pages inside `root` that are known without a link."""
    query = select(pages.c.id, pages.c.url).where(
        pages.c.host == host_of(root), pages.c.anchor.is_not(None), pages.c.outcome.not_in(_ABSENT)
    )
    return [(key, url) for key, url in connection.execute(query) if is_inside(url, root)]


def known_sitemaps(connection: Connection, root: str | None = None) -> list[FrontierEntry]:
    query = select(sitemaps.c.page_id, sitemaps.c.url, sitemaps.c.root)
    if root is not None:
        query = query.where(sitemaps.c.root == root)
    # Of several roots that share a sitemap, the widest comes first, and a frontier takes the first.
    rows = sorted(connection.execute(query).all(), key=lambda row: len(row.root))
    return [FrontierEntry(*row, via=Via.SITEMAP) for row in rows]


def note_sitemap(connection: Connection, entry: FrontierEntry) -> None:
    row = {
        "page_id": entry.id,
        "root_id": fingerprint(entry.root.encode()),
        "url": entry.url,
        "root": entry.root,
    }
    insert_new(connection, sitemaps, [row])


def forget_sitemap(connection: Connection, entry: FrontierEntry) -> None:
    connection.execute(sitemaps.delete().where(sitemaps.c.page_id == entry.id))


def is_sitemap(connection: Connection, entry: FrontierEntry) -> bool:
    return (
        connection.scalar(select(sitemaps.c.url).where(sitemaps.c.page_id == entry.id).limit(1)) is not None
    )


def forget_under(connection: Connection, place: str) -> None:
    """Forgets the sitemaps of a site that was removed, which would bring it new pages."""
    roots = [root for root in connection.scalars(select(sitemaps.c.root)) if place in subtrees_of(root)]
    connection.execute(sitemaps.delete().where(sitemaps.c.root.in_(roots)))
