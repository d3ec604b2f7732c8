"""What a visitor can choose on the search page: tabs, facets, orders and options. Each choice is a link.

Links hold no state, so the controls always match the results, after Back too, and they need no JavaScript.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from indexer.errors import InputError
from indexer.schema import facet_fields
from indexer.search.results import Results
from webui.languages import language_name, translated
from webui.services import services
from webui.views.search_links import this_search, value_of, values_of
from webui.views.static_files import readable

Labels = Mapping[str, Mapping[str, str]]

TABS = "collection"
_PAGE_SIZES = (10, 30, 100)


class Choice(NamedTuple):
    label: str
    link: str
    is_chosen: bool = False
    total: int | None = None
    """How many results the link gives, if that is known."""


class Group(NamedTuple):
    label: str
    choices: list[Choice]


class Chip(NamedTuple):
    """Something that narrows or changes the search, with the link that takes it back."""

    parameter: str
    label: str
    value: str
    link: str


def filter_labels() -> dict[str, str]:
    """The parameters that narrow a search, with their names in the visitor's language."""
    labels = {
        "site": translated("Site"),
        "host": translated("Site"),
        "not_site": translated("Not from"),
        "under": translated("Folder"),
        "category": translated("Category"),
        "type": translated("Type"),
        "kind": translated("Kind"),
        "language": translated("Language"),
        "year": translated("Year"),
        "since": translated("From"),
        "until": translated("Until"),
        "restrict": translated("Address contains"),
        "exclude": translated("Address lacks"),
    }
    return labels | {name: field.facet for name, field in facet_fields().items() if name not in labels}


def value_label(name: str, value: str, labels: Labels) -> str:
    """What the page calls one value of a filter."""
    label = labels.get(name, {}).get(value, value)
    if name == TABS:
        built_in = {
            "people": translated("People"),
            "courses": translated("Courses"),
            "events": translated("Events"),
            "news": translated("News"),
            "products": translated("Products"),
        }
        return built_in.get(label.lower(), label)
    if name == "language":
        return language_name(value)
    if name == "type":
        return translated("Web page") if value.lower() == "html" else value.upper()
    if name == "category":
        with suppress(InputError):  # the page that refuses an unknown category has its chip too
            return services().directory().asked_for(value)[-1].name or translated("Directory")
    return readable(label) if name in ("under", "restrict", "exclude", "similar_to") else label


def facets(results: Results) -> Iterator[Group]:
    """The facets that offer a choice. A chosen value's link takes it back."""
    names, fields = filter_labels() | results.names, facet_fields()
    for name, counts in (results.facets or {}).items():
        if name in (TABS, "site") or len(counts) < 2:  # `host` keeps subdomains apart
            continue
        rows = list(counts.items())
        if name in fields and fields[name].is_number:
            rows.sort(key=lambda row: -int(row[0]))
        chosen = {value.casefold() for value in values_of(name)}
        choices = []
        for value, total in rows:
            is_chosen = value.casefold() in chosen
            link = _without(name, value) if is_chosen else this_search(**{name: value})
            choices.append(Choice(value_label(name, value, {}), link, is_chosen, total))
        yield Group(names[name], choices)


def _without(name: str, value: str) -> str:
    return this_search(**{name: [other for other in values_of(name) if other.casefold() != value.casefold()]})


def chips(labels: Labels) -> Iterator[Chip]:
    for name, label in filter_labels().items():
        for value in values_of(name):
            yield Chip(name, label, value_label(name, value, labels), _without(name, value))
    if value_of("fold").lower() in ("0", "false"):
        yield Chip("fold", "", translated("With near-identical pages"), this_search(fold=None))
    for name, (label, values) in _options().items():
        if name != "per_page" and (value := value_of(name).lower()) in list(values)[1:]:
            yield Chip(name, label, values[value], this_search(**{name: None}))


def is_reversed() -> bool:
    return value_of("reverse").lower() in ("1", "true")


def orders() -> list[Choice]:
    labels = {
        ("score", False): translated("Relevance"),
        ("date", False): translated("Newest first"),
        ("date", True): translated("Oldest first"),
        ("title", False): translated("Title, A to Z"),
        ("title", True): translated("Title, Z to A"),
    }
    current = value_of("sort").lower() or "score", is_reversed()
    labels.setdefault(current, translated("Least relevant first"))  # only a link or an old form asks for that
    return [
        Choice(
            label,
            this_search(sort=None if name == "score" else name, reverse=1 if reverse else None),
            (name, reverse) == current,
        )
        for (name, reverse), label in labels.items()
    ]


def _options() -> dict[str, tuple[str, dict[str, str]]]:
    """For each parameter, its name and those of its values. The first value is the default."""
    sizes = [*map(str, _PAGE_SIZES), value_of("per_page") or str(_PAGE_SIZES[0])]
    modes = {
        "best": translated("best matches"),
        "all": translated("all words"),
        "any": translated("any word"),
        "boolean": translated("and, or, not"),
    }
    matches = {
        "word": translated("whole words"),
        "prefix": translated("starts of words"),
        "part": translated("parts of words"),
    }
    formats = {"long": translated("titles and text"), "short": translated("titles only")}
    return {
        "mode": (translated("Find"), modes),
        "match": (translated("Match"), matches),
        "format": (translated("Show"), formats),
        "per_page": (translated("Per page"), {size: size for size in sizes}),
    }


def options() -> Iterator[Group]:
    for name, (group, values) in _options().items():
        default = next(iter(values))
        current = value_of(name).lower() or default
        yield Group(
            group,
            [
                Choice(label, this_search(**{name: None if value == default else value}), value == current)
                for value, label in values.items()
            ],
        )


def kept_for_next_search() -> list[tuple[str, str]]:
    """The fields that the search box sends with new words: what the page shows as chosen, and the language."""
    names = [*filter_labels(), TABS, "mode", "match", "sort", "per_page"]
    names += ["prefer_site", "prefer_language", "lang"]
    if value_of("sort").lower() not in ("", "score"):  # nobody wants the worst matches of their next search
        names.append("reverse")
    return [(name, value) for name in names for value in values_of(name)]
