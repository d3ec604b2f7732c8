"""Writes the index: in place through its alias, or as a new index to which the alias then switches."""

import logging
import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from secrets import token_hex
from typing import Protocol

from indexer.batching import batches, batches_weighing
from indexer.config.index import IndexSettings
from indexer.engines.opensearch.clauses import BY_ID, counting, listing, with_ids
from indexer.engines.opensearch.client import Json, Reply, Write, server_of
from indexer.engines.opensearch.documents import document_of, sources
from indexer.engines.opensearch.mapping import FORMAT, IS_PAGE, IndexMetadata, definition, read_metadata
from indexer.engines.opensearch.near_duplicates import NearDuplicateGroups
from indexer.engines.opensearch.nearest import vectors_field
from indexer.engines.opensearch.tokens import Speller
from indexer.errors import IndexUnusableError, ScavoError
from indexer.model.document import Document
from indexer.model.vectors import PageVectors
from indexer.schema import Layout

_BATCH_CHARACTERS = 2_000_000
_BATCH_IDS = 1000
_BATCH_ENTRIES = 10_000

logger = logging.getLogger(__name__)


class Origin(Protocol):
    """Where the documents come from."""

    model: str

    def vectors(self, ids: Iterable[int]) -> Iterator[PageVectors]:
        """Of those that have any."""

    def ids(self) -> Iterable[int]: ...

    def documents(self, ids: Iterable[int]) -> Iterator[Document]:
        """Those that still exist."""


