"""Indexes a few pushed or pinged pages while another process writes the index, which may take minutes."""

from collections.abc import Callable, Collection

from indexer.config.settings import Settings
from indexer.errors import IndexUnusableError
from indexer.index.writer import InterimWriter, is_being_written, write_segments
from indexer.indexing.documents import documents
from indexer.indexing.feeders import INTERIM_LOCK, WRITER_LOCK
from indexer.indexing.stored_documents import StoredDocuments
from indexer.indexing.writers import naming_disk_errors
from indexer.store import outbox
from indexer.store.database import Store
from indexer.store.outbox import Change

MAX_DOCUMENTS = 200
"""More wait for their turn, since the other writer must index them again."""


def update_interim(store: Store, settings: Settings) -> int | None:
    """Returns the number of searchable pages, or None if the awaited changes are left to an ordinary writer."""
    folder = store.home.index_path
    if settings.index.url:
        return _update_on_server(store, settings)
    with naming_disk_errors(store.home):
        if not is_being_written(folder):
            return None
        try:
            with InterimWriter(folder, settings.layout(), keeps_layout=True) as writer:
                count = _update_embedded(store, writer)
        except IndexUnusableError:
            return None
        return count if is_being_written(folder) else None  # or nobody is left to complete the work


def _update_embedded(store: Store, writer: InterimWriter) -> int | None:
    def write(digests: Collection[int]) -> None:
        writer.delete(digests)
        writer.add(write_segments(store.home.index_path, writer.layout, documents(store, digests)))
        writer.commit()

    return writer.document_count if not writer.is_new and _write_awaited(store, write) else None


def _update_on_server(store: Store, settings: Settings) -> int | None:
    from indexer.engines.opensearch.client import server_of
    from indexer.engines.opensearch.writer import live_updater

    if not store.is_locked(WRITER_LOCK):
        return None
    with store.lock(INTERIM_LOCK):
        updater = live_updater(server_of(settings.index), None, StoredDocuments(store))
        if not (updater and _write_awaited(store, updater.update)):
            return None
        count = updater.document_count
    return count if store.is_locked(WRITER_LOCK) else None


def _write_awaited(store: Store, write: Callable[[Collection[int]], None]) -> bool:
    """Returns False if they are left to an ordinary writer."""
    with store.reading() as connection:
        rows, digests = outbox.pending(connection, Change.AWAITED, MAX_DOCUMENTS + 1)
        is_other_store = bool(outbox.pending(connection, Change.EVERYTHING).rows)
    if is_other_store or len(digests) > MAX_DOCUMENTS:
        return False
    if rows:
        write(digests)
        with store.writing() as connection:
            outbox.mark_interim(connection, rows)
    return True
