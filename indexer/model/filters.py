"""The unscored `kind:value` terms by which documents are filtered and counted."""

from datetime import UTC, datetime

from xxhash import xxh3_64_hexdigest

from indexer.model.document import Record
from indexer.urls.subtrees import host_of, sites_of, subtrees_of

PRIVATE = "access:private"
FACETS = {"site": "host", "type": "type", "language": "language", "year": "year"}
"""Each facet's name, and the kind of label that it counts."""


def under_label(place: str) -> str:
    """The label of every page at or under a place (`indexer.urls.subtrees.typed_subtree`)."""
    return f"under:{place}"


def site_label(site: str) -> str:
    """The label of every page on a site or its subdomains (`indexer.urls.subtrees.typed_site`)."""
    return f"site:{site}"


def page_label(place: str) -> str:
    """Of the page at this place itself (`indexer.urls.subtrees.typed_subtree`), not of those under it."""
    return f"page:{xxh3_64_hexdigest(place.encode())}"


def labels_of(record: Record, private: bool) -> frozenset[str]:
    labels = {f"type:{record.type}"}
    for url in record.urls:
        places = subtrees_of(url)
        labels.update([page_label(places[-1])], map(under_label, places))
        if host := host_of(url):
            labels.update([f"host:{host}"], map(site_label, sites_of(url)))
    if record.language:
        labels.add(f"language:{record.language}")
    if record.date is not None:
        labels.add(f"year:{datetime.fromtimestamp(record.date, UTC).year}")
    if private:
        labels.add(PRIVATE)
    return frozenset(labels)
