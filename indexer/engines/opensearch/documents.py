"""Turns documents into what the server indexes, and its hits back into documents."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import convert
from xxhash import xxh3_64_hexdigest

from indexer.engines.opensearch.client import Json
from indexer.engines.opensearch.mapping import length_field, text_field
from indexer.engines.opensearch.near_duplicates import sketch_fields
from indexer.engines.opensearch.tokens import Speller
from indexer.index.snapshot import Snapshot
from indexer.model.document import Document
from indexer.model.filters import (
    ACRONYM,
    ARCHIVE,
    EVENT,
    FIELD_NAMES,
    LISTING,
    MIRROR,
    PRIVATE,
    SIDE_PAGE,
    SITE_NAME,
    SORT_KEYS,
    VALUES,
)
from indexer.model.sort_keys import title_key
from indexer.schema import DATE, Layout, facet_fields
from indexer.urls.subtrees import subtrees_of

_SORTED_CHARACTERS = 500
_COUNTED = (VALUES, f"{FIELD_NAMES}:", f"{MIRROR}:", f"{SITE_NAME}:")
"""These labels share the field `values`, so that no name of a field changes the mapping."""


def sources(documents: Sequence[Document], layout: Layout, speller: Speller) -> Iterator[Json]:
    # The embedded builder measures and sketches them, so that both engines agree.
    built = Snapshot.of(layout, documents)
    lengths = built.column("lengths").reshape(-1, layout.slots).tolist()
    for document, own_lengths, sketch, title in zip(
        documents, lengths, built.column("sketches"), built.column("titles"), strict=True
    ):
        record = document.record
        source = {
            "id": document.id,
            "document": document,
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
            **sketch_fields(sketch, title),
        }
        for name, counted in facet_fields().items():
            source[name] = sorted(set(counted.values(record)))
        for number, (field, length) in enumerate(zip(layout.fields, own_lengths, strict=False)):
            if length:
                source[length_field(number)] = length
                source[text_field(number)] = speller.lines(
                    field, document.fields[field.name], record.language, PRIVATE in document.labels
                )
        yield source


def document_of(hit: Json) -> Document:
    return convert(hit["_source"]["document"], Document)


def step_from(place: str | None) -> str:
    """What the `steps` to the places just below this one begin with. None is above all hosts."""
    return xxh3_64_hexdigest(repr(place).encode())


def _steps(places: list[str]) -> list[str]:
    return [step_from(None) + places[0], *(step_from(above) + place for above, place in pairwise(places))]
