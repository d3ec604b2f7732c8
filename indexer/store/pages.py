"""Reads and writes pages and their copies, and notes what the index must redo because of a change.

Only `indexer.lifecycle.changes` calls `save`.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from msgspec import msgpack
from msgspec.structs import replace
from sqlalchemy import ColumnElement, Connection, func, null, select

from indexer.batching import batches
from indexer.compression import compress, decompress
from indexer.model.page import MAX_REDIRECTS, Page, PageSource, PageState, Visibility
from indexer.model.similarity import is_shell
from indexer.model.stated import Stated
from indexer.model.visit import UNREAD, Hints, Link, Outcome, PageCopy, Visit
from indexer.store import links, outbox, thumbnails
from indexer.store.database import has_other_writers, insert_new, insert_plain, streamed, upsert
from indexer.store.outbox import Change
from indexer.store.tables import copies, pages
from indexer.urls.identity import page_id
from indexer.urls.subtrees import host_of, subtrees_of

_LINKS = msgpack.Decoder(tuple[Link, ...])
_HINTS = msgpack.Decoder(Hints)
_LONGEST_REASON = 500
"""It is part of an index's key, whose size PostgreSQL limits."""
_SHOWN = ("url", "date", "size", "canonical_id")
"""The columns of `pages` that a document shows."""
_COPY_COLUMNS = ("content_type", "size", "date", "extractor_version", "scans_id", "scan_count", "image_id")
_PLAIN_FIELDS = (
    *("id", "url", "file", "reason", "status", "visited_at", "text_digest", "fetched_privately"),
    *("credentials_of", "expires_at", "changed_by", "removed_at"),
)
"""Those of `Page` that are columns as they stand."""
_BLANK = ""
"""The outcome of a row that exists only to be locked."""
_PAGES = select(
    *(pages.c[name] for name in _PLAIN_FIELDS),
    *(pages.c[name] for name in ("state", "source", "outcome", "extractor_version", "reached_at")),
    *(pages.c[name] for name in Visibility.__struct_fields__),
).where(pages.c.outcome + "" != _BLANK)  # on the bare column, the planner might use its index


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
    file: str | None
    headers: dict[str, str]
    stated: Stated | None


def unpack_links(packed: bytes | None) -> tuple[Link, ...]:
    return _LINKS.decode(decompress(packed)) if packed else ()


def unpack_hints(packed: bytes | None) -> Hints:
    return _HINTS.decode(packed) if packed else Hints()


def _page(row: Any) -> Page:
    *plain, state, source, outcome, extractor_version, reached_at, private, audience, hidden_because = row
    return Page(
        **dict(zip(_PLAIN_FIELDS, plain, strict=True)),
        state=PageState(state),
        source=PageSource(source),
        outcome=Outcome(outcome),
        has_copy=extractor_version is not None,
        is_unread=extractor_version == UNREAD,
        reached_at=reached_at,
        visibility=Visibility(private, audience, hidden_because),
    )


def matching(connection: Connection, *conditions: ColumnElement[bool]) -> Iterator[Page]:
    return map(_page, streamed(connection, _PAGES.where(*conditions)))


def states(connection: Connection, keys: Collection[int]) -> dict[int, Page]:
    """Those of a few hundred pages that the store knows, by id."""
    return {row.id: _page(row) for row in connection.execute(_PAGES.where(pages.c.id.in_(keys))).all()}


def states_after(connection: Connection, key: int | None, limit: int) -> list[Page]:
    """The next pages in the order of their ids; the first ones after None."""
    query = _PAGES if key is None else _PAGES.where(pages.c.id > key)
    return list(map(_page, connection.execute(query.order_by(pages.c.id).limit(limit)).all()))


def under(connection: Connection, place: str, test: Callable[[Page], bool] | None = None) -> list[Page]:
    """The pages in a subtree, spelled as `typed_subtree` does, that pass the test."""
    on_host = matching(connection, pages.c.host == host_of(f"//{place}"))
    return [page for page in on_host if place in subtrees_of(page.url) and (test is None or test(page))]


def duplicates_of(connection: Connection, key: int) -> list[Page]:
    """The searchable pages that are one document with this one, itself included."""
    document = select(pages.c.digest).where(pages.c.id == key).correlate(None).scalar_subquery()
    return list(matching(connection, pages.c.digest == document))


def closed(connection: Connection) -> list[Page]:
    return list(matching(connection, pages.c.state == PageState.CLOSED))


def pushed_as_private(connection: Connection) -> list[Page]:
    return list(matching(connection, pages.c.source == PageSource.PUSH, pages.c.fetched_privately))


def pushed_count(connection: Connection) -> int:
    is_pushed = pages.c.source == PageSource.PUSH, pages.c.text_digest.is_not(None)
    return connection.execute(select(func.count()).select_from(pages).where(*is_pushed)).scalar_one()


def expired(connection: Connection, moment: float) -> list[int]:
    """The pages that are still shown although their `unavailable_after` has passed."""
    query = select(pages.c.id).where(pages.c.expires_at <= moment, pages.c.hidden_because == "")
    return list(connection.scalars(query))


