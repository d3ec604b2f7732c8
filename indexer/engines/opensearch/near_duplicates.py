"""Works out which pages are near-duplicates, when they are written: no node holds all sketches at search time.

Such pages form a group, named in the field `family` by the least of their ids. `public_family` is the same among
public pages alone, so that a private page never joins two that the public sees. Someone who sees only some private
pages has the groups of their matches worked out again among the pages that they see.
"""

from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from indexer.engines.opensearch.clauses import BY_ID, all_of, any_of, listing, visible_to, with_ids
from indexer.engines.opensearch.client import Json, Reply, Search, Server
from indexer.index.arrays import Array
from indexer.index.near_duplicates import BINS, near_duplicate_groups
from indexer.model.filters import PRIVATE, Access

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
        names = {
            field: list({member.groups[field] for member in members if field in member.groups})
            for field in _GROUP_FIELDS
        }
        if not any(names.values()):
            return set()
        return set(self._members(any_of({"terms": {field: each}} for field, each in names.items())))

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
            names = {(field, named.get(key)) for field, named in groups.items() for key in concerned}
            unexplored = {
                key
                for field, named in groups.items()
                for key, name in named.items()
                if (field, name) in names
            } - concerned
            concerned |= unexplored
        right = {
            key: {field: groups[field][key] for field in groups if key in groups[field]} for key in concerned
        }
        return {key: own for key, own in right.items() if own != known[key].groups}

    def _members(self, query: Json) -> dict[int, _Member]:
        return _listed_members(
            self._server.search(_member_listing(query), index=self._index, patient=True)[0]
        )


def group_field(private: Access) -> str:
    return "family" if private else "public_family"


class VisibleGroups:
    """The groups as one kind of searcher sees them: no hidden page joins two visible ones."""

    def __init__(self, search: Search, private: Access) -> None:
        self._search, self._private = search, private
        self.field = group_field(private)

    def of(self, stored: Mapping[int, str]) -> Mapping[int, str]:
        """The groups of some pages, given what their `field` says. One that is in no group may be left out."""
        if isinstance(self._private, bool):
            return stored
        shared = [name for name, count in Counter(stored.values()).items() if count > 1]
        if not shared:
            return {}
        query = all_of(visible_to(self._private), {"terms": {self.field: shared}})
        members = _listed_members(self._search(_member_listing(query))[0])
        return _grouped(members, members)


def _member_listing(query: Json) -> Json:
    is_private = {"term": {"labels": {"value": PRIVATE, "_name": "private"}}}
    sketched = {"bool": {"filter": [query, {"exists": {"field": "sketch"}}], "should": is_private}}
    return listing(sketched, _MAX_COMPARED, "sketch", *_GROUP_FIELDS, order=BY_ID)


def _listed_members(reply: Reply) -> dict[int, _Member]:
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
