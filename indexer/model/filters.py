"""Spells the labels of a page: the unscored `kind:value` terms by which pages are filtered and counted."""

from typing import TypeAlias

from xxhash import xxh3_64_hexdigest

from indexer.model.document import Record
from indexer.schema import KEYWORD_FIELDS
from indexer.urls.subtrees import host_of, sites_of, subtrees_of

PRIVATE = "access:private"
NO_SNIPPET = "snippet:none"
Access: TypeAlias = bool | tuple[str, ...]
"""The private pages that someone may see: all, none, or those with one of these labels."""


def under_label(place: str) -> str:
    """The label of every page at or under a place (`indexer.urls.subtrees.typed_subtree`)."""
    return f"under:{place}"


def site_label(site: str) -> str:
    """The label of every page on a site or its subdomains (`indexer.urls.subtrees.typed_site`)."""
    return f"site:{site}"


def page_label(place: str) -> str:
    """The label of the page at this place itself, and not of those under it."""
    return f"page:{xxh3_64_hexdigest(place.encode())}"


def labels_of(record: Record, private: bool) -> frozenset[str]:
    labels = {field.label(value) for field in KEYWORD_FIELDS for value in field.values(record)}
    for url in record.urls:
        places = subtrees_of(url)
        labels.update([page_label(places[-1])], map(under_label, places))
        if host_of(url):
            labels.update(map(site_label, sites_of(url)))
    if record.max_snippet == 0:
        labels.add(NO_SNIPPET)
    if private:
        labels.add(PRIVATE)
    return frozenset(labels)
