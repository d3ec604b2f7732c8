"""Spells the labels of a page: the unscored `kind:value` terms by which pages are filtered and counted."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from xxhash import xxh3_64_hexdigest

from indexer.analysis.acronyms import defined_acronyms, title_acronyms
from indexer.model.document import Record
from indexer.model.field_values import MAX_VALUE_LENGTH, field_values, plain_value
from indexer.model.sort_keys import value_key
from indexer.schema import KEYWORD_FIELDS
from indexer.urls.subtrees import host_of, sites_of, subtrees_of

PRIVATE = "access:private"
NO_SNIPPET = "snippet:none"
LISTING, ARCHIVE = "lists:pages", "lists:archive"
"""A page that only lists others; and one of those that also lacks a name of its own (`indexer.indexing.listings`)."""
EVENT = "kind:event"
SIDE_PAGE = "role:side"
"""A page that only accompanies another, such as its talk page."""
Access: TypeAlias = bool | tuple[str, ...]
"""The private pages that someone may see: all, none, or those with one of these labels."""
LabelGroups: TypeAlias = tuple[tuple[str, ...], ...]
"""The pages that have one label of each group."""
FIELD_NAMES, MIRROR, SITE_NAME = "fields", "mirror", "name"
"""Kinds of labels: for each named field that a page has, for each host of a page that is on several, and for a
host with what it calls itself."""
VALUES, SORT_KEYS = "field.", "key."
"""With a field's name, the kinds of labels for its values, and for their `value_key`."""
ACRONYM = "acronym:"
DEFINED, SPELLED_OUT, INITIALS = "defined", "spelled", "initials"
"""The kinds of acronym labels: from an acronym to its words, the way back, and from a title's initials to it."""


def under_label(place: str) -> str:
    """The label of every page at or under a place (`indexer.urls.subtrees.typed_subtree`)."""
    return f"under:{place}"


def site_label(site: str) -> str:
    """The label of every page on a site or its subdomains (`indexer.urls.subtrees.typed_site`)."""
    return f"site:{site}"


def host_label(host: str) -> str:
    """The label of every page on this very host."""
    return f"host:{host}"


def host_labels(host: str) -> list[str]:
    """The labels that take in a host's pages: its `host_label`, its `site_label`, and those of its domains."""
    return [host_label(host), *map(site_label, sites_of(f"//{host}"))]


def site_name_label(host: str, name: str) -> str:
    return f"{SITE_NAME}:{host} {name}"


def field_kind(name: str) -> str:
    return VALUES + name


def value_label(name: str, value: str) -> str:
    """The label of every page whose named field has this very value."""
    return f"{field_kind(name)}:{plain_value(value)}"


def key_label(name: str, value: str) -> str:
    """As `value_label`, with no regard to case and accents. A field's labels of this kind are in its sort order."""
    return f"{SORT_KEYS}{name}:{value_key(plain_value(value)[:MAX_VALUE_LENGTH])}"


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
    if len(hosts := set(map(host_of, record.urls))) > 1:
        labels.update(f"{MIRROR}:{host}" for host in hosts)
    for name, values in field_values(record).items():
        labels.update([f"{FIELD_NAMES}:{name}"], (key_label(name, value) for value in values))
        labels.update(value_label(name, value) for value in values if len(value) <= MAX_VALUE_LENGTH)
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
