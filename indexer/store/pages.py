"""Saves visits: pages, their copies and links, and what the index must redo because of them."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from msgspec import msgpack
from msgspec.structs import replace
from sqlalchemy import Connection, select

from indexer.batching import batches
from indexer.compression import compress, decompress
from indexer.model.content import PRIVATE_LINK
from indexer.model.similarity import is_shell
from indexer.model.visit import Hints, Link, Outcome, PageCopy, Visit
from indexer.store import links, outbox
from indexer.store.database import insert_plain, streamed, upsert
from indexer.store.outbox import Change
from indexer.store.tables import copies, pages
from indexer.urls.identity import page_id
from indexer.urls.subtrees import host_of, subtrees_of

_LINKS = msgpack.Decoder(tuple[Link, ...])
_HINTS = msgpack.Decoder(Hints)
_LONGEST_REASON = 500
"""It is part of an index's key, whose size PostgreSQL limits."""
_INDEXED = ("digest", "url", "date", "size", "canonical_id")
"""The columns of `pages` that a document shows."""
_COPY_COLUMNS = ("content_type", "size", "date", "extractor_version", "digest")


class Original(NamedTuple):
    url: str
    body: bytes
    content_type: str
    status: int | None
    etag: str | None
    last_modified: str | None
    robots: str
    private: bool
    size: int


def unpack_links(packed: bytes | None) -> tuple[Link, ...]:
    return _LINKS.decode(decompress(packed)) if packed else ()


def unpack_hints(packed: bytes | None) -> Hints:
    return _HINTS.decode(packed) if packed else Hints()


def save(connection: Connection, visits: Iterable[Visit]) -> None:
    """The one way in which a page changes. A failed visit is noted, and the last good copy stays."""
    for batch in batches(visits):
        latest = {page_id(visit.url): visit for visit in batch}
        failed = {key: visit for key, visit in latest.items() if visit.outcome is Outcome.FAILED}
        answered = {key: visit for key, visit in latest.items() if key not in failed}
        upsert(connection, pages, [_attempt(key, visit) for key, visit in failed.items()], keep=["url"])
        if answered:
            _replace(connection, answered)


def _replace(connection: Connection, visits: dict[int, Visit]) -> None:
    query = select(pages, copies.c.links).outerjoin(copies, copies.c.page_id == pages.c.id)
    before = {row["id"]: row for row in connection.execute(query.where(pages.c.id.in_(visits))).mappings()}
    rows = [_attempt(key, visit) | _answer(visit) for key, visit in visits.items()]
    documents: set[int | None] = set()
    linked: set[int | None] = set()
    hosts: set[str] = set()
    link_changes: list[links.LinkChange] = []
    for row, (key, visit) in zip(rows, visits.items(), strict=True):
        old: Any = before.get(key) or dict.fromkeys([*row, "links"])
        if any(old[name] != row[name] for name in _INDEXED):
            documents |= {old["digest"], row["digest"]}
            hosts.add(row["host"])
        if old["redirect_id"] != row["redirect_id"]:
            linked |= {old["redirect_id"], row["redirect_id"]}
        link_changes += _link_changes(key, visit, old["links"], bool(old["private"]))

    upsert(connection, pages, rows)
    connection.execute(copies.delete().where(copies.c.page_id.in_(before)))
    insert_plain(
        connection,
        copies,
        [
            (key, compress(msgpack.encode(visit.links)), visit.copy.content, visit.copy.original)
            for key, visit in visits.items()
            if visit.copy
        ],
    )
    links.note(connection, link_changes)
    outbox.note(connection, Change.DOCUMENTS, [key for key in documents if key is not None])
    outbox.note(connection, Change.LINKS, [key for key in linked if key is not None])
    outbox.note(connection, Change.HOSTS, hosts)


def _link_changes(key: int, visit: Visit, packed: bytes | None, was_private: bool) -> list[links.LinkChange]:
    """The links that a page has gained, changed and lost. A private page's link text is marked as such."""
    old_mark = PRIVATE_LINK if was_private else ""
    mark = PRIVATE_LINK if visit.private else ""
    had = {link.id: old_mark + link.text for link in unpack_links(packed)}
    changes: list[links.LinkChange] = [
        (link.id, key, text) for link in visit.links if had.pop(link.id, None) != (text := mark + link.text)
    ]
    return changes + [(target, key, None) for target in had]


def _attempt(key: int, visit: Visit) -> dict[str, Any]:
    return {
        "id": key,
        "url": visit.url,
        "host": host_of(visit.url),
        "outcome": visit.outcome.value,
        "reason": visit.reason[:_LONGEST_REASON],
        "status": visit.status,
        "visited_at": time.time(),
    }


def _answer(visit: Visit) -> dict[str, Any]:
    return {
        "redirect_id": page_id(visit.redirect) if visit.redirect else None,
        "etag": visit.etag,
        "last_modified": visit.last_modified,
        "robots": visit.robots,
        "private": visit.private,
        "canonical_id": page_id(visit.hints.canonical) if visit.hints.canonical else None,
        "hints": msgpack.encode(
            replace(visit.hints, redirect=visit.redirect) if visit.redirect else visit.hints
        ),
        "shell": is_shell(visit),
        **{name: getattr(visit.copy, name, None) for name in _COPY_COLUMNS},
    }


def extractor_versions(connection: Connection) -> Iterator[tuple[int, str, int]]:
    """The id, URL and extractor version of every page that has a copy."""
    query = select(pages.c.id, pages.c.url, pages.c.extractor_version).where(
        pages.c.extractor_version.is_not(None)
    )
    yield from streamed(connection, query)


def original(connection: Connection, key: int) -> Original | None:
    columns = [copies.c.original if name == "body" else pages.c[name] for name in Original._fields]
    row = connection.execute(
        select(*columns).where(pages.c.id == key, copies.c.page_id == pages.c.id)
    ).first()
    return Original(*row)._replace(body=decompress(row.original)) if row else None


def content(connection: Connection, key: int) -> bytes:
    """The page's packed `Content`; empty if it has none."""
    return connection.scalar(select(copies.c.content).where(copies.c.page_id == key)) or b""


def as_visits(connection: Connection, keys: Sequence[int]) -> dict[int, Visit]:
    """For a few hundred pages, the visits that would put them back as they are."""
    query = select(pages, copies).outerjoin(copies, copies.c.page_id == pages.c.id)
    visits = {}
    for row in connection.execute(query.where(pages.c.id.in_(keys))).mappings():
        copy = (
            None if row["original"] is None else PageCopy(*(row[name] for name in PageCopy.__struct_fields__))
        )
        outcome = Outcome.KEPT if row["digest"] is not None else Outcome(row["outcome"])
        hints = unpack_hints(row["hints"])
        visits[row["id"]] = Visit(
            outcome=outcome,
            reason=row["reason"] if outcome == row["outcome"] else "",
            redirect=hints.redirect,
            copy=copy,
            links=unpack_links(row["links"]),
            hints=hints,
            **{name: row[name] for name in ("url", "status", "etag", "last_modified", "robots", "private")},
        )
    return visits


def ids_under(connection: Connection, place: str) -> list[int]:
    """The pages in a subtree, spelled as `typed_subtree` does."""
    query = select(pages.c.id, pages.c.url).where(pages.c.host == host_of(f"//{place}"))
    return [key for key, url in streamed(connection, query) if place in subtrees_of(url)]
