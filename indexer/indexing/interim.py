"""Indexes a few pushed or pinged pages while another process writes the embedded index, which may take minutes."""

from indexer.config.settings import Settings
from indexer.errors import IndexUnusableError
from indexer.index.writer import InterimWriter, is_being_written, write_segments
from indexer.indexing.documents import documents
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
        return None
    with naming_disk_errors(store.home):
        if not is_being_written(folder):
            return None
        try:
            with InterimWriter(folder, settings.layout(), keeps_layout=True) as writer:
                count = _update(store, writer)
        except IndexUnusableError:
            return None
        return count if is_being_written(folder) else None  # or nobody is left to complete the work


def _update(store: Store, writer: InterimWriter) -> int | None:
    with store.reading() as connection:
        rows, digests = outbox.pending(connection, Change.AWAITED, MAX_DOCUMENTS + 1)
        is_other_store = bool(outbox.pending(connection, Change.EVERYTHING).rows)
    if writer.is_new or is_other_store or len(digests) > MAX_DOCUMENTS:
        return None
    if rows:
        writer.delete(digests)
        writer.add(write_segments(store.home.index_path, writer.layout, documents(store, digests)))
        writer.commit()
        with store.writing() as connection:
            outbox.mark_interim(connection, rows)
    return writer.document_count
