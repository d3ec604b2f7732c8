"""Settings for the tabs and facets beside results."""

import re
from collections.abc import Mapping
from typing import Annotated

from msgspec.structs import replace

from indexer.config.reading import FieldRule, check_field_name
from indexer.config.section import Section, about, check_urls
from indexer.errors import InputError
from indexer.model.field_values import FIELD_NAME
from indexer.model.filters import LabelGroups, key_label, under_label
from indexer.schema import KEYWORD_FIELDS
from indexer.urls.subtrees import typed_subtree


class Facet(Section, frozen=True):
    """One entry of `[facets]` in full. `NAME = "CSS"` is short for its `selector`, and `NAME = true` for no keys."""

    selector: Annotated[
        str, about("A CSS selector that finds the values on every site. Default: the field exists already.")
    ] = ""
    attribute: Annotated[str, about("As in `[site.text.fields.NAME]`.")] = ""
    pattern: Annotated[str, about("As in `[site.text.fields.NAME]`.")] = ""
    label: Annotated[str, about("The facet's heading. Default: its name.")] = ""

    def __post_init__(self) -> None:
        self.rule()

    def rule(self) -> FieldRule | None:
        given = self.selector, self.attribute, self.pattern
        return FieldRule(*given) if any(given) else None


def full_facets(facets: Mapping[str, bool | str | Facet]) -> dict[str, Facet]:
    """Spells out the short forms, and leaves out what is `false`."""
    full = {}
    for name, given in facets.items():
        check_field_name(name)
        if given == "":
            raise ValueError(
                f"`facets.{name}` needs a CSS selector, or `true` for a field that exists already"
            )
        if given is not False:
            full[name] = given if isinstance(given, Facet) else Facet("" if given is True else given)
            if not full[name].rule() and name in ("site", "collection", *(f.name for f in KEYWORD_FIELDS)):
                raise ValueError(f"`{name}` is built in, and needs no entry in `[facets]`")
    return full


class Collection(Section, frozen=True):
    """One `[collections.NAME]` table: a tab. A page needs one of the values of each key that is given."""

    label: Annotated[str, about("The text on the tab. Default: the name.")] = ""
    under: Annotated[tuple[str, ...], about("Its pages are at or under one of these URLs.")] = ()
    kind: Annotated[tuple[str, ...], about("They are of one of these kinds, such as `event`.")] = ()
    type: Annotated[tuple[str, ...], about("They are of one of these types, such as `pdf`.")] = ()
    fields: Annotated[
        dict[str, tuple[str, ...]], about("For each of these named fields, they have one of its values.")
    ] = {}  # noqa: RUF012 (msgspec copies it)
    sort: Annotated[
        str, about("Their order when no words are typed: `title`, `date`, `upcoming` or a named field.")
    ] = ""
    hidden: Annotated[bool, about("Show no tab. `collection=NAME` still filters by it.")] = False

    def __post_init__(self) -> None:
        check_urls(*self.under)
        for name, values in self.fields.items():
            check_field_name(name)
            if not (values and all(map(str.strip, values))):
                raise ValueError(f"`fields.{name}` needs at least one value, and none may be empty")
        if self.sort == "score" or (self.sort and not FIELD_NAME.fullmatch(self.sort.removeprefix("field."))):
            raise ValueError(f"`sort` must be title, date, upcoming or a field's name, not {self.sort!r}")
        try:
            self.filters()
        except InputError as error:
            raise ValueError(str(error).removesuffix(".")) from None

    def filters(self) -> LabelGroups:
        """Its pages, as labels."""
        keywords = {"kind": self.kind, "type": self.type}
        groups = [
            [under_label(typed_subtree(url)) for url in self.under],
            *(
                [f.label(f.read(value)) for value in keywords.get(f.name, ())]
                for f in KEYWORD_FIELDS
                if f.read
            ),
            *([key_label(name, value) for value in values] for name, values in self.fields.items()),
        ]
        return tuple(tuple(group) for group in groups if group)


BUILT_IN = {
    "people": Collection(kind=("person",), sort="title"),
    "courses": Collection(kind=("course",), sort="title"),
    "events": Collection(kind=("event",), sort="upcoming"),
    "news": Collection(kind=("article",), sort="date"),
    "products": Collection(kind=("product",), sort="title"),
}


def full_collections(own: Mapping[str, Collection]) -> dict[str, Collection]:
    """The built-in collections as the operator has changed them, and then the operator's, each with its label."""
    full = {}
    for name, given in (BUILT_IN | dict(own)).items():
        if not re.fullmatch("[a-z][a-z0-9_-]*", name):
            raise ValueError(
                f"A collection's name may hold only a to z, digits, _ and -; `{name}` does not fit"
            )
        default = BUILT_IN.get(name, Collection(sort="title"))
        full[name] = replace(
            given,
            label=given.label or default_label(name),
            kind=given.kind if given.filters() else default.kind,
            sort=given.sort or default.sort,
        )
        if not full[name].filters():
            raise ValueError(f"`collections.{name}` needs `under`, `kind`, `type` or `fields`")
    return full


def default_label(name: str) -> str:
    return re.sub("[_-]", " ", name).capitalize()
