"""Reads what the index is made of: pages grouped by their text, the links to them, and each site's boilerplate."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from os.path import commonprefix
from struct import Struct
from typing import NamedTuple

from sqlalchemy import Connection, Executable, func, select

from indexer.batching import batches
from indexer.model.page import MAX_REDIRECTS, PageSource, PageState, Visibility
from indexer.model.visit import Link
from indexer.store import links
from indexer.store.database import upsert
from indexer.store.pages import unpack_links
from indexer.store.tables import boilerplate, copies, listed_dates, pages
from indexer.urls.identity import folder_of, page_id
from indexer.urls.subtrees import host_of

_AFTER_URL = Struct("=xqq")
MAX_MERGED_DUPLICATES = 100
"""Of pages that read the same, so many add their boilerplate to their document."""


class Duplicate(NamedTuple):
    id: int
    url: str
    host: str
    date: int | None
    size: int
    private: bool
    audience: str
    canonical_id: int | None
    listed_date: int | None
    """What a feed or a sitemap says."""

    @property
    def visibility(self) -> Visibility:
        return Visibility(self.private, self.audience)


class DuplicateGroup(NamedTuple):
    """The pages that read the same."""

    digest: int
    pages: list[Duplicate]
    """The one with the best address first."""
    contents: list[bytes]
    """The distinct ones of its first pages, in their order."""
    link_texts: Counter[str]
    """For each `Link.text`, the number of pages that link here with it, of those that its readers may see."""


class Sampled(NamedTuple):
    id: int
    url: str
    digest: int
    content: bytes
    links: tuple[Link, ...]


def searchable(
    connection: Connection, host: str | None = None, seen_by: Visibility | None = None
) -> list[int]:
    """The digests of all searchable pages, or of one host's; or of only those with the same readers."""
    query = select(pages.c.digest).where(pages.c.digest.is_not(None)).distinct()
    if seen_by is not None:
        query = query.where(pages.c.private == seen_by.private, pages.c.audience == seen_by.audience)
    return list(connection.scalars(query if host is None else query.where(pages.c.host == host)))


def searchable_count(connection: Connection) -> int:
    return connection.scalar(select(func.count(pages.c.digest.distinct()))) or 0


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
    for _ in range(MAX_REDIRECTS + 1):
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
    columns = [pages.c[name] for name in Duplicate._fields if name != "listed_date"]
    dated = pages.outerjoin(listed_dates, listed_dates.c.page_id == pages.c.id)
    for digest, *row in connection.execute(
        select(pages.c.digest, *columns, listed_dates.c.date)
        .select_from(dated)
        .where(pages.c.digest.in_(digests))
    ):
        groups[digest].append(Duplicate(*row))
    for group in groups.values():
        # rel=canonical only chooses among pages that read the same, so a wrong one can lose nothing.
        votes = Counter(page.canonical_id for page in group)
        group.sort(key=lambda page: (-votes[page.id], *_plainness(page.url)))
    firsts = [page.id for group in groups.values() for page in group[:MAX_MERGED_DUPLICATES]]
    query = select(copies.c.page_id, copies.c.content)
    contents: dict[int, bytes] = {}
    for batch in batches(firsts):
        contents |= dict(connection.execute(query.where(copies.c.page_id.in_(batch))).all())
    texts = _link_texts(connection, groups)
    return [
        DuplicateGroup(
            digest,
            group,
            list(dict.fromkeys(contents[page.id] for page in group[:MAX_MERGED_DUPLICATES])),
            texts[digest],
        )
        for digest, group in groups.items()
    ]


def _plainness(url: str) -> tuple[bool, bool, int, str]:
    return "?" in url, url.startswith("http:"), len(url), url


