"""What leads to each page: the pages' own links, turned round.

Filing each link under its target as it comes would write to as many places of the table as a page has links.
So a save only adds to a journal, sorted into buckets by target, and `apply_journal` files one bucket at a time.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from msgspec import msgpack
from sqlalchemy import Connection, select

from indexer.batching import batches
from indexer.errors import UnavailableError
from indexer.store import outbox
from indexer.store.database import Store, insert_plain
from indexer.store.outbox import Change
from indexer.store.tables import link_changes, links

LinkChange = tuple[int, int, str | None]
"""A target, a source, and the text of the link between them; None if there is no link any more."""
Sources = dict[str, list[int]]
"""The pages that link to one target, by the text that they use."""

_BUCKET_SHIFT = 59
"""Leaves 32 buckets, each a range of ids."""
_AT_ONCE = 200_000
"""Changes to a transaction, which bounds its memory and how long it keeps other writers waiting."""
_CHANGES = msgpack.Decoder(list[LinkChange])
_SOURCES = msgpack.Decoder(Sources)
_COUNTS = msgpack.Decoder(dict[str, int])


def note(connection: Connection, changes: Iterable[LinkChange]) -> None:
    buckets: defaultdict[int, list[LinkChange]] = defaultdict(list)
    for change in changes:
        buckets[change[0] >> _BUCKET_SHIFT].append(change)
    rows = [(bucket, msgpack.encode(held)) for bucket, held in buckets.items()]
    insert_plain(connection, link_changes, rows, ["bucket", "changes"])


def has_unfiled(connection: Connection) -> bool:
    return connection.scalar(select(link_changes.c.id).limit(1)) is not None


def apply_journal(store: Store, whole: bool) -> None:
    """Files the journal, or its first part, and puts the targets in the outbox. Needs the index's write lock."""
    with store.reading() as connection:
        journal = select(link_changes.c.id).order_by(link_changes.c.bucket, link_changes.c.id)
        waiting = iter(connection.scalars(journal).all())
    while _apply_some(store, waiting) and whole:
        pass


def _apply_some(store: Store, waiting: Iterator[int]) -> bool:
    rows: list[int] = []
    by_target: defaultdict[int, dict[int, str | None]] = defaultdict(dict)
    with store.reading() as connection:
        count = 0
        while count < _AT_ONCE and (batch := next(batches(waiting, 32), None)):
            rows += batch
            for target, source, text in (changes := _journal(connection, batch)):
                by_target[target][source] = text
            count += len(changes)
        targets = list(batches(sorted(by_target)))
        filed = [row for batch in targets for row in _refiled(connection, batch, by_target)]
    if rows:
        with store.writing() as connection:
            taken = [link_changes.delete().where(link_changes.c.id.in_(batch)) for batch in batches(rows)]
            if sum(connection.execute(deletion).rowcount for deletion in taken) < len(rows):
                # A restart of PostgreSQL has dropped the lock, and what was read above is out of date.
                raise UnavailableError("Another process has taken over the writing of the index.")
            for batch in targets:
                connection.execute(links.delete().where(links.c.target_id.in_(batch)))
            insert_plain(connection, links, filed)
            outbox.note(connection, Change.LINKS, by_target.keys())
    return bool(rows)


def _journal(connection: Connection, rows: list[int]) -> list[LinkChange]:
    query = select(link_changes.c.changes).where(link_changes.c.id.in_(rows)).order_by(link_changes.c.id)
    return [change for packed in connection.scalars(query) for change in _CHANGES.decode(packed)]


def _refiled(
    connection: Connection, targets: list[int], changes: Mapping[int, Mapping[int, str | None]]
) -> Iterator[tuple[int, bytes, bytes]]:
    """The new rows of those targets that something still leads to."""
    query = select(links.c.target_id, links.c.sources).where(links.c.target_id.in_(targets))
    before = dict(connection.execute(query).all())
    for target in targets:
        if sources := _changed(before.get(target), changes[target]):
            counts = {text: len(pages) for text, pages in sources.items()}
            yield target, msgpack.encode(counts), msgpack.encode(sources)


def _changed(packed: bytes | None, changes: Mapping[int, str | None]) -> Sources:
    """One target's sources after some changes. Applying a change twice does no more than applying it once."""
    sources: Sources = {}
    for text, pages in _SOURCES.decode(packed).items() if packed else ():
        if not changes.keys().isdisjoint(pages):
            pages = [page for page in pages if page not in changes]
        if pages:
            sources[text] = pages
    for page, new_text in changes.items():
        if new_text is not None:
            sources.setdefault(new_text, []).append(page)
    return sources


def texts(connection: Connection, targets: Collection[int]) -> Iterator[tuple[int, dict[str, int]]]:
    """For each target, how many pages link to it with each `Link.text`, as of the last `apply_journal`."""
    query = select(links.c.target_id, links.c.counts)
    for batch in batches(targets):
        for target, packed in connection.execute(query.where(links.c.target_id.in_(batch))).all():
            yield target, _COUNTS.decode(packed)


def sources(connection: Connection, target: int) -> Sources:
    """As of the last `apply_journal`."""
    packed = connection.scalar(select(links.c.sources).where(links.c.target_id == target))
    return _SOURCES.decode(packed) if packed else {}
