"""Reads the documents and vectors that a writer asks for from the store."""

from collections.abc import Iterable, Iterator

from indexer.batching import batches
from indexer.indexing.documents import documents
from indexer.model.document import Document
from indexer.model.vectors import PageVectors
from indexer.store import vectors
from indexer.store.database import Store
from indexer.store.documents import searchable_after

_IDS_AT_ONCE = 10_000
_VECTORS_AT_ONCE = 200


class StoredDocuments:
    """Holds no transaction open, and no more ids than a batch, however long their reader takes."""

    def __init__(self, store: Store, model: str | None = None) -> None:
        """It gives the vectors of this model, or of the store's present one."""
        self._store = store
        with store.reading() as connection:
            self.model = vectors.model_id(connection) if model is None else model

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

    def vectors(self, ids: Iterable[int]) -> Iterator[PageVectors]:
        for batch in batches(ids, _VECTORS_AT_ONCE):
            with self._store.reading() as connection:
                # If the model has changed meanwhile, the next writer replaces them all.
                found = (
                    vectors.for_index(connection, batch) if vectors.model_id(connection) == self.model else []
                )
            yield from found
