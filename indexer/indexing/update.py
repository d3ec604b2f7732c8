"""Brings the index in line with the store: by its outbox, or from nothing."""

import asyncio
import math
from collections.abc import Sequence

from msgspec.structs import replace

from indexer.batching import batches
from indexer.config.policy import policy_hashes
from indexer.config.settings import Settings
from indexer.extract.named_fields import check_selectors
from indexer.extract.pool import ExtractorPool
from indexer.extract.source import Source
from indexer.extract.version import extractor_version
from indexer.index import corruption_marker
from indexer.index.writer import IndexBusyError
from indexer.indexing.documents import learn_boilerplate, note_filled_from_links
from indexer.indexing.interim import update_interim
from indexer.indexing.writers import Writer, open_writer
from indexer.lifecycle import changes
from indexer.lifecycle.rules import apply_rules, load_rules
from indexer.lifecycle.transitions import Reextracted
from indexer.model.page import Visibility
from indexer.model.visit import UNREAD, Visit
from indexer.processes.operations import IndexedRules, note_expiry, note_indexed_rules, operation
from indexer.store import documents as stored
from indexer.store import enrichments, links, outbox, pages, rules, scans, vectors
from indexer.store.crawl_runs import is_any_running
from indexer.store.database import Connection, Store
from indexer.store.enrichments import Task
from indexer.store.outbox import Change
from indexer.urls.subtrees import subtrees_of

DOCUMENTS_DURING_CRAWL = 1500
"""About so many documents to an update while a crawl runs. Only a crawl of over a hundred pages a second gets
ahead of that, and it needs the processor itself."""


def update_during_crawl(store: Store, settings: Settings) -> int:
    """Makes new and changed pages searchable while a crawl runs, unless the index is being written.

    Link text and boilerplate keep changing until the crawl ends, so following them is left to `update`,
    unless a page with links has been hidden.
    """
    try:
        with open_writer(store, settings, wait=False) as writer:
            if writer.is_new:
                _extract_again(store, settings)
            with store.reading() as connection:
                hosts = outbox.pending(connection, Change.HOSTS).keys
                unseen = [
                    host for host in hosts if stored.site_boilerplate(connection, host, Visibility()) is None
                ]
            learn_boilerplate(store, unseen)
            # An index on a server takes no processor from the crawl, and a crawl that needs one lasts long.
            enough = math.inf if settings.index.url else DOCUMENTS_DURING_CRAWL
            return _index(store, writer, with_links=False, enough=enough)
    except IndexBusyError:
        return 0


def update(store: Store, settings: Settings, keeps_fields: bool = False) -> int:
    """Indexes all that the outbox names, so that the index answers as a rebuilt one would. Returns its pages.

    Changed named fields take a rebuild. `keeps_fields` leaves that to the worker, for when requests are waiting.
    """
    with open_writer(store, settings, wait=True, keeps_fields=keeps_fields) as writer:
        return _index_all(store, settings, writer)


def update_awaited(store: Store, settings: Settings, hides: bool = False, with_links: bool = False) -> int:
    """Indexes pushed and pinged pages ahead of what a crawl has queued. Boilerplate is left to the next `update`.

    If a change `hides` a page, that queue is indexed too, since it may hold the removal of the page's earlier text.
    Otherwise a few pages do not wait for another writer. That one sees to link text, as does a running crawl.
    """
    count = update_interim(store, settings)
    with store.reading() as connection:
        must_wait = hides or bool(outbox.pending(connection, Change.HIDDEN).rows)
    if count is None or must_wait:
        with open_writer(store, settings, wait=True) as writer:
            if writer.is_new:
                _extract_again(store, settings)
            with store.reading() as connection:
                with_links = with_links and not is_any_running(connection)
            count = _index(store, writer, with_links, enough=math.inf if hides else 0)
    _note_next_expiry(store)
    return count


def _note_next_expiry(store: Store) -> None:
    with store.reading() as connection:
        next_expiry = pages.next_expiry(connection)
    note_expiry(store.home, next_expiry)


def update_vectors(store: Store, settings: Settings) -> None:
    """Hands the index new vectors and text from OCR. Other changes are mostly left to those who made them."""
    with open_writer(store, settings, wait=True) as writer:
        if writer.is_new:
            _extract_again(store, settings)
        _index(store, writer, with_links=False, enough=0, urgent=[Change.SCANS])


def rebuild(store: Store, settings: Settings) -> int:
    """Writes a new generation beside the live one, then switches. Returns the number of searchable pages."""
    with open_writer(store, settings, wait=True) as writer:
        with store.writing() as connection:
            scans.forget_failures(connection)
        return _index_all(store, settings, writer, everything=True)


def apply_settings(store: Store, settings: Settings, place: str) -> int:
    """Reads a subtree's stored pages again where its settings have changed, and indexes them. Returns how many."""
    with operation(store.home):
        count = _extract_again(store, settings, place=place)
        update(store, settings)
    return count


def compact(store: Store, settings: Settings) -> int:
    """Rids the index of deleted documents, and of words that only they had. Returns the number of searchable pages."""
    with open_writer(store, settings, wait=True) as writer:
        _index_all(store, settings, writer)
        with store.writing() as connection:
            vectors.delete_unused(connection)
        writer.compact()
        return writer.document_count


