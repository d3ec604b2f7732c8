"""What earlier crawls left for later ones: validators, pages that are due, sitemaps and feeds."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, case, exists, func, select

from indexer.batching import batches
from indexer.model.visit import NOWHERE, FrontierEntry, Outcome, StoredPage, Via
from indexer.store.crawl_tables import crawls, sitemaps
from indexer.store.database import insert_new, now, streamed
from indexer.store.tables import copies, links, pages
from indexer.urls.identity import fingerprint
from indexer.urls.scope import is_inside
from indexer.urls.subtrees import host_of, subtrees_of

_RETRY_SECONDS = 3600
_ABSENT = (Outcome.GONE, Outcome.UNREACHED)
_MAX_REVISIT_LEVEL = 4
_STORED_PAGES = (
    select(pages.c.id, pages.c.etag, pages.c.last_modified, pages.c.text_digest.is_not(None))
    .add_columns(
        pages.c.fetched_privately, pages.c.extractor_version.is_not(None) | pages.c.status.is_not(None)
    )
    .add_columns(pages.c.extractor_version, pages.c.robots, pages.c.hints, copies.c.links, pages.c.shell)
    .add_columns(pages.c.credentials_of)
    .outerjoin(copies, copies.c.page_id == pages.c.id)
)


class Reach(NamedTuple):
    """How a crawler came to a page: `pages.root` and `pages.anchor`."""

    root: str | None = None
    anchor: Via | None = None


def note_reached_by(connection: Connection, crawl_id: int, reached: Iterable[tuple[int, Reach]]) -> None:
    """Records that a run came to these pages. A narrower crawl takes nothing away from what a wider one found."""
    groups: defaultdict[Reach, list[int]] = defaultdict(list)
    for key, reach in reached:
        groups[reach].append(key)
    for (root, anchor), keys in groups.items():
        values: dict[str, Any] = {"crawl_id": crawl_id, "reached_at": now(connection), "root": root}
        if root == NOWHERE:
            values["root"] = func.coalesce(pages.c.root, root)
        elif root is not None:
            is_wider = (pages.c.root != NOWHERE) & (
                func.substr(root, 1, func.length(pages.c.root)) == pages.c.root
            )
            values["root"] = case((is_wider, pages.c.root), else_=root)
        if anchor is not None:
            values["anchor"] = anchor
        _update(connection, keys, **values)


def note_reached(connection: Connection, keys: Sequence[int]) -> None:
    _update(connection, keys, reached_at=now(connection))


def forget_reach(connection: Connection, keys: Sequence[int]) -> None:
    """Makes `refresh` leave these pages alone."""
    _update(connection, keys, root=None, anchor=None)


def note_checked(connection: Connection, keys: Sequence[int], changed: bool) -> None:
    """Records that the pages are as their site has them. One that changed is due sooner next time."""
    level = pages.c.revisit_level + (1 if changed else -1)
    bounded = case((level < 0, 0), (level > _MAX_REVISIT_LEVEL, _MAX_REVISIT_LEVEL), else_=level)
    _update(connection, keys, checked_at=now(connection), revisit_level=bounded)


def _update(connection: Connection, keys: Sequence[int], **values: Any) -> None:
    if keys:
        connection.execute(pages.update().where(pages.c.id.in_(keys)).values(values))


def unreached(
    connection: Connection, crawl_id: int, host: str, same_options: bool
) -> Iterator[tuple[str, str, str | None]]:
    """A host's crawled pages that nothing has reached since a crawl began: URL, root, and the last crawl's start."""
    this = connection.execute(select(crawls).where(crawls.c.id == crawl_id)).one()
    query = select(pages.c.url, pages.c.root, crawls.c.start).outerjoin(
        crawls, crawls.c.id == pages.c.crawl_id
    )
    query = query.where(
        pages.c.host == host,
        pages.c.extractor_version.is_not(None),
        pages.c.root.is_not(None),
        func.coalesce(pages.c.reached_at, 0) < this.started_at,
    )
    yield from streamed(connection, query.where(crawls.c.options == this.options) if same_options else query)


def _crawled_with_text(host: str, private: bool) -> ColumnElement[bool]:
    is_crawled = (pages.c.host == host) & pages.c.root.is_not(None)
    return is_crawled & (pages.c.private == private) & pages.c.digest.is_not(None)


def count_with_text(connection: Connection, host: str, private: bool, limit: int) -> int:
    """Counts a host's searchable crawled pages, either the private or the public ones, up to a limit."""
    rows = select(pages.c.id).where(_crawled_with_text(host, private)).limit(limit).subquery()
    return connection.execute(select(func.count()).select_from(rows)).scalar_one()


