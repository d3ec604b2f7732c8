"""Spells the labels of a page: the unscored `kind:value` terms by which pages are filtered and counted."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from xxhash import xxh3_64_hexdigest

from indexer.analysis.acronyms import defined_acronyms, title_acronyms
from indexer.model.document import Record
from indexer.schema import KEYWORD_FIELDS
from indexer.urls.subtrees import host_of, sites_of, subtrees_of

PRIVATE = "access:private"
NO_SNIPPET = "snippet:none"
LISTING, ARCHIVE = "lists:pages", "lists:archive"
"""A page that only lists others; and one of those that also lacks a name of its own (`indexer.indexing.listings`)."""
SIDE_PAGE = "role:side"
"""A page that only accompanies another, such as its talk page."""
Access: TypeAlias = bool | tuple[str, ...]
"""The private pages that someone may see: all, none, or those with one of these labels."""
ACRONYM = "acronym:"
DEFINED, SPELLED_OUT, INITIALS = "defined", "spelled", "initials"
"""The kinds of acronym labels: from an acronym to its words, the way back, and from a title's initials to it."""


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


def acronym_label(kind: str, words: Sequence[str], meaning: Sequence[str]) -> str:
    return f"{ACRONYM}{kind}:{' '.join(words)}={' '.join(meaning)}"


def read_acronym_label(label: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Its words, and their meaning."""
    words, _, meaning = label.split(":", 2)[2].partition("=")
    return tuple(words.split(" ")), tuple(meaning.split(" "))


def acronym_labels(title: str, body: str) -> Iterator[str]:
    for letters, words in defined_acronyms(f"{title}\n{body}"):
        yield from (acronym_label(DEFINED, (letters,), words), acronym_label(SPELLED_OUT, words, (letters,)))
    for letters, words in title_acronyms(title):
        yield acronym_label(INITIALS, (letters,), words)