def is_behind(store: Store, settings: Settings) -> bool:
    """Whether `update` has anything to do, told quickly. An index on a server is not asked, and is taken to be."""
    folder = store.home.index_path
    if settings.index.url or not folder.exists() or corruption_marker.is_set(folder):
        return True
    with store.reading() as connection:
        has_changes = links.has_unfiled(connection) or any(
            outbox.pending(connection, kind).rows for kind in Change
        )
        return has_changes or not rules.are_indexed(connection)


def current_rules(connection: Connection) -> IndexedRules:
    return IndexedRules(policy_hashes(rules.policy(connection)), pages.next_expiry(connection))


def _index_all(store: Store, settings: Settings, writer: Writer, everything: bool = False) -> int:
    """Applies today's rules, indexes all that has changed, and notes which rules the index then follows."""
    if everything or writer.is_new:
        _extract_again(store, settings, with_unread=everything)
    with store.reading() as connection:
        policy = rules.policy(connection)
    apply_rules(store)
    with store.reading() as connection:
        edition = rules.applied_edition(connection)
        indexed = replace(current_rules(connection), policy_hashes=policy_hashes(policy))
    _relearn_hosts(store, settings)
    count = _index(store, writer, with_links=True, everything=everything)
    with store.writing() as connection:
        rules.note_indexed(connection, edition)
    note_indexed_rules(store.home, indexed)
    _note_next_expiry(store)  # of a page that was pushed or pinged meanwhile
    return count


def _relearn_hosts(store: Store, settings: Settings) -> None:
    with store.reading() as connection:
        hosts = outbox.pending(connection, Change.HOSTS)
    learn_boilerplate(store, hosts.keys)
    note_filled_from_links(store, settings, hosts.keys)
    with store.writing() as connection:
        outbox.clear(connection, hosts.rows)


def _index(
    store: Store,
    writer: Writer,
    with_links: bool,
    everything: bool = False,
    enough: float = math.inf,
    urgent: Sequence[Change] = (Change.SCANS, Change.AWAITED, Change.INTERIM),
) -> int:
    """Indexes all documents of the `urgent` kinds of change, and about `enough` others.

    Then it completes what `update_interim` has indexed meanwhile, with link text and the queue for vectors.
    """
    _index_once(store, writer, with_links, everything or writer.is_new, enough, urgent)
    with store.reading() as connection:
        has_interim = bool(outbox.pending(connection, Change.INTERIM, enough=1).rows)
        with_links = has_interim and not is_any_running(connection)
    if has_interim:
        _index_once(store, writer, with_links, everything=False, enough=0, urgent=[Change.INTERIM])
    return writer.document_count


def _index_once(
    store: Store, writer: Writer, with_links: bool, everything: bool, enough: float, urgent: Sequence[Change]
) -> None:
    with store.reading() as connection:
        replaced = outbox.pending(connection, Change.EVERYTHING).rows
        hidden = outbox.pending(connection, Change.HIDDEN).rows
    with_links = with_links or bool(hidden)
    everything = everything or bool(replaced)
    links.apply_journal(store, whole=with_links)
    with store.reading() as connection:
        rows, digests = outbox.pending(connection, Change.DOCUMENTS, math.inf if everything else enough)
        embedded = outbox.pending(connection, Change.VECTORS)
        for kind in urgent:
            changed = outbox.pending(connection, kind)
            rows += changed.rows
            digests |= changed.keys
        if with_links:
            linked = outbox.pending(connection, Change.LINKS)
            rows += linked.rows
            digests |= stored.reached_from(connection, linked.keys)
    if everything:
        writer.rebuild()
    else:
        if digests:
            writer.update(digests)
        writer.update_vectors(embedded.keys)
    with store.writing() as connection:
        if vectors.model_id(connection):  # the first model finds all pages by itself
            enrichments.add_documents(connection, Task.QUICK, None if everything else digests)
        outbox.clear(connection, rows + replaced + hidden + embedded.rows)


def _extract_again(
    store: Store, settings: Settings, with_unread: bool = False, place: str | None = None
) -> int:
    """Reads the originals of pages that were read by an earlier extractor, or under other rules. Returns how many."""
    with store.reading() as connection:
        outdated = [
            key
            for key, url, file, version in pages.extractor_versions(connection)
            if version != extractor_version(settings.site_of(url, file).text, settings.reading)
            and (with_unread or version != UNREAD)
            and (place is None or place in subtrees_of(url))
        ]
    if outdated:
        asyncio.run(_extract_originals(store, settings, outdated))
    return len(outdated)


async def _extract_originals(store: Store, settings: Settings, page_ids: list[int]) -> None:
    check_selectors(settings)
    async with ExtractorPool(settings.reading) as extractors:
        for batch in batches(page_ids, 50):
            with store.reading() as connection:
                before = pages.states(connection, batch)
                originals = {key: page for key in batch if (page := pages.original(connection, key))}
            sources = [
                Source(**page._asdict(), rules=settings.site_of(page.url, page.file).text)
                for page in originals.values()
            ]
            visits: list[Visit] = await asyncio.gather(*map(extractors.extract, sources))
            events = {
                key: Reextracted(visit, before[key]) for key, visit in zip(originals, visits, strict=True)
            }
            with store.writing() as connection:
                changes.apply(connection, load_rules(connection), events)
