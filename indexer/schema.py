"""The index's fields and their default weights, and the Whoosh schema made of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from whoosh.fields import Schema


@dataclass(frozen=True)
class Field:
    name: str
    holds: str
    weight: float
    length_effect: float
    """BM25's b: how much a long field dilutes each of its words, from 0 to 1."""
    names: bool = False
    """Each line is a name of its own: no phrase crosses lines, and a line can equal a query."""


FIELDS = (
    Field("title", "the page's title", 6.0, 0.6, names=True),
    Field("headings", "h1 to h6", 3.0, 0.5, names=True),
    Field("terms", "terms that the page defines or lists", 5.0, 0.2, names=True),
    Field("link_text", "the text of links that lead to the page", 3.0, 0.5, names=True),
    Field("description", "the meta description", 2.0, 0.5),
    Field("keywords", "the meta keywords", 2.0, 0.5),
    Field("url_words", "the words of the address's path", 2.0, 0.5),
    Field("alt", "the alt text of images", 1.0, 0.5),
    Field("body", "the page's own text", 1.0, 0.85),
    Field("template", "menus, headers and footers, on one page of their site", 0.1, 0.5),
)
LABELS = "labels"
"""The field of unscored `kind:value` terms, which filters and facets read."""
NAMED_FIELD_WEIGHT = 2.0

SIGNATURE = tuple(field.name for field in FIELDS)
"""Part of the index's format: when it changes, the index is built again."""


@dataclass(frozen=True)
class Layout:
    """The fields of one index by number: FIELDS, then those that the operator's rules name, then LABELS."""

    named: tuple[str, ...] = ()

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        return *FIELDS, *(
            Field(name, "a rule's matches", NAMED_FIELD_WEIGHT, 0.5, names=True) for name in self.named
        )

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate([*(field.name for field in self.fields), LABELS])}

    @cached_property
    def slots(self) -> int:
        return len(self.numbers)

    @cached_property
    def has_names(self) -> list[bool]:
        return [field.names for field in self.fields] + [False]

    def whoosh_schema(self) -> "Schema":
        # Imported here because settings read FIELDS in processes that never open an index.
        from whoosh.fields import KEYWORD, STORED, TEXT, Schema

        from indexer.analysis.tokenizer import WordTokenizer

        texts = {
            field.name: TEXT(WordTokenizer(), field_boost=field.weight, stored=field.name == "title")
            for field in self.fields
        }
        return Schema(url=STORED(), **{LABELS: KEYWORD()}, **texts)
