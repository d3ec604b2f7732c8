"""Writes a share of pages into an index. Any number of processes may do so at once.

Each write carries a turn: a number that the index gave out before the page was read from the store. The server
keeps the write with the latest turn, which has seen every change that an earlier turn was taken for. A page that is
gone becomes an empty document, since the server would forget the turn of a deletion after a minute.
"""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

from msgspec import Struct

from indexer.batching import batches_weighing
from indexer.engines.opensearch.client import Json, Server, Write
from indexer.engines.opensearch.documents import source_of
from indexer.engines.opensearch.mapping import IndexMetadata
from indexer.engines.opensearch.nearest import vectors_field
from indexer.engines.opensearch.tokens import Speller
from indexer.model.document import Document
from indexer.model.vectors import PageVectors

_BATCH_CHARACTERS = 300_000
_SENDERS = 2
"""The server indexes so many batches while the next one is made."""

logger = logging.getLogger(__name__)


class Origin(Protocol):
    """Where the documents come from."""

    model: str

    def vectors(self, ids: Iterable[int]) -> Iterator[PageVectors]:
        """Of those that have any."""

    def ids(self) -> Iterable[int]: ...

    def documents(self, ids: Iterable[int]) -> Iterator[Document]:
        """Those that still exist."""


class Share(Struct, frozen=True):
    """Pages that are to become what the store says that they are."""

    index: IndexMetadata
    turn: int
    ids: list[int]


class Feeder:
    """It remembers the words that it has sent to its index, so it must not be used after it has failed."""

    def __init__(self, server: Server, index: IndexMetadata, origin: Origin) -> None:
        self._server, self._origin, self.index = server, origin, index
        self._speller = Speller(index.layout)

    def write(self, share: Share, groups: Mapping[int, Json] | None = None) -> set[int]:
        """Returns once all is durable, with the ids that are left out. `groups` has more fields for each page."""
        sending: deque[Future[list[int]]] = deque()
        written: set[int] = set()
        with ThreadPoolExecutor(_SENDERS) as senders:
            for batch in batches_weighing(
                self._origin.documents(share.ids), Document.bulk, _BATCH_CHARACTERS
            ):
                pages = self._pages(batch, groups or {})
                sending.append(
                    senders.submit(self._send, batch, self._speller.new_entries(), pages, share.turn)
                )
                while sending and (len(sending) > _SENDERS or sending[0].done()):
                    written.update(sending.popleft().result())
            written.update(*(each.result() for each in sending))
        left_out = set(share.ids) - written
        self._server.write(self.index.writing_alias, [Write(str(key), {}, share.turn) for key in left_out])
        return left_out

    def _pages(self, batch: list[Document], groups: Mapping[int, Json]) -> dict[int, Json]:
        sources = {
            page.document.id: source_of(page) | spelled | groups.get(page.document.id, {})
            for page, spelled in self._speller.spelled(batch)
        }
        for vectors in self._origin.vectors(sources):
            sources[vectors.id]["vectors"] = vectors_field(vectors)
        return sources

    def _send(
        self, batch: list[Document], entries: list[Write], pages: dict[int, Json], turn: int
    ) -> list[int]:
        """Returns the ids of the pages that the server has taken."""
        writes = [*entries, *(Write(str(key), source, turn) for key, source in pages.items())]
        too_large = {write.id for write in self._server.write(self.index.writing_alias, writes)}
        for document in batch:
            if str(document.id) in too_large:
                logger.warning(
                    "%s cannot be found, since it is too large for the index at %s. Raise `http.max_content_length` "
                    "there, or set `text.first_bytes` for the page; then run `scavo rebuild`.",
                    document.record.urls[0],
                    self._server.name,
                )
        return [key for key in pages if str(key) not in too_large]