def has_private(connection: Connection, hosts: Collection[str]) -> bool:
    found = select(pages.c.id).where(pages.c.private).limit(1)
    return any(connection.execute(found.where(pages.c.host.in_(batch))).first() for batch in batches(hosts))


def next_expiry(connection: Connection) -> float | None:
    query = select(pages.c.expires_at).where(pages.c.expires_at.is_not(None), pages.c.hidden_because == "")
    moment: float | None = connection.scalar(query.order_by(pages.c.expires_at).limit(1))
    return moment


def redirect_chain(connection: Connection, key: int) -> list[Page]:
    """A page and the stored pages that it redirects to, in order. A circle is gone round once."""
    chain: dict[int, Page] = {}
    target: int | None = key
    while target is not None and target not in chain and len(chain) <= MAX_REDIRECTS:
        chain |= states(connection, [target])
        target = connection.scalar(select(pages.c.redirect_id).where(pages.c.id == target))
    return list(chain.values())


def redirect_end(connection: Connection, key: int) -> Page | None:
    """The searchable page that this one is, or at which its redirects end."""
    return next((page for page in redirect_chain(connection, key) if page.is_searchable), None)


@contextmanager
def locked(connection: Connection, keys: Collection[int]) -> Iterator[None]:
    """Locks pages until the transaction ends, since two crawls may come to one at once. A new one gets a blank row."""
    shared = list(batches(sorted(keys))) if has_other_writers(connection) else []
    blank = {"url": "", "host": "", "outcome": _BLANK, "reason": "", "visited_at": 0}
    for some in shared:
        insert_new(connection, pages, [blank | {"id": key} for key in some])
        connection.execute(
            select(pages.c.id).where(pages.c.id.in_(some)).order_by(pages.c.id).with_for_update()
        )
    yield
    for some in shared:
        connection.execute(pages.delete().where(pages.c.id.in_(some), pages.c.outcome + "" == _BLANK))


def save(
    connection: Connection, changes: Sequence[tuple[Page, Page, Visit | None]], is_awaited: bool = False
) -> None:
    """Saves a few hundred pages, each given as it was, as it is, and with the visit that replaces its copy, if any."""
    concerned = [
        before.id
        for before, after, visit in changes
        if before.outcome is not None and (visit or _looks(before) != _looks(after))
    ]
    query = select(pages, copies.c.links, copies.c.content).outerjoin(copies, copies.c.page_id == pages.c.id)
    rows = connection.execute(query.where(pages.c.id.in_(concerned))).mappings() if concerned else ()
    old_rows = {row["id"]: row for row in rows}
    replaced, updated = [], []
    effects = _Effects()
    for before, after, visit in changes:
        old = old_rows.get(before.id)
        if visit:
            replaced.append(row := _state_columns(after) | _visit_columns(visit))
            effects.add(before, after, old, row, visit)
        else:
            updated.append(row := _state_columns(after))
            if old:
                effects.add(before, after, old, dict(old) | row, None)
    upsert(connection, pages, replaced)
    upsert(connection, pages, updated, keep=["url"])
    if had_copy := [before.id for before, _, visit in changes if visit and before.has_copy]:
        connection.execute(copies.delete().where(copies.c.page_id.in_(had_copy)))
    new_copies = [
        (after.id, compress(msgpack.encode(visit.links)), visit.copy.content, visit.copy.original)
        for _, after, visit in changes
        if visit and visit.copy
    ]
    insert_plain(connection, copies, new_copies)
    effects.save(connection, Change.AWAITED if is_awaited else Change.DOCUMENTS)


def _looks(page: Page) -> object:
    """What decides where a page and its links show, its copy aside."""
    return page.is_hidden, page.visibility


class _Effects:
    """What the index and the table of incoming links must catch up with."""

    def __init__(self) -> None:
        self._documents: set[int | None] = set()
        self._link_targets: set[int | None] = set()
        self._hosts: set[str] = set()
        self._hidden: list[int] = []
        self._former_images: set[int] = set()
        self._link_changes: list[links.LinkChange] = []

    def add(self, before: Page, after: Page, old: Any, row: dict[str, Any], visit: Visit | None) -> None:
        old = old or dict.fromkeys([*row, "links", "content"])
        # The digest leaves out what the markup sets apart, such as an <aside>, yet that can be found too.
        has_other_content = bool(visit and visit.copy and visit.copy.content != old["content"])
        if has_other_content or any(old[name] != row[name] for name in ("digest", *_SHOWN)):
            self._documents |= {old["digest"], row["digest"]}
            if after.source is not PageSource.PUSH or (before.has_text and not before.is_pushed):
                self._hosts.add(row["host"])  # boilerplate is not learned from pushed documents
        if old["redirect_id"] != row["redirect_id"] or _looks(before) != _looks(after):
            self._link_targets |= {old["redirect_id"], row["redirect_id"]}
        if old["image_id"] not in (None, row["image_id"]):
            self._former_images.add(old["image_id"])
        old_links = unpack_links(old["links"])
        had = _link_texts(before, old_links)
        if had and (after.state is PageState.CLOSED or not after.visibility.covers(before.visibility)):
            self._hidden.append(after.id)
        for target, text in _link_texts(after, visit.links if visit else old_links).items():
            if had.pop(target, None) != text:
                self._link_changes.append((target, after.id, text))
        self._link_changes += [(target, after.id, None) for target in had]

    def save(self, connection: Connection, documents: Change) -> None:
        links.note(connection, self._link_changes)
        outbox.note(connection, documents, [key for key in self._documents if key is not None])
        outbox.note(connection, Change.LINKS, [key for key in self._link_targets if key is not None])
        outbox.note(connection, Change.HOSTS, self._hosts)
        outbox.note(connection, Change.HIDDEN, self._hidden)
        thumbnails.drop_unused(connection, self._former_images)


