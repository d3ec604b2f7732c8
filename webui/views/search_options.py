"""The search page's two menus: the order of results, and how words are matched and results shown."""

from collections.abc import Iterator

from indexer.config.facets import default_label
from indexer.search.parameters import FIELD, SORTS, field_parameter
from indexer.search.results import Results
from webui.languages import translated
from webui.views.search_links import Chip, Choice, Group, this_search, value_of

_PAGE_SIZES = (10, 30, 100)


def orders(results: Results) -> list[Choice]:
    sort, is_reversed = value_of("sort").lower() or "score", value_of("reverse").lower() in ("1", "true")
    if sort not in SORTS:
        sort = field_parameter(sort.removeprefix(FIELD))
    labels = {("score", False): translated("Default order") if results.listing else translated("Relevance")}
    if sort == "upcoming" or any(hit.starts for hit in results.hits):
        labels["upcoming", False] = translated("Next events first")
    counts = results.facets or {}
    if sort == "date" or counts.get("year"):
        labels["date", False], labels["date", True] = translated("Newest first"), translated("Oldest first")
    labels["title", False], labels["title", True] = translated("Title, A to Z"), translated("Title, Z to A")
    fields = [name for name in results.names if len(counts.get(name, ())) > 1]
    fields += [field_parameter(name) for hit in results.hits for name in hit.fields]
    for name in dict.fromkeys(fields if sort in SORTS else [*fields, sort]):
        named = {"field": results.names.get(name) or default_label(name.removeprefix(FIELD))}
        labels[name, False] = translated("%(field)s, ascending") % named
        labels[name, True] = translated("%(field)s, descending") % named
    if (sort, is_reversed) not in labels:  # only a link or an old form asks for these
        is_by_score = sort == "score" and not results.listing
        labels[sort, True] = (
            translated("Least relevant first") if is_by_score else translated("Reverse order")
        )
    return [
        Choice(
            label,
            this_search(sort=None if name == "score" else name, reverse=1 if reverse else None),
            (name, reverse) == (sort, is_reversed),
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


def option_chips() -> Iterator[Chip]:
    """The options that are not at their defaults, since their menu is closed."""
    if value_of("fold").lower() in ("0", "false"):
        yield Chip("fold", "", translated("With near-identical pages"), this_search(fold=None))
    for name, (label, values) in _options().items():
        if name != "per_page" and (value := value_of(name).lower()) in list(values)[1:]:
            yield Chip(name, label, values[value], this_search(**{name: None}))


def kept_options() -> list[str]:
    """The parameters of the two menus that the next search inherits. Nobody wants its worst matches first."""
    is_by_score = value_of("sort").lower() in ("", "score")
    return ["mode", "match", "per_page", *(() if is_by_score else ("sort", "reverse"))]
