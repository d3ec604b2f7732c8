"""How a visitor narrows a search: tabs, facets, the filters in use, and the ways out when they leave nothing."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from indexer.config.facets import BUILT_IN, default_label
from indexer.errors import InputError
from indexer.schema import facet_fields
from indexer.search.facets import TABS
from indexer.search.parameters import FIELD, field_parameter
from indexer.search.results import Results
from webui.languages import language_name, translated
from webui.services import services
from webui.views.search_links import Chip, Choice, Group, parameters, this_search, value_of, values_of
from webui.views.static_files import readable

Labels = Mapping[str, Mapping[str, str]]

OF_ONE_HIT = ("similar_to", "translations_of")
"""These parameters list the pages that one hit stands for, so they mean nothing with other words."""
_COLLECTIONS_BY_KIND = {each.kind[0]: name for name, each in BUILT_IN.items()}


def filter_labels(results: Results | None) -> dict[str, str]:
    """The parameters that narrow a search, with their names in the visitor's language."""
    labels = {
        "site": translated("Site"),
        "host": translated("Site"),
        "not_site": translated("Not from"),
        "not_host": translated("Not from"),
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
        **dict.fromkeys(OF_ONE_HIT, translated("Versions of")),
    }
    declared = {name: field.facet for name, field in facet_fields().items()}
    # A search that was refused has no results to name its fields.
    fields = [*map(field_parameter, services().searcher.settings().all_facets)]
    fields += [name for name in parameters() if name.startswith(FIELD)]
    named = {name: default_label(name.removeprefix(FIELD)) for name in fields}
    named |= results.names if results else {}
    if named.get("author") == default_label("author"):
        named["author"] = translated("Author")
    return declared | labels | named


def value_label(name: str, value: str, labels: Labels) -> str:
    """What the page calls one value of a filter."""
    label = labels.get(name, {}).get(value.lower(), value)
    if name in (TABS, "kind"):
        built_in = {
            "people": translated("People"),
            "courses": translated("Courses"),
            "events": translated("Events"),
            "news": translated("News"),
            "products": translated("Products"),
        }
        return built_in.get(label.lower() if name == TABS else _COLLECTIONS_BY_KIND.get(value, ""), label)
    if name == "language":
        return language_name(value)
    if name == "type":
        return translated("Web page") if value.lower() == "html" else value.upper()
    if name == "category":
        with suppress(InputError):  # the page that refuses an unknown category has its chip too
            return services().directory().asked_for(value)[-1].name or translated("Directory")
    return readable(label) if name in ("under", "restrict", "exclude", *OF_ONE_HIT) else label


def collections(results: Results) -> list[Choice]:
    """Those that have results, and the chosen one even if it has none."""
    chosen = [name.lower() for name in values_of(TABS)]
    counts = dict((results.facets or {}).get(TABS, {}))
    if len(chosen) == 1:
        counts.setdefault(chosen[0], results.total)
    in_order = [name for name in services().searcher.settings().all_collections if name in counts]
    return [
        Choice(
            value_label(TABS, name, results.labels),
            this_search(collection=name),
            [name] == chosen,
            counts[name],
        )
        for name in in_order
    ]


def tabs(results: Results) -> list[Choice]:
    """The tab of all results and those of the collections, or none if there is no collection."""
    everything = Choice(
        translated("All"), this_search(collection=None), not value_of(TABS), results.total_in_all
    )
    others = collections(results)
    return [everything, *others] if others else []


def facets(results: Results) -> Iterator[Group]:
    """The facets that offer a choice. A chosen value's link takes it back."""
    names = filter_labels(results)
    for name, counts in (results.facets or {}).items():
        chosen = {value.casefold() for value in values_of(name)}
        narrows = list(counts.values()) != [results.total] and (len(counts) > 1 or name in results.names)
        # The page shows `host` for `site`, since it keeps subdomains apart.
        if name in (TABS, "site") or not (counts and (chosen or narrows)):
            continue
        choices = []
        for value in _in_order(name, counts):
            is_chosen = value.casefold() in chosen
            link = _without(name, value) if is_chosen else this_search(**{name: value})
            choices.append(Choice(value_label(name, value, results.labels), link, is_chosen, counts[value]))
        yield Group(names[name], choices)


def _in_order(name: str, counts: dict[str, int]) -> list[str]:
    """Years from the latest down, other numbers from the lowest up, and words from the commonest."""
    if not all(value.isdecimal() for value in counts):
        return list(counts)
    field = facet_fields().get(name)
    return sorted(counts, key=int, reverse=bool(field and field.is_number))


def _without(name: str, value: str) -> str:
    return this_search(**{name: [other for other in values_of(name) if other.casefold() != value.casefold()]})


def chips(results: Results | None) -> Iterator[Chip]:
    """The filters in use. One collection needs no chip, since its tab shows it."""
    names = filter_labels(results)
    if not results or len(values_of(TABS)) > 1:
        names[TABS] = translated("Kind")
    for name, label in names.items():
        for value in values_of(name):
            shown = value_label(name, value, results.labels if results else {})
            yield Chip(name, label, shown, _without(name, value))


def ways_out(results: Results) -> Iterator[Choice]:
    """For a search that finds nothing: each filter whose dropping finds something."""
    names = filter_labels(results)
    for name, total in results.without.items():
        if name == TABS:
            yield Choice(translated("Search in all tabs"), this_search(collection=None), total=total)
        elif values := [value_label(name, value, results.labels) for value in values_of(name)]:
            # Between U+2068 and U+2069, a value keeps its own direction.
            named = {"filter": f"{names[name]}: \u2068{', '.join(values)}\u2069"}
            label = translated("Search without “%(filter)s”") % named
            yield Choice(label, this_search(**{name: None}), total=total)
