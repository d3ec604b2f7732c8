"""Reads and changes one site's `[[site]]` table in scavo.toml.

Only the settings that were changed are written. So two editors clash only over one setting, and are then told.
"""

import re
import tomllib
from collections.abc import Mapping
from copy import deepcopy
from functools import reduce
from typing import Any, NamedTuple

import msgspec

from indexer.cluster.editing import edit_settings
from indexer.config.home import Home
from indexer.config.inheritance import Table, joined
from indexer.config.no_effect import findings_in_site
from indexer.config.settings import Settings, Site, parse_settings, settings_text
from indexer.config.toml_editing import rewritten
from indexer.errors import InputError, ScavoError
from indexer.urls.local_links import real_url
from indexer.urls.subtrees import subtrees_of, typed_page, typed_subtree

MAX_ENTRIES = 100
"""In one list or table of a site's form."""
MAX_CHARACTERS = 500
"""Of one pattern, selector or name."""
MAX_OF_ALL_SITES = 200
"""Fields, and tabs. Each costs every search something, and an owner can have a table for each folder."""

Values = Mapping[str, Any]
"""As TOML has them, by their names in `EDITABLE`. One that is not set is None."""


class Editable(NamedTuple):
    path: tuple[str, ...]
    """Within a `[[site]]` table."""
    label: str


EDITABLE = {
    "name": Editable(("name",), "Name"),
    "start": Editable(("crawl", "start"), "Start addresses"),
    "include": Editable(("crawl", "include"), "Include only"),
    "exclude": Editable(("crawl", "exclude"), "Exclude"),
    "noindex": Editable(("text", "noindex"), "Follow only"),
    "keep": Editable(("text", "keep"), "Main text"),
    "drop": Editable(("text", "drop"), "Leave out"),
    "selectors": Editable(("text", "selectors"), "Title, date and image"),
    "fields": Editable(("text", "fields"), "Fields"),
    "facets": Editable(("facets",), "Facets"),
    "collections": Editable(("collections",), "Tabs"),
    "origins": Editable(("origins",), "Allowed origins"),
}
"""All that a site's owner may set. Credentials, privacy and limits are not among it."""


class ClashError(InputError):
    """Someone else has changed a setting since it was read."""

    def __init__(self, theirs: Values) -> None:
        labels = ", ".join(EDITABLE[name].label for name in theirs)
        super().__init__(f"Nothing was saved. While you were editing, someone else changed: {labels}.")
        self.theirs = theirs


def saved_values(home: Home, url: str) -> Values:
    """What the site's own table says, without what it inherits."""
    text = settings_text(home)
    parse_settings(home, text)
    return _values(tomllib.loads(text), url)


def with_changes(home: Home, url: str, changes: Values) -> Settings:
    """The settings as they would be after the changes. Nothing is saved."""
    for name, value in changes.items():
        _check(url, EDITABLE[name], value)
    text = settings_text(home)
    old = parse_settings(home, text)
    _change(tables := tomllib.loads(text), url, changes)
    changed_text = rewritten(text, tables)
    try:
        settings = parse_settings(home, changed_text)
    except ScavoError as error:
        raise InputError(_plain(str(error).removeprefix(f"{home.settings_file}: "))) from None
    for kind, before, after in (
        ("fields", old.layout().named, settings.layout().named),
        ("tabs", old.all_collections, settings.all_collections),
    ):
        if len(after) > max(len(before), MAX_OF_ALL_SITES):
            raise InputError(f"All sites together may have {MAX_OF_ALL_SITES} {kind}. Remove some first.")
    return settings


def facets_without_rule(settings: Settings, url: str) -> set[str]:
    """Those of the site's facets that no rule of it fills. Its pages may still declare them, or be pushed with them."""
    place = typed_subtree(url)
    inside = [site for site in settings.site if place in subtrees_of(typed_page(site.url))]
    facets = {name for site in inside if typed_subtree(site.url) == place for name in site.facets}
    return facets - {name for site in [settings.site_of(url), *inside] for name in site.text.fields}


def save(home: Home, url: str, changes: Values, seen: Values) -> None:
    """Saves changes that `with_changes` has accepted, unless one of these settings is no longer as it was `seen`."""
    with edit_settings(home) as tables:
        now = _values(tables, url)
        if theirs := {
            name: now[name] for name in changes if now[name] not in (seen.get(name), changes[name])
        }:
            raise ClashError(theirs)
        _change(tables, url, changes)


def _own_tables(tables: Table, url: str) -> list[Table]:
    place = typed_subtree(url)
    return [
        site
        for site in tables.get("site", ())
        if site["url"] and typed_subtree(real_url(site["url"])) == place
    ]


def _values(tables: Table, url: str) -> Values:
    whole: Table = reduce(joined, _own_tables(tables, url), {})
    values = {}
    for name, (path, _) in EDITABLE.items():
        table = reduce(lambda outer, key: outer.get(key, {}), path[:-1], whole)
        values[name] = table.get(path[-1]) or None
    return values


def _change(tables: Table, url: str, changes: Values) -> None:
    """Of several tables for one place, the last takes the changes, and the others lose those keys."""
    own = _own_tables(tables, url)
    if not own and any(changes.values()):
        own = [{"url": url}]
        tables.setdefault("site", []).extend(own)
    for name, value in changes.items():
        for site in own:
            _put(site, EDITABLE[name].path, deepcopy(value) if site is own[-1] else None)


def _put(table: Table, path: tuple[str, ...], value: object) -> None:
    """Sets a value, or removes it and the tables that this leaves empty."""
    key, inner = path[0], path[1:]
    if inner:
        if not (value or table.get(key)):
            return
        _put(below := table.get(key, {}), inner, value)
        value = below
    if value:
        table[key] = value
    else:
        table.pop(key, None)


def _check(url: str, setting: Editable, value: object) -> None:
    """Refuses a value that is too large or malformed, or that could have no effect: that would stop all crawls."""
    _put(table := {"url": url}, setting.path, value)
    try:
        _check_size(value)
        site = msgspec.convert(table, Site)
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{setting.label}: {_plain(str(error))}") from None
    for finding in findings_in_site(site):
        raise InputError(f"{setting.label}: {finding.cause}.")


def _check_size(value: object) -> None:
    if isinstance(value, str) and len(value) > MAX_CHARACTERS:
        raise ValueError(f"An entry may have at most {MAX_CHARACTERS} characters")
    if isinstance(value, list | dict):
        if len(value) > MAX_ENTRIES:
            raise ValueError(f"There may be at most {MAX_ENTRIES} entries")
        for inner in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_size(inner)


def _plain(mistake: str) -> str:
    """The message without its place in a file that the reader is not looking at."""
    return re.sub(r"( - at `[^`]*`| \(at line \d+\))+\Z", "", mistake).removesuffix(".") + "."
