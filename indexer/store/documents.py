"""Reads what the index is made of: pages grouped by their text, the links to them, and each site's boilerplate."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from struct import Struct
from typing import NamedTuple

from sqlalchemy import Connection, Executable, func, select

from indexer.batching import batches
from indexer.model.visit import Link
from indexer.store import links
from indexer.store.database import upsert
from indexer.store.pages import unpack_links
from indexer.store.tables import boilerplate, copies, pages
from indexer.urls.subtrees import host_of

_REDIRECT_HOPS = 5
"""How far link text is passed along redirects."""
_AFTER_URL = Struct("=xqq")


class Duplicate(NamedTuple):
    id: int
    url: str
    host: str
    date: int | None
    size: int
    private: bool
    canonical_id: int | None


class DuplicateGroup(NamedTuple):
    """The pages that read the same."""

    digest: int
    pages: list[Duplicate]
    """The one with the best address first."""
    content: bytes
    link_texts: Counter[str]
    """For each `Link.text`, the number of pages that link here with it."""


class Sampled(NamedTuple):
    id: int
    url: str
    digest: int
    content: bytes
    links: tuple[Link, ...]


def searchable(connection: Connection, host: str | None = None) -> list[int]:
    """The digests of all searchable pages, or of one host's."""
    query = select(pages.c.digest).where(pages.c.digest.is_not(None)).distinct()
    return list(connection.scalars(query if host is None else query.where(pages.c.host == host)))


def in_url_order(connection: Connection, digests: Iterable[int]) -> tuple[Sequence[int], Sequence[int]]:
    """Sorts the digests that some page still has by their URLs, and gives the size of each."""
    query = select(func.min(pages.c.url), pages.c.digest, func.max(pages.c.size)).group_by(pages.c.digest)
    # One string for each takes a third of the memory that a row does.
    rows = [
        url.encode() + _AFTER_URL.pack(digest, size)
        for batch in batches(sorted(digests))
        for url, digest, size in connection.execute(query.where(pages.c.digest.in_(batch))).all()
    ]
    rows.sort()
    ordered, sizes = array("q"), array("q")
    for row in rows:
        digest, size = _AFTER_URL.unpack_from(row, -_AFTER_URL.size)
        ordered.append(digest)
        sizes.append(size)
    return ordered, sizes


def reached_from(connection: Connection, page_ids: Iterable[int]) -> set[int]:
    """The digests of these pages, and of those that they redirect to."""
    digests: set[int] = set()
    for _ in range(_REDIRECT_HOPS + 1):
        rows = [
            row
            for batch in batches(page_ids)
            for row in connection.execute(
                select(pages.c.digest, pages.c.redirect_id).where(pages.c.id.in_(batch))
            )
        ]
        digests.update(digest for digest, _ in rows if digest is not None)
        page_ids = {target for _, target in rows if target is not None}
    return digests


def duplicate_groups(connection: Connection, digests: Collection[int]) -> list[DuplicateGroup]:
    """Reads the pages of a few hundred digests. Those that no page has any more are left out."""
    groups: defaultdict[int, list[Duplicate]] = defaultdict(list)
    columns = [pages.c[name] for name in Duplicate._fields]
    for digest, *row in connection.execute(
        select(pages.c.digest, *columns).where(pages.c.digest.in_(digests))
    ):
        groups[digest].append(Duplicate(*row))
    for group in groups.values():
        # rel=canonical only chooses among pages that read the same, so a wrong one can lose nothing.
        votes = Counter(page.canonical_id for page in group)
        group.sort(key=lambda page: (-votes[page.id], *_plainness(page.url)))
    firsts = [group[0].id for group in groups.values()]
    query = select(copies.c.page_id, copies.c.content).where(copies.c.page_id.in_(firsts))
    contents = dict(connection.execute(query).all())
    texts = _link_texts(connection, {page.id: digest for digest, group in groups.items() for page in group})
    return [
        DuplicateGroup(digest, group, contents[group[0].id], texts[digest])
        for digest, group in groups.items()
    ]


def _plainness(url: str) -> tuple[bool, bool, int, str]:
    return "?" in url, url.startswith("http:"), len(url), url


def _link_texts(connection: Connection, digest_of: dict[int, int]) -> defaultdict[int, Counter[str]]:
    reached = list(digest_of)
    for _ in range(_REDIRECT_HOPS):
        sources = [
            row
            for batch in batches(reached)
            for row in connection.execute(
                select(pages.c.id, pages.c.redirect_id).where(pages.c.redirect_id.in_(batch))
            )
        ]
        digest_of.update((source, digest_of[target]) for source, target in sources)
        reached = [source for source, _ in sources]
    texts: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for target, counts in links.texts(connection, digest_of):
        texts[digest_of[target]].update(counts)
    return texts


def sample(connection: Connection, host: str, size: int) -> list[Sampled]:
    """A steady draw of a host's pages (ids are hashes), and the top few of those that they link to."""
    searchable_here = (pages.c.host == host) & pages.c.digest.is_not(None)
    query = select(pages.c.id, pages.c.url, pages.c.digest, copies.c.content, copies.c.links).where(
        searchable_here, copies.c.page_id == pages.c.id
    )

    def read(query: Executable) -> list[Sampled]:
        return [Sampled(*row)._replace(links=unpack_links(row.links)) for row in connection.execute(query)]

    found = read(query.order_by(pages.c.id).limit(size))
    if len(found) == size:
        linked = {link.url: link.id for page in found for link in page.links}
        own = (linked[url] for url in sorted(sorted(linked), key=len) if host_of(url) == host)
        found += read(query.where(pages.c.id.in_(list(islice(own, size // 20)))))
    # Of pages that read the same, the one with the shortest address counts.
    found.sort(key=lambda page: (len(page.url), page.url), reverse=True)
    return list({page.digest: page for page in found}.values())


def site_boilerplate(connection: Connection, host: str) -> bytes | None:
    packed: bytes | None = connection.scalar(select(boilerplate.c.packed).where(boilerplate.c.host == host))
    return packed


def save_boilerplate(connection: Connection, host: str, packed: bytes) -> None:
    upsert(connection, boilerplate, [{"host": host, "packed": packed}])


def searchable_after(connection: Connection, digest: int | None, limit: int) -> list[int]:
    """The next digests of searchable pages, ascending; the first ones after None."""
    later = pages.c.digest.is_not(None) if digest is None else pages.c.digest > digest
    return list(
        connection.scalars(
            select(pages.c.digest).where(later).distinct().order_by(pages.c.digest).limit(limit)
        )
    )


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
