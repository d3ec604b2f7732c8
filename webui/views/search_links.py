"""Links from the current search to others.

The page's controls are such links. They hold no state, so they match the results after Back too, and need no script.
"""

from typing import NamedTuple
from urllib.parse import urlencode

from flask import Blueprint, g, request, url_for
from werkzeug.datastructures import MultiDict

blueprint = Blueprint("search_links", __name__)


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


@blueprint.app_template_global()
def parameters() -> MultiDict[str, str]:
    """Those of /search that the page's forms and links are built from."""
    given: MultiDict[str, str] = g.get("parameters", request.args)
    return given


def values_of(name: str) -> list[str]:
    """A parameter's values. Blank ones count as left out."""
    return [value.strip() for value in parameters().getlist(name) if value.strip()]


def value_of(name: str) -> str:
    """The value that counts of a parameter that takes only one."""
    return "".join(values_of(name)[-1:])


@blueprint.app_template_global()
def search_fields(**changes: object) -> list[tuple[str, object]]:
    """The current search with some parameters replaced, or dropped by None. It opens at the first page."""
    merged = parameters().to_dict(flat=False) | {"page": None} | changes
    return [
        (name, value)
        for name, values in merged.items()
        for value in (values if isinstance(values, list) else [values])
        if value not in (None, "")
    ]


@blueprint.app_template_global()
def this_search(endpoint: str = "search_page.search", /, **changes: object) -> str:
    """The address of `search_fields`."""
    return f"{url_for(endpoint)}?{urlencode(search_fields(**changes))}".removesuffix("?")
