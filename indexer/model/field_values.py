"""A page's named fields as values to filter, count and sort by, whether a rule, the page or its sender gave them."""

import re

from indexer.analysis.words import clean
from indexer.model.document import Record

FIELD_NAME = re.compile("[a-z][a-z0-9_]{0,99}")
MAX_VALUE_LENGTH = 200
"""A longer value is text. It sorts by its start, and no facet lists it."""


def field_values(record: Record) -> dict[str, list[str]]:
    """A rule's field takes the place of what the page declares under the same name."""
    fields: dict[str, str] = {}
    if facts := record.facts:
        fields = {"author": _one_a_line(facts.author), **facts.details}
    return {
        name: values
        for name, text in (fields | record.fields).items()
        if FIELD_NAME.fullmatch(name) and (values := list(filter(None, map(plain_value, text.split("\n")))))
    }


def plain_value(text: str) -> str:
    return " ".join(clean(text).split())


def _one_a_line(authors: str) -> str:
    """The comma of "Rossi, Anna" parts no authors."""
    names = authors.split(", ")
    return "\n".join(names) if all(" " in name for name in names) else authors
