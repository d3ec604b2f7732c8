"""Writes stored documents into the index that the settings name, behind one protocol for both engines."""

from array import array
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, pairwise
from typing import Protocol

from indexer.config.home import Home
from indexer.config.settings import Settings
from indexer.errors import IndexUnusableError, ScavoError
from indexer.index.codec import SegmentEntry
from indexer.index.vector_files import VectorFiles
from indexer.index.writer import IndexBusyError, IndexWriter, write_segments
from indexer.indexing.documents import documents
from indexer.indexing.feeders import WRITER_LOCK
from indexer.indexing.stored_documents import StoredDocuments
from indexer.kernels import compiling
from indexer.processes.allocator import keep_freed_memory
from indexer.processes.forks import can_fork, in_parallel
from indexer.processes.pool import cores
from indexer.schema import Layout
from indexer.store import outbox, vectors
from indexer.store.database import Store
from indexer.store.documents import in_url_order, searchable
from indexer.store.outbox import Change

_LEAST_SHARE = 8_000_000
"""Bytes. A smaller load does not pay for merging its segment."""
_PAGE_LOAD = 10_000
"""Indexing any page costs about as much as so many bytes of it do."""
_MAX_SHARES = 3
"""Each takes up to about 200 MB."""


class Writer(Protocol):
    """Each call returns once its change is durable and searchable. If it raises, it can be made again."""

    @property
    def is_new(self) -> bool:
        """There is no usable index with these fields, so only `rebuild` will do."""

    @property
    def document_count(self) -> int: ...

    def update(self, digests: Collection[int]) -> None:
        """Makes these documents what the store says that they are, which may be gone."""

    def update_vectors(self, digests: Collection[int]) -> None:
        """Gives these documents the store's vectors; and all of them, if the index has those of another model."""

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
        self._replace_vectors(VectorFiles.open(self._store.home.index_path))
        self._writer.commit(catch_up=self._repeat_interim)

    def update_vectors(self, digests: Collection[int]) -> None:
        files, stored = VectorFiles.open(self._store.home.index_path), StoredDocuments(self._store)
        if files.manifest.model != stored.model:
            self._replace_vectors(files)
        elif digests:
            files.update(digests, stored.vectors)

    def _replace_vectors(self, files: VectorFiles) -> None:
        stored = StoredDocuments(self._store)
        with self._store.reading() as connection:
            digests = vectors.digests(connection)
        files.replace(stored.model, stored.vectors(digests))

    def _add(self, digests: Collection[int]) -> None:
        self._writer.add(_segments_of(self._store, self._writer.layout, digests, self._beside_crawl))

    def _repeat_interim(self) -> None:
        with self._store.reading() as connection:
            digests = outbox.pending(connection, Change.INTERIM).keys
        self._writer.delete(digests)
        self._add(digests)

    def _commit(self, compact: bool) -> None:
        try:
            self._writer.commit(compact, self._repeat_interim)
        except IndexUnusableError:  # found in a segment that was to be merged
            self.rebuild()
        compiling.keep_in(self._store.home.compiled_path)
        compiling.compile_ahead(self._writer.size)

    def compact(self) -> None:
        self._commit(compact=True)
        self._replace_vectors(VectorFiles.open(self._store.home.index_path))


@contextmanager
def open_writer(store: Store, settings: Settings, wait: bool, keeps_fields: bool = False) -> Iterator[Writer]:
    """There is one at a time. Unless it may `wait` for its turn, it raises IndexBusyError.

    With `keeps_fields`, an index that exists keeps its named fields, whatever the settings say.
    """
    if not settings.index.url:
        with (
            naming_disk_errors(store.home),
            IndexWriter(store.home.index_path, settings.layout(), wait, keeps_fields) as writer,
        ):
            yield _EmbeddedWriter(store, writer, beside_crawl=not wait)
        return
    from indexer.engines.opensearch.writer import OpenSearchWriter
    from indexer.indexing.sharing import Sharing

    with store.lock(WRITER_LOCK, wait) as lock:
        if lock is None:
            raise IndexBusyError("Another process is writing the index.")
        sharing = Sharing(store, lock, beside_crawl=not wait)
        yield OpenSearchWriter(
            settings.index, settings.layout(), StoredDocuments(store), sharing, keeps_fields
        )


@contextmanager
def naming_disk_errors(home: Home) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ScavoError(f"Cannot write the index in {home.index_path}: {error.strerror}.") from error


def _segments_of(
    store: Store, layout: Layout, digests: Iterable[int], beside_crawl: bool
) -> list[SegmentEntry]:
    """Writes segments, on several cores if there are enough documents. A crawl needs those cores and their memory."""
    shares = _shares(store, digests, min(cores(), _MAX_SHARES) if can_fork() and not beside_crawl else 1)
    if len(shares) > 1:
        keep_freed_memory()
        store.close_before_fork()
    written = in_parallel([partial(_write_share, store, layout, share) for share in shares])
    return [entry for entries in written for entry in entries]


def _shares(store: Store, digests: Iterable[int], most: int) -> list[Sequence[int]]:
    """Neighbouring pages use the same words, so each batch and each share has fewer distinct ones to handle."""
    with store.reading() as connection:
        ordered, sizes = in_url_order(connection, digests)
    loads = array("q", accumulate((_PAGE_LOAD + size for size in sizes), initial=0))
    count = max(1, min(loads[-1] // _LEAST_SHARE, len(ordered), most))
    cuts = [bisect_left(loads, loads[-1] * n / count) for n in range(count + 1)]
    return [ordered[start:stop] for start, stop in pairwise(cuts)]


def _write_share(store: Store, layout: Layout, digests: Sequence[int]) -> list[SegmentEntry]:
    with naming_disk_errors(store.home):
        return write_segments(store.home.index_path, layout, documents(store, digests))
