"""Brings the index in line with the store: by its backlog, or from nothing."""

import asyncio
import math

from indexer.batching import batches
from indexer.config.settings import Settings
from indexer.extract.version import extractor_version
from indexer.index.writer import IndexBusyError
from indexer.indexing.documents import learn_boilerplate, note_borrowers
from indexer.indexing.writers import Writer, open_writer
from indexer.model.visit import Visit
from indexer.store import documents as stored
from indexer.store import outbox, pages
from indexer.store.database import Store
from indexer.store.links import apply_journal as fold_links
from indexer.store.outbox import Change

MEANWHILE = 1500
"""About so many documents to an update while a crawl runs. Only a crawl of over a hundred pages a second gets
ahead of that, and it needs the processor itself."""


def update_during_crawl(store: Store, settings: Settings) -> int:
    """Makes new and changed pages searchable while a crawl runs, unless the index is being written.

    Links and templates keep changing until the crawl ends, so following them is left to `update`.
    """
    try:
        with open_writer(store, settings, wait=False) as writer:
            with store.reading() as connection:
                hosts = outbox.pending(connection, Change.HOSTS).keys
                unseen = [host for host in hosts if stored.template(connection, host) is None]
            learn_boilerplate(store, unseen)
            # An index on a server takes no processor from the crawl, and a crawl that needs one lasts long.
            enough = math.inf if settings.index.url else MEANWHILE
            return _index(store, writer, links=False, enough=enough)
    except IndexBusyError:
        return 0


def update(store: Store, settings: Settings) -> int:
    """Afterwards the index answers as a rebuilt one would. Returns the number of searchable pages."""
    with open_writer(store, settings, wait=True) as writer:
        _settle_hosts(store, settings)
        return _index(store, writer, links=True)


def rebuild(store: Store, settings: Settings) -> int:
    """Writes a new generation beside the live one, then switches. Returns the number of searchable pages."""
    with open_writer(store, settings, wait=True) as writer:
        _read_again(store, settings)
        _settle_hosts(store, settings)
        return _index(store, writer, links=True, everything=True)


def compact(store: Store, settings: Settings) -> int:
    """Rids the index of deleted documents, and of words that only they had. Returns the number of searchable pages."""
    with open_writer(store, settings, wait=True) as writer:
        _index(store, writer, links=True)
        writer.compact()
        return writer.document_count


def _settle_hosts(store: Store, settings: Settings) -> None:
    with store.reading() as connection:
        hosts = outbox.pending(connection, Change.HOSTS)
    learn_boilerplate(store, hosts.keys)
    note_borrowers(store, settings, hosts.keys)
    with store.writing() as connection:
        outbox.clear(connection, hosts.rows)


def _index(
    store: Store, writer: Writer, links: bool, everything: bool = False, enough: float = math.inf
) -> int:
    everything = everything or writer.is_new
    fold_links(store, whole=links)
    with store.reading() as connection:
        rows, digests = outbox.pending(connection, Change.DOCUMENTS, math.inf if everything else enough)
        if links:
            linked = outbox.pending(connection, Change.LINKS)
            rows += linked.rows
            digests |= stored.reached_from(connection, linked.keys)
    if everything:
        writer.rebuild()
    elif digests:
        writer.update(digests)
    with store.writing() as connection:
        outbox.clear(connection, rows)
    return writer.document_count


def _read_again(store: Store, settings: Settings) -> None:
    """Reads the originals of pages that were read by an earlier extractor, or under other rules."""
    with store.reading() as connection:
        outdated = [
            key
            for key, url, recipe in pages.recipes(connection)
            if recipe != extractor_version(settings.site_of(url).text, settings.reading)
        ]
    if outdated:
        asyncio.run(_read_originals(store, settings, outdated))


async def _read_originals(store: Store, settings: Settings, page_ids: list[int]) -> None:
    from indexer.extract.named_fields import check_selectors
    from indexer.extract.pool import ExtractorPool
    from indexer.extract.source import Source

    check_selectors(settings)
    async with ExtractorPool(settings.reading) as readers:
        for batch in batches(page_ids, 50):
            with store.reading() as connection:
                originals = filter(None, [pages.original(connection, key) for key in batch])
            sources = [Source(**page._asdict(), rules=settings.site_of(page.url).text) for page in originals]
            visits: list[Visit] = await asyncio.gather(*map(readers.extract, sources))
            with store.writing() as connection:
                pages.save(connection, visits)