def not_reached_since(
    connection: Connection, host: str, private: bool, moment: float, limit: int
) -> list[tuple[int, str]]:
    """Some of the same pages that no run has reached since then. Ids are hashes, so it is a fair draw."""
    query = select(pages.c.id, pages.c.url).where(
        _crawled_with_text(host, private), pages.c.reached_at < moment
    )
    return [(key, url) for key, url in connection.execute(query.order_by(pages.c.id).limit(limit))]


def _has_text(public_only: bool) -> ColumnElement[bool]:
    return pages.c.digest.is_not(None) & ~pages.c.private if public_only else pages.c.text_digest.is_not(None)


def roots_of(connection: Connection, host: str, public_only: bool, most_pages: int | None) -> list[str]:
    """The roots of the complete crawls that have found text on a host, as far as so many of its pages tell."""
    query = select(pages.c.root).where(pages.c.host == host, pages.c.root != NOWHERE, _has_text(public_only))
    return list(connection.scalars(select(query.limit(most_pages).subquery().c.root).distinct()))


def crawled_among(connection: Connection, keys: Iterable[int], public_only: bool) -> set[int]:
    """Those of these pages that a crawler has fetched, and that have text."""
    query = select(pages.c.id, _has_text(public_only) & pages.c.root.is_not(None))
    rows = (row for some in batches(keys) for row in connection.execute(query.where(pages.c.id.in_(some))))
    return {key for key, is_crawled in rows if is_crawled}


def crawled_under(connection: Connection, root: str, limit: int, public_only: bool = False) -> list[str]:
    """The URLs of some crawled pages inside `root` that have text."""
    query = select(pages.c.url).where(
        pages.c.host == host_of(root),
        pages.c.root.is_not(None),
        _has_text(public_only),
        func.substr(pages.c.url, 1, len(root)) == root,
    )
    return list(connection.scalars(query.limit(limit)))


def is_crawled_root(connection: Connection, root: str) -> bool:
    """Whether a complete crawl of exactly this root has found pages that still have text."""
    query = select(pages.c.id).where(
        pages.c.host == host_of(root), pages.c.root == root, pages.c.text_digest.is_not(None)
    )
    return connection.scalar(query.limit(1)) is not None


def count_searchable(connection: Connection, hosts: Collection[str], most_rows: int) -> int | None:
    """The documents on these hosts; None if there are no hosts, or counting would read more than so many rows."""
    count = 0
    for some in batches(hosts):
        rows = select(pages.c.digest).where(pages.c.host.in_(some)).limit(most_rows + 1).subquery()
        read, distinct = connection.execute(select(func.count(), func.count(rows.c.digest.distinct()))).one()
        most_rows -= read
        count += distinct
        if most_rows < 0:
            return None
    return count if hosts else None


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
    """The crawled pages whose period has passed. One that is gone is asked for while something links to it."""
    wanted = pages.c.outcome.not_in(_ABSENT) | pages.c.anchor.is_not(None)
    needed = (
        "id",
        "url",
        "root",
        "outcome",
        "anchor",
        "revisit_level",
        "visited_at",
        "checked_at",
        "text_digest",
    )
    query = select(*(pages.c[name] for name in needed)).where(
        pages.c.root.is_not(None),
        pages.c.outcome != Outcome.OFF_TOPIC,
        (pages.c.hidden_because == "") | pages.c.expires_at.is_not(None),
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
        elif page.outcome == Outcome.FAILED or (
            page.outcome == Outcome.CLOSED and page.text_digest is not None
        ):
            if page.visited_at + min(period, _RETRY_SECONDS) <= moment:
                via = Via(page.anchor or 0) if page.checked_at is None else Via.LINK
                yield FrontierEntry(page.id, page.url, page.root, via=via)
        elif (page.checked_at or 0) + period <= moment:
            yield FrontierEntry(page.id, page.url, page.root)


def note_queued(connection: Connection, entries: Sequence[FrontierEntry]) -> None:
    """Records how the next refresh is to treat pages that wait for it."""
    rows = [{"page": entry.id, "its_root": entry.root, "via": entry.via} for entry in entries]
    root = func.coalesce(func.nullif(bindparam("its_root"), NOWHERE), pages.c.root, NOWHERE)
    update = pages.update().where(pages.c.id == bindparam("page"))
    connection.execute(update.values(root=root, anchor=bindparam("via")), rows)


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
