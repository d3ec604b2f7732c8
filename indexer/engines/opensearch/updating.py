"""Changes the pages of one index, keeps their groups of near-duplicates right, and publishes the result."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from secrets import token_hex
from typing import TypeAlias

from msgspec import json
from msgspec.structs import replace

from indexer.batching import batches
from indexer.engines.opensearch.clauses import BY_ID, counting, listing
from indexer.engines.opensearch.client import Json, Reply, Server
from indexer.engines.opensearch.feeding import Feeder, Origin, Share
from indexer.engines.opensearch.mapping import IS_PAGE, IndexMetadata
from indexer.engines.opensearch.near_duplicates import NearDuplicateGroups

SHARE_SIZE = 500
_COMPARED_AT_ONCE = 1000

Spread: TypeAlias = Callable[["Updater", Iterator[Share]], None]
"""Has all the shares written, by the updater or by other processes."""


def write_alone(updater: "Updater", shares: Iterator[Share]) -> None:
    for share in shares:
        updater.write(share)


class Updater:
    def __init__(self, server: Server, index: IndexMetadata, origin: Origin) -> None:
        self._server, self._index = server, index
        self._alias, self.layout = index.writing_alias, index.layout
        self._feeder = Feeder(server, index, origin)
        self._groups = NearDuplicateGroups(server, self._alias)

    @property
    def document_count(self) -> int:
        return self._search(counting(IS_PAGE)).total

    def update(
        self,
        ids: Collection[int],
        spread: Spread = write_alone,
        alone: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        """`alone` keeps other updaters out while groups are worked out, since those depend on several pages."""
        unsettled = set(ids).union(*map(self._groups.members_with, batches(ids, _COMPARED_AT_ONCE)))
        spread(self, self._shares(ids))
        self._publish()
        for batch in batches(unsettled, _COMPARED_AT_ONCE):
            with alone():
                self._regroup(batch)

    def fill(self, ids: Iterable[int], spread: Spread) -> None:
        """For a new index, which has no other updater."""
        spread(self, self._shares(ids))
        self._publish()
        for batch in batches(self._sketched(), _COMPARED_AT_ONCE):
            self._regroup(batch)

    def write(self, share: Share, again: bool = False) -> None:
        """A share that is written `again` wins over whatever the process that had it may still send."""
        self._feeder.write(replace(share, turn=self._next_turn()) if again else share)

    def _shares(self, ids: Iterable[int]) -> Iterator[Share]:
        turn = self._next_turn()
        return (Share(self._index, turn, batch) for batch in batches(ids, SHARE_SIZE))

    def _next_turn(self) -> int:
        return int(self._put("turn", {})["_version"])

    def _regroup(self, ids: Collection[int]) -> None:
        """Gives these pages, and their near-duplicates, the right groups."""
        while regrouped := self._groups.changes(ids):
            gone = self._feeder.write(Share(self._index, self._next_turn(), list(regrouped)), regrouped)
            self._publish()
            if not gone:  # or else one of those may have held a group together
                return
            ids = {*ids, *regrouped}

    def _sketched(self) -> Iterator[int]:
        body = listing({"exists": {"field": "sketch"}}, 10_000, order=BY_ID)
        while hits := self._search(body).hits:
            yield from (hit["sort"][0] for hit in hits)
            body["search_after"] = hits[-1]["sort"]

    def _publish(self) -> None:
        """Lets searches see what has been written, and then tells them that there is a new state."""
        if self._server.ask("POST", f"/{self._alias}/_refresh", patient=True)["_shards"]["failed"]:
            raise self._server.unavailable("only part of it took in the changes")
        metadata = replace(self._index, state=token_hex(8), written_at=time.time())
        self._put("stamp", {"metadata": json.encode(metadata).decode()})

    def _put(self, name: str, source: Json) -> Json:
        path = f"/{self._alias}/_doc/{name}?require_alias=true"
        return self._server.ask("PUT", path, source, patient=True)

    def _search(self, body: Json) -> Reply:
        return self._server.search(body, index=self._alias, patient=True)[0]
