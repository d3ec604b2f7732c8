"""One state of the index on the cluster, as searching and the admin pages ask for it."""

from collections.abc import Collection
from datetime import date

from indexer.config.index import IndexSettings
from indexer.config.ranking import FuzzySettings, RankingSettings
from indexer.engines.opensearch.clauses import counting, facet, labelled, visible_to
from indexer.engines.opensearch.client import Json, Reply, server_of
from indexer.engines.opensearch.documents import document_of, step_from
from indexer.engines.opensearch.mapping import IS_PAGE, read_metadata
from indexer.engines.opensearch.reader import OpenSearchReader
from indexer.model.document import Record
from indexer.schema import Layout
from indexer.search.request import Access

_STEPS_AT_ONCE = 5000


class OpenSearchIndex:
    def __init__(self, settings: IndexSettings) -> None:
        self._server = server_of(settings)
        self._stamp = read_metadata(self._server)
        self.location, self.state = self._server.name, self._stamp.state if self._stamp else "empty"

    def is_latest(self) -> bool:
        return read_metadata(self._server) == self._stamp

    def _search(self, *bodies: Json) -> list[Reply]:
        return self._server.search(*bodies) if self._stamp else [Reply()] * len(bodies)

    def audience(
        self, private: Access, ranking: RankingSettings, fuzzy: FuzzySettings, today: date
    ) -> OpenSearchReader:
        layout = Layout(self._stamp.named if self._stamp else ())
        return OpenSearchReader(self._search, layout, private, ranking, fuzzy, today)

    def verify(self) -> None:
        """The server checks its own files."""

    def size(self) -> int:
        if not self._stamp:
            return 0
        stats = self._server.ask("GET", f"/{self._server.alias}/_stats/store")
        return int(stats["_all"]["primaries"].get("store", {}).get("size_in_bytes", 0))

    def census(self) -> tuple[int, dict[str, int]]:
        (reply,) = self._search(counting(IS_PAGE) | {"aggs": {"site": facet("site")}})
        return reply.total, reply.counts("site")

    def counts_below(self, place: str | None) -> dict[str, int]:
        counts: dict[str, int] = {}
        after = start = step_from(place)
        while True:
            # Each page's steps to other places come too, but the wanted ones are one run in their order.
            steps = {"sources": [{"step": {"terms": {"field": "steps"}}}], "size": _STEPS_AT_ONCE}
            # The place of local files is empty, so its step is just the start.
            steps["after"] = {
                "step": after if counts else start[:-1] + chr(ord(start[-1]) - 1) + "\U0010ffff"
            }
            query = IS_PAGE if place is None else labelled([f"under:{place}"])
            (reply,) = self._search({"query": query, "size": 0, "aggs": {"steps": {"composite": steps}}})
            buckets = reply.aggregations.get("steps", {}).get("buckets", [])
            for bucket in buckets:
                if not (after := bucket["key"]["step"]).startswith(start):
                    return counts
                counts[after.removeprefix(start)] = bucket["doc_count"]
            if len(buckets) < _STEPS_AT_ONCE:
                return counts

    def labelled(self, label: str) -> tuple[int, Record | None]:
        (reply,) = self._search(counting(labelled([label])) | {"size": 1})
        return reply.total, document_of(reply.hits[0]).record if reply.hits else None

    def held(self, labels: Collection[str], private: bool) -> set[str]:
        replies = self._search(*(counting(visible_to(private), labelled([label])) for label in labels))
        return {label for label, reply in zip(labels, replies, strict=True) if reply.total}
