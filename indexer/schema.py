"""Declares the index's fields: text is searched; keywords, numbers and the date filter and count.

Both engines, the request's parameters, the query syntax and the terminal's options are made from these.
`scavo --help` loads this file, so it imports nothing heavy.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Literal, get_args
from urllib.parse import urlsplit
from zlib import crc32

from indexer.errors import InputError


@dataclass(frozen=True)
class Field:
    """A text field."""

    name: str
    holds: str
    weight: float
    length_effect: float
    """BM25's b: how much a long field dilutes each of its words, from 0 to 1."""
    names: bool = False
    """Each line is a name of its own: no phrase crosses lines, and a line can equal a query."""


@dataclass(frozen=True)
class KeywordField:
    """A field of exact values. Each is indexed as the label `name:value`."""

    name: str
    values: Callable[[Any], Iterable[str]]
    """Gives a page's values from its `Record`. If this changes, raise `indexer.index.toc.FORMAT`."""
    read: Callable[[str], str] | None = str.lower
    """Gives the value that a person means by the parameter `name`. None if there is no such parameter."""
    operators: tuple[str, ...] = ()
    """The words that filter by it in a query, such as `lang` in `lang:it`."""
    option: tuple[str, str] | None = None
    """The placeholder and the help of its option in `scavo search`."""
    facet: str = ""
    """The heading of the facet that counts its values, if one does."""
    is_number: bool = False
    """The search page lists such a facet from the greatest value down, rather than by count."""

    def label(self, value: str) -> str:
        return f"{self.name}:{value}"


@dataclass(frozen=True)
class DateField:
    """It filters by range and sorts. There is one, since a segment has one column of dates."""

    name: str
    first: str
    last: str
    """The parameters that give the ends of the range."""


def whole_number(name: str, text: str, most: int, least: int = 1) -> int:
    """Reads the parameter `name`."""
    if not (text.isdecimal() and len(text) < 12 and least <= int(text) <= most):
        raise InputError(f"{name} must be a whole number from {least} to {most}, not {text!r}.")
    return int(text)


def _file_type(typed: str) -> str:
    name = typed.strip().lower().lstrip(".")
    return {"htm": "html", "tif": "tiff", "text": "txt", "markdown": "md"}.get(name, name)


def _host(typed: str) -> str:
    from indexer.urls.subtrees import typed_site  # late, so that `scavo --help` does not load it

    return typed_site(typed)


def _kind(typed: str) -> str:
    if typed.lower() not in KINDS:
        raise InputError(f"kind must be one of {', '.join(KINDS)}, not {typed!r}.")
    return typed.lower()


Kind = Literal["article", "person", "course", "event", "product"]
KINDS: tuple[str, ...] = get_args(Kind)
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
    Field("template", "menus, headers, footers and other lines that a site repeats", 0.1, 0.5),
    Field("unquoted", "text under data-nosnippet, which is never shown", 1.0, 0.5),
)
LISTED_FIELDS = ("body", "alt")
"""In a page that only lists others, these hold what is borrowed from them."""
NAMING_FIELDS = ("title", "link_text", "url_words")
"""Their words may be shown even of a page that allows no snippet."""
KEYWORD_FIELDS = [
    KeywordField(
        "host",
        lambda page: filter(None, (urlsplit(url).netloc for url in page.urls)),
        read=_host,
        option=("HOST", "Only this host, without its subdomains."),
        facet="Site",
    ),
    KeywordField(
        "type",
        lambda page: [page.type],
        read=_file_type,
        operators=("type", "filetype"),
        option=("TEXT", "Only this type of file, such as html."),
        facet="Type",
    ),
    KeywordField(
        "language",
        lambda page: [page.language] if page.language else [],
        read=lambda typed: typed.lower().partition("-")[0],
        operators=("lang",),
        option=("CODE", "Only this language, such as it."),
        facet="Language",
    ),
    KeywordField(
        "year",
        lambda page: [] if page.date is None else [str(datetime.fromtimestamp(page.date, UTC).year)],
        read=lambda typed: str(whole_number("year", typed, 9999)),
        facet="Year",
        is_number=True,
    ),
    KeywordField(
        "kind",
        lambda page: [page.facts.kind] if page.facts and page.facts.kind else [],
        read=_kind,
        option=("KIND", "Only this kind of page, such as event."),
    ),
]
DATE = DateField("date", first="since", last="until")
LABELS = "labels"
"""The field of unscored `kind:value` terms, which filters and facets read."""
NAMED_FIELD_WEIGHT = 2.0


def facet_fields() -> dict[str, KeywordField]:
    """The fields that are counted, by name, which is also that of their facet and of their parameter."""
    return {field.name: field for field in KEYWORD_FIELDS if field.facet}


def signature() -> tuple[str, ...]:
    """The names of the text fields, and a digest of what else in the declarations shapes an index."""
    keywords = [(field.name, bool(field.facet)) for field in KEYWORD_FIELDS]
    digest = f"{crc32(repr([[field.names for field in FIELDS], keywords, DATE.name]).encode()):08x}"
    return *(field.name for field in FIELDS), digest


SIGNATURE = signature()
"""Part of the index's format: when it changes, the index is built again."""


@dataclass(frozen=True)
class Layout:
    """The fields of one index by number: FIELDS, then those that the operator's rules name, then LABELS."""

    named: tuple[str, ...] = ()
    lacking: int = 0
    """How many of the last FIELDS were added after a segment was written. Only Whoosh's classes read such a one."""
    rules: str = ""
    """A digest of the rules that fill the named fields. Under other rules, the pages must be read again."""

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        return *FIELDS[: len(FIELDS) - self.lacking], *(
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

    def quoted(self, allows_snippets: bool) -> list[int]:
        """The fields of a page whose words completions and spelling may offer."""
        if not allows_snippets:
            return [self.numbers[name] for name in NAMING_FIELDS]
        return [number for number, field in enumerate(self.fields) if field.name != "unquoted"]