class OpenSearchWriter:
    """Its caller holds a lock that keeps other writers out; `check_lock` raises if that has been lost."""

    def __init__(
        self,
        settings: IndexSettings,
        layout: Layout,
        origin: Origin,
        check_lock: Callable[[], None],
        keeps_layout: bool = False,
    ) -> None:
        self._server, self._layout = server_of(settings), layout
        self._origin, self._check_lock = origin, check_lock
        self._index = self._server.alias
        self._turn = 0
        self._speller = Speller()
        self._remove_unused()
        try:
            metadata = read_metadata(self._server)
            if keeps_layout and metadata:
                self._layout = metadata.layout
            self.is_new = (
                metadata is None
                or metadata.layout != self._layout
                or metadata.model not in ("", origin.model)
            )
        except IndexUnusableError:
            self.is_new = True

    @property
    def document_count(self) -> int:
        return self._search(counting(IS_PAGE)).total

    def update(self, digests: Collection[int]) -> None:
        turn = self._ask("PUT", f"/{self._index}/_doc/turn?require_alias=true", {"stamp": {}})
        self._turn = turn["_version"]
        groups = NearDuplicateGroups(self._server, self._index)
        unsettled = set(digests)
        for ids in batches(digests, _BATCH_IDS):
            unsettled |= groups.members_with(ids)
            gone = set(ids) - self._write(self._origin.documents(ids))
            self._send([Write("delete", str(key)) for key in gone])
        self._publish()
        self._regroup(unsettled)

    def update_vectors(self, digests: Collection[int]) -> None:
        """They are a field of the page, which the server can only write whole."""
        if digests:
            self.update(digests)

    def rebuild(self) -> None:
        alias = self._server.alias
        self._index = f"{alias}-scavo-{token_hex(6)}"
        self._turn = 0
        self._speller = Speller()
        try:
            self._ask("PUT", f"/{self._index}", definition(self._server.settings, self._layout))
            for ids in batches(self._origin.ids(), _BATCH_IDS):
                self._write(self._origin.documents(ids))
            self._publish()
            self._regroup(self._sketched())
            self._ask("POST", f"/{self._index}/_flush")
            self._check_lock()
            switch = [{"remove_index": {"index": name}} for name, live in self._indexes().items() if live]
            self._ask(
                "POST", "/_aliases", {"actions": [*switch, {"add": {"index": self._index, "alias": alias}}]}
            )
        except BaseException:
            with suppress(ScavoError):  # then the next writer does it
                self._remove_unused()
            raise
        finally:
            self._index = alias

    def compact(self) -> None:
        """Rebuilds, since nothing else takes words out of the vocabulary."""
        self.rebuild()

    def _write(self, documents: Iterable[Document], regrouped: Mapping[int, Json] | None = None) -> set[int]:
        written: set[int] = set()
        for batch in batches_weighing(documents, Document.bulk, _BATCH_CHARACTERS):
            more = {document.id: dict(regrouped[document.id] if regrouped else {}) for document in batch}
            for page in self._origin.vectors(more):
                more[page.id]["vectors"] = vectors_field(page)
            writes = [
                Write("index", str(source["id"]), source | more[source["id"]])
                for source in sources(batch, self._layout, self._speller)
            ]
            # Words go first, so that no page is ever there with words that a query cannot find.
            for some in batches(self._speller.new_entries(), _BATCH_ENTRIES):
                self._send(some)
            too_large = {write.id for write in self._send(writes)}
            for document in batch:
                if str(document.id) in too_large:
                    self._leave_out(document)
            written.update(document.id for document in batch)
        return written

    def _leave_out(self, document: Document) -> None:
        """Deletes what the index has of a page that it will not take. That may have had other readers."""
        self._send([Write("delete", str(document.id))])
        logger.warning(
            "%s cannot be found, since it is too large for the index at %s. Raise `http.max_content_length` "
            "there, or set `text.first_bytes` for the page; then run `scavo rebuild`.",
            document.record.urls[0],
            self._server.name,
        )

    def _send(self, writes: list[Write]) -> list[Write]:
        """Returns those that are too large."""
        self._check_lock()
        return self._server.write(self._index, writes, self._turn)

    def _regroup(self, ids: Iterable[int]) -> None:
        """Gives these pages, and their near-duplicates, the right groups."""
        groups = NearDuplicateGroups(self._server, self._index)
        for batch in batches(ids, _BATCH_IDS):
            if regrouped := groups.changes(batch):
                self._write(self._indexed(regrouped), regrouped)
                self._publish()

    def _indexed(self, ids: Iterable[int]) -> Iterator[Document]:
        for batch in batches(ids, 50):
            yield from map(document_of, self._search({"query": with_ids(batch), "size": len(batch)}).hits)

    def _sketched(self) -> Iterator[int]:
        body = listing({"exists": {"field": "sketch"}}, 10_000, order=BY_ID)
        while hits := self._search(body).hits:
            yield from (hit["sort"][0] for hit in hits)
            body["search_after"] = hits[-1]["sort"]

    def _publish(self) -> None:
        """Lets searches see what has been written, and then tells them that there is a new state."""
        if self._ask("POST", f"/{self._index}/_refresh")["_shards"]["failed"]:
            raise self._server.unavailable("only part of it took in the changes")
        metadata = IndexMetadata(
            FORMAT, self._layout.named, token_hex(8), self._origin.model, self._layout.rules, time.time()
        )
        self._send([Write("index", "stamp", {"stamp": metadata})])

    def _indexes(self) -> dict[str, bool]:
        """Those that were made for the alias, and whether it leads to each. No other is ever touched."""
        alias, found = self._server.alias, {}
        for name, about in self._server.ask("GET", f"/{alias}*/_alias").items():
            if re.fullmatch(rf"{re.escape(alias)}-scavo-[0-9a-f]{{12}}", name):
                found[name] = alias in about["aliases"]
            elif name == alias or alias in about["aliases"]:
                raise ScavoError(
                    f"{self._server.name} is an index that Scavo did not make. Choose another name."
                )
        return found

    def _remove_unused(self) -> None:
        """Deletes the indexes that interrupted rebuilds have left."""
        for name in [name for name, live in self._indexes().items() if not live]:
            self._check_lock()
            self._server.ask("DELETE", f"/{name}", allowing=[404], patient=True)

    def _ask(self, method: str, path: str, body: Json | None = None) -> Json:
        return self._server.ask(method, path, body, patient=True)

    def _search(self, body: Json) -> Reply:
        return self._server.search(body, index=self._index, patient=True)[0]
