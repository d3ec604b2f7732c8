"""What indexing asks of an index, and the writer of the one that the settings name."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Protocol

from indexer.config.settings import Settings
from indexer.errors import IndexUnusableError
from indexer.index.writer import IndexBusyError, IndexWriter
from indexer.indexing.documents import documents
from indexer.indexing.segments import naming_disk_errors, segments_of
from indexer.model.document import Document
from indexer.store.database import Store
from indexer.store.documents import searchable, searchable_after

_IDS_AT_ONCE = 10_000


class Writer(Protocol):
    """Each call returns once its change is durable and searchable. If it raises, it can be made again."""

    @property
    def is_new(self) -> bool:
        """There is no usable index with these fields, so only `rebuild` will do."""

    @property
    def document_count(self) -> int: ...

    def update(self, digests: Collection[int]) -> None:
        """Makes these documents what the store says that they are, which may be gone."""

    def rebuild(self) -> None:
        """Fills a new index with all documents beside the live one, then switches."""

    def compact(self) -> None:
        """Leaves no trace of deleted documents."""


class _EmbeddedWriter:
    def __init__(self, store: Store, writer: IndexWriter, beside_crawl: bool) -> None:
        self._store, self._writer, self._beside_crawl = store, writer, beside_crawl
        self.is_new = writer.is_new

    @property
    def document_count(self) -> int:
        return self._writer.document_count

    def update(self, digests: Collection[int]) -> None:
        self._writer.delete(digests)
        self._add(digests)
        self._commit(compact=False)

    def rebuild(self) -> None:
        with self._store.reading() as connection:
            digests = searchable(connection)
        self._writer.clear()
        self._add(digests)
        self._writer.commit()

    def _add(self, digests: Collection[int]) -> None:
        self._writer.add(segments_of(self._store, self._writer.layout, digests, self._beside_crawl))

    def _commit(self, compact: bool) -> None:
        try:
            self._writer.commit(compact)
        except IndexUnusableError:  # found in a segment that was to be merged
            self.rebuild()

    def compact(self) -> None:
        self._commit(compact=True)


class _StoredDocuments:
    """Holds no transaction open, and no more ids than a batch, however long their reader takes."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def ids(self) -> Iterator[int]:
        last = None
        while True:
            with self._store.reading() as connection:
                digests = searchable_after(connection, last, _IDS_AT_ONCE)
            if not digests:
                return
            yield from digests
            last = digests[-1]

    def documents(self, ids: Iterable[int]) -> Iterator[Document]:
        return documents(self._store, ids)


@contextmanager
def open_writer(store: Store, settings: Settings, wait: bool) -> Iterator[Writer]:
    """There is one at a time. Unless it may `wait` for its turn, it raises IndexBusyError."""
    if not settings.index.url:
        with (
            naming_disk_errors(store.home),
            IndexWriter(store.home.index_path, settings.layout(), wait) as writer,
        ):
            yield _EmbeddedWriter(store, writer, beside_crawl=not wait)
        return
    from indexer.engines.opensearch.writer import OpenSearchWriter

    with store.lock("index", wait) as lock:
        if lock is None:
            raise IndexBusyError("Another process is writing the index.")
        yield OpenSearchWriter(settings.index, settings.layout(), _StoredDocuments(store), lock.check)
