"""Works out which pages are near-duplicates, when they are written: no node holds all sketches at search time.

Such pages form a group, named in the field `family` by the least of their ids. `public_family` is the same among
public pages alone, so that a private page never joins two that the public sees.
"""

from base64 import b64decode, b64encode
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from indexer.engines.opensearch.clauses import BY_ID, listing, with_ids
from indexer.engines.opensearch.client import Json, Server
from indexer.index.arrays import Array
from indexer.index.near_duplicates import BINS, near_duplicate_groups
from indexer.model.filters import PRIVATE

_GROUP_FIELDS = ("family", "public_family")
_MAX_COMPARED = 10_000
"""Pages that are compared with one batch. It takes a group, or a boilerplate, larger than this to reach it."""


def sketch_fields(sketch: Array, title: Array) -> Json:
    """Nothing for a page that is too short to have a sketch."""
    if not sketch.any():
        return {}
    return {
        "sketch": b64encode(sketch.tobytes() + title.tobytes()).decode(),
        "bands": _bands(sketch.tobytes()),
    }


def _bands(sketch: bytes) -> list[str]:
    return [f"{n}{band.hex()}" for n in range(BINS // 8) if any(band := sketch[8 * n : 8 * n + 8])]


class _Member(NamedTuple):
    sketch: bytes
    """The body's, then the title's."""
    private: bool
    groups: dict[str, str]
    """As the index has it, by field."""


class NearDuplicateGroups:
    def __init__(self, server: Server, index: str) -> None:
        self._server, self._index = server, index

    def members_with(self, ids: Collection[int]) -> set[int]:
        """The pages whose groups may fall apart if these pages change."""
        members = self._members(with_ids(ids)).values()
        names = list({member.groups["family"] for member in members if "family" in member.groups})
        return set(self._members({"terms": {"family": names}})) if names else set()

    def changes(self, ids: Collection[int]) -> dict[int, dict[str, str]]:
        """The right groups of those pages, among these and their near-duplicates, whose stored ones are wrong."""
        known = self._members(with_ids(ids))
        concerned, unexplored = set(known), set(known)
        groups: dict[str, dict[int, str]] = {}
        while unexplored and len(known) <= _MAX_COMPARED:
            bands = {band for key in unexplored for band in _bands(known[key].sketch)}
            known |= self._members({"terms": {"bands": list(bands)}})
            groups = {
                "family": _grouped(known, known),
                "public_family": _grouped(known, (key for key in known if not known[key].private)),
            }
            names = {groups["family"].get(key) for key in concerned}
            unexplored = {key for key, name in groups["family"].items() if name in names} - concerned
            concerned |= unexplored
        right = {
            key: {field: groups[field][key] for field in groups if key in groups[field]} for key in concerned
        }
        return {key: own for key, own in right.items() if own != known[key].groups}

    def _members(self, query: Json) -> dict[int, _Member]:
        is_private = {"term": {"labels": {"value": PRIVATE, "_name": "private"}}}
        sketched = {"bool": {"filter": [query, {"exists": {"field": "sketch"}}], "should": is_private}}
        body = listing(sketched, _MAX_COMPARED, "sketch", *_GROUP_FIELDS, order=BY_ID)
        (reply,) = self._server.search(body, index=self._index, patient=True)
        return {
            hit["sort"][0]: _Member(
                b64decode(hit["fields"]["sketch"][0]),
                "matched_queries" in hit,
                {field: hit["fields"][field][0] for field in _GROUP_FIELDS if field in hit["fields"]},
            )
            for hit in reply.hits
        }


def _grouped(known: dict[int, _Member], among: Iterable[int]) -> dict[int, str]:
    """The group of each page that has one."""
    ids = sorted(among)
    if not ids:
        return {}
    rows = np.frombuffer(b"".join(known[key].sketch for key in ids), np.uint8).reshape(len(ids), -1)
    least = near_duplicate_groups(
        rows[:, :BINS], np.ascontiguousarray(rows[:, BINS:]).view(np.uint64), np.array(ids)
    )
    is_grouped = np.bincount(least)[least] > 1
    return {ids[n]: str(ids[least[n]]) for n in is_grouped.nonzero()[0].tolist()}
