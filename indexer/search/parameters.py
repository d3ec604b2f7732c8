"""Declares a search's parameters, and tells which names are left for named fields.

`/openapi.json` is made from these, and a test fails if a search reads another.
"""

from types import GenericAlias
from typing import Annotated, Literal, NamedTuple, get_args

from msgspec import Meta

from indexer.errors import InputError
from indexer.model.field_values import FIELD_NAME
from indexer.query.parse import MAX_CHARACTERS, MAX_WORDS, Mode
from indexer.schema import DATE, KEYWORD_FIELDS, Kind
from indexer.urls import api_patterns

WordMatch = Literal["word", "prefix", "part"]
Switch = Literal["0", "1", "false", "true"]
_YEAR = "([1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])"
_PERIODS = [{"pattern": f"^{_YEAR}(-(0[1-9]|1[0-2]))?$"}, {"format": "date"}]
Period = Annotated[
    str, Meta(examples=["2026", "2026-09", "2026-09-15"], extra_json_schema={"anyOf": _PERIODS})
]
Site = Annotated[str, Meta(examples=["example.org"], extra_json_schema={"pattern": api_patterns.SITE})]
PageAddress = Annotated[
    str, Meta(examples=["https://example.org/fees"], extra_json_schema={"pattern": api_patterns.PAGE})
]
LanguageTag = Annotated[
    str, Meta(extra_json_schema={"pattern": "^[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8})*$"}, examples=["pt-BR"])
]

SORTS = ("score", "date", "title", "upcoming")
FIELD = "field."
"""Before a field's name, in a parameter or in `sort`. It is needed only where that name has another meaning."""
MAX_PAGE, MAX_PER_PAGE, MAX_PASSAGES = 10**9, 100, 5
MAX_URL_TEXT = 500
_UrlText = Annotated[str, Meta(max_length=MAX_URL_TEXT)]
_SWITCH_VALUES = get_args(Switch)


class Parameter(NamedTuple):
    """A parameter of a URL. One whose type is a list may repeat."""

    name: str
    type: object
    about: str
    default: object = None
    is_required: bool = False


def between(least: int, most: int) -> object:
    return Annotated[int, Meta(ge=least, le=most)]


def is_on(name: str, text: str) -> bool:
    """Reads a `Switch`."""
    if (value := text.lower()) not in _SWITCH_VALUES:
        raise InputError(f"{name} must be 1 or 0, not {value!r}.")
    return value in ("1", "true")


_OWN = (
    Parameter(
        "q",
        Annotated[str, Meta(max_length=MAX_CHARACTERS)],
        f"The query, of up to {MAX_WORDS} words. With only filters, the pages that pass are listed.",
    ),
    Parameter("mode", Mode, "Which words a page needs. `best` also goes by meaning.", "best"),
    Parameter("match", WordMatch, "Whether whole words match, their starts, or any part.", "word"),
    Parameter("site", list[Site], "Only this host and its subdomains."),
    Parameter("not_site", list[Site], "Not this host or its subdomains."),
    Parameter("not_host", list[Site], "Not this host, though its subdomains stay."),
    Parameter("prefer_site", list[Site], "A site whose scores count double."),
    Parameter("under", list[PageAddress], "Only the page at this URL, and those under it."),
    Parameter("category", str, "Only this branch of the directory, by number or as `Science > Physics`."),
    Parameter("collection", list[str], "Only this tab, such as `people` or `events`."),
    Parameter("restrict", list[_UrlText], "Only pages whose URL holds this text."),
    Parameter("exclude", list[_UrlText], "No pages whose URL holds this text."),
    Parameter(DATE.first, Period, "Only pages dated from this year, month or day."),
    Parameter(DATE.last, Period, "Only pages dated up to this year, month or day."),
    Parameter("sort", str, f"One of {', '.join(SORTS)}, or a named field.", SORTS[0]),
    Parameter("reverse", Switch, "Turn the order round.", "0"),
    Parameter("page", between(1, MAX_PAGE), "Which page of the results.", 1),
    Parameter("per_page", between(1, MAX_PER_PAGE), "Results a page.", 10),
    Parameter(
        "prefer_language", list[LanguageTag], "Which translation of a page to show, such as `de` or `pt-BR`."
    ),
    Parameter("lang", str, "The search page's language. It also chooses among translations."),
    Parameter("fold", Switch, "Collapse near-duplicates and translations.", "1"),
    Parameter("similar_to", PageAddress, "The `url` of a hit: list the near-duplicates that it stands for."),
    Parameter(
        "translations_of", PageAddress, "The `url` of a hit: list the translations that it stands for."
    ),
    Parameter("facets", Switch, "Count the results by tab and by each facet.", "0"),
    Parameter("facet", list[str], "A further named field to count. It implies `facets`."),
    Parameter(
        "closest", Switch, "In mode `all`, if no page has all the words, add some that have a few.", "0"
    ),
    Parameter("correct", Switch, "In mode `best`, search for the correction of a typing mistake.", "1"),
    Parameter("explain", Switch, "Add each score in parts.", "0"),
    Parameter("sections", Switch, "Add the best sections of long pages.", "0"),
    Parameter("answer", Switch, "Quote a passage that clearly answers the question.", "0"),
    Parameter("passages", between(0, MAX_PASSAGES), "Add up to so many whole passages to each hit.", 0),
    Parameter("log", str, "`0` leaves this query out of the dashboard's counts."),
)
_KEYWORD_VALUES = {"host": Site, "year": between(1, 9999), "kind": Kind}
_TAKEN = frozenset([*(each.name for each in _OWN), *SORTS, "format", "url", "private", "log_from", "log_hit"])


def search_parameters() -> list[Parameter]:
    """All but those of named fields."""
    keywords = (
        Parameter(
            each.name,
            GenericAlias(list, _KEYWORD_VALUES.get(each.name, str)),
            each.option[1] if each.option else f"Only this {each.name}.",
        )
        for each in KEYWORD_FIELDS
        if each.read
    )
    return [*_OWN, *keywords]


def field_parameter(name: str) -> str:
    """The parameter that filters by a named field, which is also the name of its facet."""
    return FIELD + name if _is_taken(name) else name


def may_name_field(parameter: str) -> bool:
    return parameter.startswith(FIELD) or (not _is_taken(parameter) and bool(FIELD_NAME.fullmatch(parameter)))


def _is_taken(name: str) -> bool:
    return name in _TAKEN or any(name == field.name for field in KEYWORD_FIELDS)