def _link_texts(
    connection: Connection, groups: Mapping[int, list[Duplicate]]
) -> defaultdict[int, Counter[str]]:
    """Counts the links to each document and to the redirects that lead there, if all its readers may see them."""
    digest_of = {page.id: digest for digest, group in groups.items() for page in group}
    visibility = {digest: group[0].visibility for digest, group in groups.items()}
    query = select(pages.c.id, pages.c.redirect_id, pages.c.private, pages.c.audience)
    query = query.where(pages.c.state != PageState.CLOSED, pages.c.hidden_because == "")
    reached = list(digest_of)
    for _ in range(MAX_REDIRECTS):
        sources = {
            source: digest_of[target]
            for batch in batches(reached)
            for source, target, *seen_by in connection.execute(query.where(pages.c.redirect_id.in_(batch)))
            if Visibility(*seen_by).covers(visibility[digest_of[target]])
        }
        digest_of |= sources
        reached = list(sources)
    texts: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for target, counts in links.texts(connection, digest_of):
        digest = digest_of[target]
        for marked, count in counts.items():
            seen_by, text = Visibility.of_link(marked)
            if seen_by.covers(visibility[digest]):
                texts[digest][text] += count
    return texts


def sample(connection: Connection, host: str, size: int, audiences: Collection[str]) -> list[Sampled]:
    """A steady draw of a host's pages (ids are hashes), their home page, and the top few of those that they link to.

    Of its private pages, only those of these audiences are drawn. Pushed documents are not: they lack the site's menus.
    """
    searchable_here = (pages.c.host == host) & pages.c.digest.is_not(None)
    searchable_here &= pages.c.source != PageSource.PUSH
    searchable_here &= ~pages.c.private | pages.c.audience.in_(audiences)
    query = select(pages.c.id, pages.c.url, pages.c.digest, copies.c.content, copies.c.links).where(
        searchable_here, copies.c.page_id == pages.c.id
    )

    def read(query: Executable) -> list[Sampled]:
        return [Sampled(*row)._replace(links=unpack_links(row.links)) for row in connection.execute(query)]

    found = read(query.order_by(pages.c.id).limit(size))
    if len(found) == size:
        linked = {link.url: link.id for page in found for link in page.links}
        own = (linked[url] for url in sorted(sorted(linked), key=len) if host_of(url) == host)
        # Links may lead to another address of the home page, such as index.html.
        home = page_id(folder_of(commonprefix([page.url for page in found])))  # noqa: RUF071
        found += read(query.where(pages.c.id.in_([home, *islice(own, size // 20)])))
    # Of pages that read the same, the one with the shortest address counts.
    found.sort(key=lambda page: (len(page.url), page.url), reverse=True)
    return list({page.digest: page for page in found}.values())


def private_visibilities(connection: Connection, host: str) -> list[Visibility]:
    """Each set of readers that some searchable private page of the host has."""
    query = select(pages.c.audience).where(pages.c.host == host, pages.c.private, pages.c.digest.is_not(None))
    return [Visibility(True, audience) for audience in connection.scalars(query.distinct())]


def _boilerplate_key(host: str, seen_by: Visibility) -> str:
    return f"{host} private {seen_by.audience}".rstrip() if seen_by.private else host


def site_boilerplate(connection: Connection, host: str, seen_by: Visibility) -> bytes | None:
    """What is taken out of those of a host's pages that have these readers."""
    packed: bytes | None = connection.scalar(
        select(boilerplate.c.packed).where(boilerplate.c.host == _boilerplate_key(host, seen_by))
    )
    return packed


def save_boilerplate(connection: Connection, host: str, seen_by: Visibility, packed: bytes) -> None:
    upsert(connection, boilerplate, [{"host": _boilerplate_key(host, seen_by), "packed": packed}])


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


def linked(connection: Connection, keys: Sequence[int], page: Duplicate) -> list[bytes]:
    """The contents, in order, of those pages that are searchable on a page's host by all who may see that page."""
    query = select(pages.c.id, copies.c.content, pages.c.private, pages.c.audience).where(
        pages.c.id.in_(keys),
        pages.c.host == page.host,
        pages.c.digest.is_not(None),
        copies.c.page_id == pages.c.id,
    )
    rows = connection.execute(query)
    found = {key: content for key, content, *seen_by in rows if Visibility(*seen_by).covers(page.visibility)}
    return [found[key] for key in keys if key in found]
