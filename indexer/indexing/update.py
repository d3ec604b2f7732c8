"""Brings the index in line with the store: by its outbox, or from nothing."""

import asyncio
import math

from indexer.batching import batches
from indexer.config.settings import Settings
from indexer.extract.named_fields import check_selectors
from indexer.extract.pool import ExtractorPool
from indexer.extract.source import Source
from indexer.extract.version import extractor_version
from indexer.index.writer import IndexBusyError
from indexer.indexing.documents import learn_boilerplate, note_filled_from_links
from indexer.indexing.writers import Writer, open_writer
from indexer.model.visit import Visit
from indexer.store import documents as stored
from indexer.store import outbox, pages
from indexer.store.database import Store
from indexer.store.links import apply_journal
from indexer.store.outbox import Change

DOCUMENTS_DURING_CRAWL = 1500
"""About so many documents to an update while a crawl runs. Only a crawl of over a hundred pages a second gets
ahead of that, and it needs the processor itself."""


def update_during_crawl(store: Store, settings: Settings) -> int:
    """Makes new and changed pages searchable while a crawl runs, unless the index is being written.

    Link text and boilerplate keep changing until the crawl ends, so following them is left to `update`.
    """
    try:
        with open_writer(store, settings, wait=False) as writer:
            with store.reading() as connection:
                hosts = outbox.pending(connection, Change.HOSTS).keys
                unseen = [host for host in hosts if stored.site_boilerplate(connection, host) is None]
            learn_boilerplate(store, unseen)
            # An index on a server takes no processor from the crawl, and a crawl that needs one lasts long.
            enough = math.inf if settings.index.url else DOCUMENTS_DURING_CRAWL
            return _index(store, writer, links=False, enough=enough)
    except IndexBusyError:
        return 0


def update(store: Store, settings: Settings) -> int:
    """Indexes all that the outbox names, so that the index answers as a rebuilt one would. Returns its pages."""
    with open_writer(store, settings, wait=True) as writer:
        _relearn_hosts(store, settings)
        return _index(store, writer, links=True)


def rebuild(store: Store, settings: Settings) -> int:
    """Writes a new generation beside the live one, then switches. Returns the number of searchable pages."""
    with open_writer(store, settings, wait=True) as writer:
        _extract_again(store, settings)
        _relearn_hosts(store, settings)
        return _index(store, writer, links=True, everything=True)


def compact(store: Store, settings: Settings) -> int:
    """Rids the index of deleted documents, and of words that only they had. Returns the number of searchable pages."""
    with open_writer(store, settings, wait=True) as writer:
        _index(store, writer, links=True)
        writer.compact()
        return writer.document_count


def _relearn_hosts(store: Store, settings: Settings) -> None:
    with store.reading() as connection:
        hosts = outbox.pending(connection, Change.HOSTS)
    learn_boilerplate(store, hosts.keys)
    note_filled_from_links(store, settings, hosts.keys)
    with store.writing() as connection:
        outbox.clear(connection, hosts.rows)


def _index(
    store: Store, writer: Writer, links: bool, everything: bool = False, enough: float = math.inf
) -> int:
    everything = everything or writer.is_new
    apply_journal(store, whole=links)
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


def _extract_again(store: Store, settings: Settings) -> None:
    """Reads the originals of pages that were read by an earlier extractor, or under other rules."""
    with store.reading() as connection:
        outdated = [
            key
            for key, url, version in pages.extractor_versions(connection)
            if version != extractor_version(settings.site_of(url).text, settings.reading)
        ]
    if outdated:
        asyncio.run(_extract_originals(store, settings, outdated))


async def _extract_originals(store: Store, settings: Settings, page_ids: list[int]) -> None:
    check_selectors(settings)
    async with ExtractorPool(settings.reading) as extractors:
        for batch in batches(page_ids, 50):
            with store.reading() as connection:
                originals = filter(None, [pages.original(connection, key) for key in batch])
            sources = [Source(**page._asdict(), rules=settings.site_of(page.url).text) for page in originals]
            visits: list[Visit] = await asyncio.gather(*map(extractors.extract, sources))
            with store.writing() as connection:
                pages.save(connection, visits)
