"""Counts facets, on the server or among fetched pages, and reads the values that some pages have."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from indexer.engines.opensearch.clauses import BY_ID, counting, listing, passing
from indexer.engines.opensearch.client import Json, Reply, Search
from indexer.engines.protocol import Facet, FacetValues, commonest
from indexer.model.filters import LabelGroups
from indexer.schema import facet_fields

_COUNTED_VALUES = 5000
"""Of a facet, on each shard. A value that is rarer than so many others there is undercounted."""


def facet_counts(
    search: Search, among: Json, facets: Mapping[str, Facet], most: int
) -> dict[str, dict[str, int]]:
    # An aggregation's name may not hold every character, so they go by number.
    aggregations = {str(n): _aggregation(facet, most) for n, facet in enumerate(facets.values()) if facet}
    (reply,) = search(counting(among) | {"aggs": aggregations})
    return {name: _counts(reply, str(n), facet) for n, (name, facet) in enumerate(facets.items())}


def counts_among(pages: Sequence[frozenset[str]], facet: Facet, most: int) -> dict[str, int]:
    """What `facet_counts` gives for some pages, from their labels."""
    if isinstance(facet, str):
        prefix = f"{facet}:"
        labels = (label for page in pages for label in page if label.startswith(prefix))
        return commonest(Counter(label.removeprefix(prefix) for label in labels), most)
    counts = {value: sum(_passes(page, groups) for page in pages) for value, groups in facet.items()}
    return {value: count for value, count in counts.items() if count}


def _passes(labels: frozenset[str], groups: LabelGroups) -> bool:
    return all(not labels.isdisjoint(group) for group in groups)


def _home(kind: str) -> tuple[str, str]:
    """The field that holds a kind of label, and what its values begin with there."""
    return (kind, "") if kind in facet_fields() else ("values", f"{kind}:")


def _aggregation(facet: Facet, most: int) -> Json:
    if not isinstance(facet, str):
        return {"filters": {"filters": {value: passing(groups) for value, groups in facet.items()}}}
    field, prefix = _home(facet)
    terms = {"field": field, "size": most, "shard_size": max(most, _COUNTED_VALUES)}
    return {"terms": terms | ({"include": f'"{prefix}".*'} if prefix else {})}


def _counts(reply: Reply, name: str, facet: Facet) -> dict[str, int]:
    if isinstance(facet, str):
        return {key.removeprefix(_home(facet)[1]): count for key, count in reply.counts(name).items()}
    buckets = reply.aggregations.get(name, {}).get("buckets", {})
    return {value: bucket["doc_count"] for value, bucket in buckets.items() if bucket["doc_count"]}


def facet_values(search: Search, among: Json, count: int, facets: Mapping[str, Facet]) -> FacetValues:
    """Of the `count` pages that `among` finds."""
    kinds = {name: _home(facet) for name, facet in facets.items() if isinstance(facet, str)}
    sets = [
        (name, *each)
        for name, facet in facets.items()
        if not isinstance(facet, str)
        for each in facet.items()
    ]
    # The server tells which of the named clauses each hit satisfies.
    named = [{"bool": {"filter": passing(each[2]), "_name": str(n)}} for n, each in enumerate(sets)]
    fields = {field for field, _ in kinds.values()}

    def values_of(hit: Json) -> Iterator[tuple[str, str]]:
        yield from (sets[int(number)][:2] for number in hit.get("matched_queries", ()))
        for name, (field, prefix) in kinds.items():
            held = hit.get("fields", {}).get(field, ())
            yield from ((name, each.removeprefix(prefix)) for each in held if each.startswith(prefix))

    known: dict[tuple[str, str], int] = {}
    (reply,) = search(listing({"bool": {"filter": among, "should": named}}, count, *fields, order=BY_ID))
    pairs = [
        (known.setdefault(value, len(known)), hit["sort"][0])
        for hit in reply.hits
        for value in values_of(hit)
    ]
    return FacetValues(list(known), *np.array(pairs, np.int64).reshape(-1, 2).T)