def _link_texts(page: Page, its_links: Sequence[Link]) -> dict[int, str]:
    """A link's text describes its target, but only to those who may see the page that holds the link."""
    if page.is_hidden:
        return {}
    if not page.visibility.private:
        return {link.id: link.text for link in its_links}
    return {link.id: page.visibility.mark_link(link.text) for link in its_links}


def _state_columns(page: Page) -> dict[str, Any]:
    assert page.outcome is not None
    return {name: getattr(page, name) for name in _PLAIN_FIELDS} | {
        "host": host_of(page.url),
        "state": page.state.value,
        "source": page.source.value,
        "outcome": page.outcome.value,
        "reason": page.reason[:_LONGEST_REASON],
        "digest": page.document_id,
        "private": page.visibility.private,
        "audience": page.visibility.audience,
        "hidden_because": page.visibility.hidden_because,
    }


def _visit_columns(visit: Visit) -> dict[str, Any]:
    hints = replace(visit.hints, redirect=visit.redirect) if visit.redirect else visit.hints
    return {name: getattr(visit.copy, name, None) for name in _COPY_COLUMNS} | {
        "url": visit.url,
        "redirect_id": page_id(visit.redirect) if visit.redirect else None,
        "etag": visit.etag,
        "last_modified": visit.last_modified,
        "robots": visit.robots,
        "canonical_id": page_id(hints.canonical) if hints.canonical else None,
        "hints": msgpack.encode(hints),
        "shell": is_shell(visit),
    }


def extractor_versions(connection: Connection) -> Iterator[tuple[int, str, str | None, int]]:
    """The id, URL, file and extractor version of every page that has a copy."""
    query = select(pages.c.id, pages.c.url, pages.c.file, pages.c.extractor_version)
    yield from streamed(connection, query.where(pages.c.extractor_version.is_not(None)))


def original(connection: Connection, key: int) -> Original | None:
    special: dict[str, Any] = {
        "body": copies.c.original,
        "private": pages.c.fetched_privately,
        "headers": pages.c.hints,
    }
    special["stated"] = null()
    columns = [special[name] if name in special else pages.c[name] for name in Original._fields]
    row = connection.execute(
        select(*columns).where(pages.c.id == key, copies.c.page_id == pages.c.id)
    ).first()
    if row is None:
        return None
    hints = unpack_hints(row.hints)
    return Original(*row)._replace(body=decompress(row.original), headers=hints.headers, stated=hints.stated)


def content(connection: Connection, key: int) -> bytes:
    """The page's packed `Content`; empty if it has none."""
    return connection.scalar(select(copies.c.content).where(copies.c.page_id == key)) or b""


def with_copies(connection: Connection, keys: Sequence[int]) -> set[int]:
    query = select(copies.c.page_id)
    return {
        key for some in batches(keys) for key in connection.scalars(query.where(copies.c.page_id.in_(some)))
    }


def contents_and_link_counts(connection: Connection, keys: Sequence[int]) -> dict[int, tuple[bytes, int]]:
    query = select(copies.c.page_id, copies.c.content, copies.c.links).where(copies.c.page_id.in_(keys))
    rows = connection.execute(query).all() if keys else ()
    return {key: (packed, len(unpack_links(its_links))) for key, packed, its_links in rows}


def as_visits(connection: Connection, keys: Sequence[int]) -> dict[int, Visit]:
    """For a few hundred pages, the visits that would put their copies back as they are."""
    query = select(pages, copies).outerjoin(copies, copies.c.page_id == pages.c.id)
    visits = {}
    for row in connection.execute(query.where(pages.c.id.in_(keys))).mappings():
        copy = None
        if row["original"] is not None:
            columns = {name: row[name] for name in ("original", "content", *_COPY_COLUMNS)}
            copy = PageCopy(**columns, digest=row["text_digest"])
        outcome = Outcome.KEPT if row["text_digest"] is not None else Outcome(row["outcome"])
        hints = unpack_hints(row["hints"])
        visits[row["id"]] = Visit(
            outcome=outcome,
            reason=row["reason"] if outcome == row["outcome"] else "",
            redirect=hints.redirect,
            copy=copy,
            links=unpack_links(row["links"]),
            hints=hints,
            private=row["fetched_privately"],
            credentials_of=row["credentials_of"],
            **{name: row[name] for name in ("url", "status", "etag", "last_modified", "robots", "file")},
        )
    return visits
