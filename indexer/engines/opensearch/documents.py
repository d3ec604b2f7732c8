"""Gives the fields by which the server filters, counts, sorts and boosts a page."""

from itertools import pairwise

from xxhash import xxh3_64_hexdigest

from indexer.engines.opensearch.client import Json
from indexer.engines.opensearch.mapping import length_field
from indexer.engines.opensearch.near_duplicates import sketch_fields
from indexer.engines.opensearch.packed_pages import AnalysedPage
from indexer.model.filters import (
    ACRONYM,
    ARCHIVE,
    EVENT,
    FIELD_NAMES,
    LISTING,
    MIRROR,
    SIDE_PAGE,
    SITE_NAME,
    SORT_KEYS,
    VALUES,
)
from indexer.model.sort_keys import title_key
from indexer.schema import DATE, facet_fields
from indexer.urls.subtrees import subtrees_of

_SORTED_CHARACTERS = 500
_COUNTED = (VALUES, f"{FIELD_NAMES}:", f"{MIRROR}:", f"{SITE_NAME}:")
"""These labels share the field `values`, so that no name of a field changes the mapping."""


def source_of(page: AnalysedPage) -> Json:
    document, record, lengths = page.document, page.document.record, page.columns.lengths.tolist()
    return {
        "id": document.id,
        DATE.name: record.date,
        "backlinks": document.backlinks,
        "is_listing": LISTING in document.labels,
        "is_archive": ARCHIVE in document.labels,
        "is_side_page": SIDE_PAGE in document.labels,
        "is_event": EVENT in document.labels,
        "event_end": record.event_end,
        "translation_group": document.translation.group,
        "locale": document.translation.locale,
        "title": title_key(record.title)[:_SORTED_CHARACTERS],
        "labels": document.labels,
        "acronyms": [label for label in document.labels if label.startswith(ACRONYM)],
        "values": [label for label in document.labels if label.startswith(_COUNTED)],
        "sort_keys": [label for label in document.labels if label.startswith(SORT_KEYS)],
        "urls": [url.lower() for url in record.urls],
        "steps": {step for url in record.urls for step in _steps(subtrees_of(url))},
        **sketch_fields(page.columns.sketches, page.columns.titles),
        **{name: sorted(set(counted.values(record))) for name, counted in facet_fields().items()},
        **{length_field(number): length for number, length in enumerate(lengths) if length},
        "words": sum(lengths),
    }


def step_from(place: str | None) -> str:
    """What the `steps` to the places just below this one begin with. None is above all hosts."""
    return xxh3_64_hexdigest(repr(place).encode())


def _steps(places: list[str]) -> list[str]:
    return [step_from(None) + places[0], *(step_from(above) + place for above, place in pairwise(places))]
