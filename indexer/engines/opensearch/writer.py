"""Writes the index: in place through its alias, or as a new index to which the alias then switches."""

import re
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, suppress
from secrets import token_hex
from typing import Protocol

from msgspec.structs import replace

from indexer.config.index import IndexSettings
from indexer.engines.opensearch.client import Server, server_of
from indexer.engines.opensearch.feeding import Origin, Share
from indexer.engines.opensearch.mapping import FORMAT, IndexMetadata, definition, read_metadata
from indexer.engines.opensearch.updating import Updater
from indexer.errors import IndexUnusableError, ScavoError
from indexer.schema import Layout


class Coordinator(Protocol):
    """How the writer works with other processes. It holds a lock that keeps other writers out."""

    def check_lock(self) -> None:
        """Raises if that lock has been lost."""

    def spread(self, updater: Updater, shares: Iterator[Share]) -> None:
        """Returns once all are written, by the updater or by other processes."""

    def without_interim(self) -> AbstractContextManager[object]:
        """Keeps out those who update a few pages while the writer is busy."""

    def interim_ids(self) -> Collection[int]:
        """The pages that they may have updated."""


def live_updater(server: Server, layout: Layout | None, origin: Origin) -> Updater | None:
    """None unless there is a usable index that the origin's vectors fit, with the layout if one is given."""
    try:
        index = read_metadata(server)
    except IndexUnusableError:
        return None
    if index is None or layout not in (None, index.layout) or index.model not in ("", origin.model):
        return None
    return Updater(server, replace(index, model=origin.model), origin)


class OpenSearchWriter:
    def __init__(
        self,
        settings: IndexSettings,
        layout: Layout,
        origin: Origin,
        coordinator: Coordinator,
        keeps_layout: bool = False,
    ) -> None:
        self._server, self._layout = server_of(settings), layout
        self._origin, self._coordinator = origin, coordinator
        self._remove_unused()
        self._live = live_updater(self._server, None if keeps_layout else layout, origin)
        if self._live:
            self._layout = self._live.layout

    @property
    def is_new(self) -> bool:
        return self._live is None

    @property
    def document_count(self) -> int:
        return self._live.document_count if self._live else 0

    def update(self, digests: Collection[int]) -> None:
        assert self._live is not None
        self._live.update(digests, self._coordinator.spread, self._coordinator.without_interim)

    def update_vectors(self, digests: Collection[int]) -> None:
        """They are a field of the page, which the server can only write whole."""
        if digests:
            self.update(digests)

    def rebuild(self) -> None:
        server, layout = self._server, self._layout
        name = f"{server.alias}-scavo-{token_hex(6)}"
        index = IndexMetadata(FORMAT, layout.named, layout.rules, self._origin.model, f"{name}-writing")
        try:
            server.ask("PUT", f"/{name}", definition(server.settings, index), patient=True)
            updater = Updater(server, index, self._origin)
            updater.fill(self._origin.ids(), self._coordinator.spread)
            server.ask("POST", f"/{name}/_flush", patient=True)
            with self._coordinator.without_interim():
                if ids := self._coordinator.interim_ids():
                    updater.update(ids)
                self._switch_to(name)
        except BaseException:
            with suppress(ScavoError):  # then the next writer does it
                self._remove_unused()
            raise
        self._live = updater

    def compact(self) -> None:
        """Rebuilds, since nothing else takes words out of the vocabulary."""
        self.rebuild()

    def _switch_to(self, name: str) -> None:
        self._coordinator.check_lock()
        removals = [{"remove_index": {"index": old}} for old, live in self._indexes().items() if live]
        actions = [*removals, {"add": {"index": name, "alias": self._server.alias}}]
        self._server.ask("POST", "/_aliases", {"actions": actions}, patient=True)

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
            self._coordinator.check_lock()
            self._server.ask("DELETE", f"/{name}", allowing=[404], patient=True)
