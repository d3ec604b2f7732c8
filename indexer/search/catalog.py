"""Gives a request's collections, named fields and hidden sites their meaning, by the settings and the visible pages."""

from collections.abc import Iterator
from functools import cached_property, lru_cache

from msgspec.structs import replace

from indexer.config.facets import BUILT_IN, Collection, default_label
from indexer.config.settings import Settings
from indexer.engines.protocol import FilteredReader
from indexer.errors import InputError
from indexer.model.filters import (
    FIELD_NAMES,
    MIRROR,
    SITE_NAME,
    field_kind,
    host_labels,
    key_label,
    value_label,
)
from indexer.query.tree import All, Either, Label, Node, Query
from indexer.search.parameters import FIELD, SORTS, field_parameter
from indexer.search.request import Request
from indexer.search.site_names import SiteNames

MAX_LISTED = 10_000
"""Of the names of fields, of sites, and of hosts that share a page with another, the commonest so many are known."""
_CACHED_LABELS = 1000
"""Counting facets resolves a request once for each, and on a server every look-up is a round trip."""
_ORDER_OF_KIND = {f"kind:{each.kind[0]}": each.sort for each in BUILT_IN.values()}


class Catalog:
    """What one kind of searcher can filter by. Pages that they may not see add nothing to it."""

    def __init__(self, reader: FilteredReader, settings: Settings) -> None:
        self._reader, self.settings = reader, settings
        self.has_label = lru_cache(_CACHED_LABELS)(
            lambda label: reader.match(Query(Label((label,)), terms=())).any()
        )
        """Whether some page has it."""

    @cached_property
    def site_names(self) -> SiteNames:
        return SiteNames(self._values(SITE_NAME), self.settings)

    @cached_property
    def _mirrors(self) -> list[str]:
        return self._values(MIRROR)

    @cached_property
    def hosts(self) -> list[str]:
        """The largest first."""
        return self._values("host")

    @cached_property
    def fields(self) -> set[str]:
        """The names of the named fields."""
        return {*self.listed_fields, *self.settings.layout().named, *self.settings.all_facets}

    @cached_property
    def listed_fields(self) -> list[str]:
        """Those that this searcher may be told of. The settings also name fields that only private pages have."""
        return sorted({"author", *self._values(FIELD_NAMES)})

    @cached_property
    def listed_collections(self) -> list[str]:
        """The built-in ones, and those of the operator's in which this searcher sees a page."""
        return [
            name
            for name in self.settings.all_collections
            if name in BUILT_IN or self._reader.match(Query(self._pages_of(name), terms=())).any()
        ]

    def _values(self, kind: str) -> list[str]:
        """The commonest first."""
        return list(self._reader.match(Query(All(()), terms=())).facets({kind: kind}, MAX_LISTED)[kind])

    def resolved(self, request: Request, lists: bool = False) -> Request:
        """Fills in what an `Answer` needs. With `lists`, no words find all pages even if there is no filter."""
        conditions = (*self._collection_filter(request), *self._field_filters(request))
        if within := request.within:
            conditions += (*self._collection_filter(within), *self._field_filters(within))
            request = replace(
                request, filters=(*request.filters, *within.filters, *filter(None, [within.category]))
            )
        lists = not request.q and bool(lists or conditions or request.has_built_in_filter)
        if not (conditions or lists or request.excluded or request.sort not in SORTS):
            return request
        sort = request.sort if request.sort in SORTS else FIELD + self.field(request.sort, "sort")
        if lists and sort == "score":
            sort = self._listing_order(request, has_conditions=bool(conditions))
        hidden = set(request.excluded)
        mirrors = self._mirrors if hidden else ()
        spared = tuple(f"{MIRROR}:{host}" for host in mirrors if hidden.isdisjoint(host_labels(host)))
        return replace(request, conditions=conditions, lists=lists, sort=sort, spared=spared)

    def field(self, typed: str, parameter: str) -> str:
        """The name of the field that a parameter asks for."""
        if (name := typed.removeprefix(FIELD)) not in self.fields:
            expected = (
                f"one of {', '.join(SORTS)} or a named field" if parameter == "sort" else "a named field"
            )
            known = ", ".join(self.listed_fields[:20])
            raise InputError(f"{parameter} must be {expected} ({known}), not {typed!r}.")
        return name

    def field_label(self, name: str) -> str:
        facet = self.settings.all_facets.get(name)
        return (facet.label if facet else "") or default_label(name)

    def field_facets(self, request: Request) -> dict[str, str]:
        """The label kind of each named field that is counted, by its parameter."""
        names = [*self.settings.all_facets, *(self.field(typed, "facet") for typed in request.more_facets)]
        return {field_parameter(name): field_kind(name) for name in names}

    def chosen_fields(self, request: Request) -> dict[str, list[str]]:
        """The values that are asked of each named field. A parameter that names no field is ignored."""
        chosen: dict[str, list[str]] = {}
        for parameter, values in request.fields:
            if parameter.startswith(FIELD) or parameter in self.fields:
                name = self.field(parameter.removeprefix(FIELD), f"The NAME in {FIELD}NAME")
                chosen.setdefault(name, []).extend(values)
        return chosen

    def collection(self, name: str) -> Collection:
        if name not in self.settings.all_collections:
            raise InputError(f"There is no collection {name!r}. Its name is a word such as people or events.")
        return self.settings.all_collections[name]

    def _pages_of(self, collection: str) -> Node:
        return All(tuple(map(Label, self.collection(collection).filters())))

    def _collection_filter(self, request: Request) -> Iterator[tuple[str, Node]]:
        if request.collections:
            yield "collection", Either(tuple(map(self._pages_of, request.collections)))

    def _field_filters(self, request: Request) -> Iterator[tuple[str, Node]]:
        for name, values in self.chosen_fields(request).items():
            yield field_parameter(name), Label(tuple(self._label(name, value) for value in values))

    def _label(self, name: str, value: str) -> str:
        """A value as a facet lists it stands for itself. Any other is matched with no regard to case and accents."""
        exact = value_label(name, value)
        return exact if self.has_label(exact) else key_label(name, value)

    def _listing_order(self, request: Request, has_conditions: bool) -> str:
        if len(request.collections) == 1:
            sort = self.collection(request.collections[0]).sort
            return sort if sort in SORTS else FIELD + sort.removeprefix(FIELD)
        of_kinds = (_ORDER_OF_KIND.get(labels[0]) for labels in request.filters if len(labels) == 1)
        return next(filter(None, of_kinds), "title" if has_conditions else "date")
