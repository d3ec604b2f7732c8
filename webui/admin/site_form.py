"""Turns a site's settings into the texts of its form, and back."""

import re
from collections.abc import Iterable, Mapping
from itertools import zip_longest
from typing import Any

from msgspec import json
from werkzeug.datastructures import MultiDict

from indexer.admin.site_settings import EDITABLE, Values
from indexer.config.facets import default_label
from indexer.errors import InputError
from indexer.urls.identity import fingerprint, origin_of

Row = dict[str, str]
Texts = dict[str, str | list[Row]]
"""By the setting's name: one text, or the rows of a table."""

_LINES = ("start", "include", "exclude", "noindex", "facets", "origins")
"""Lists, with one entry a line."""
COLUMNS = {
    "selectors": ("match", "title", "date", "image"),
    "fields": ("name", "selector", "attribute", "pattern"),
    "collections": ("name", "label", "under", "type"),
}
"""The tables. Those whose rows have a name are tables by that name in scavo.toml, and the others are arrays."""
_LIST_COLUMNS = ("match", "under", "type")


def texts_of(values: Values) -> Texts:
    texts: Texts = {}
    for name, value in values.items():
        if name in COLUMNS:
            tables = (
                [{"name": key, **table} for key, table in value.items()] if isinstance(value, dict) else value
            )
            texts[name] = [
                {column: _cell(table.get(column)) for column in COLUMNS[name]} for table in tables or ()
            ]
        else:
            texts[name] = "\n".join(_entries(map(_cell, value or ()))) if name in _LINES else _cell(value)
    return texts


def _cell(value: object) -> str:
    """A text of one line. The entries of a list have spaces between them."""
    if isinstance(value, list):
        return " ".join(value)
    return " ".join(str(value or "").splitlines()).strip()


def _entries(lines: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, lines))))


def typed_texts(form: MultiDict[str, str]) -> Texts:
    """The settings that the form has. Blank rows are left out."""
    texts: Texts = {}
    for name in EDITABLE:
        if name in COLUMNS:
            columns = [form.getlist(f"{name}.{column}") for column in COLUMNS[name]]
            rows = [
                dict(zip(COLUMNS[name], map(_cell, cells), strict=True)) for cells in zip_longest(*columns)
            ]
            if rows:
                texts[name] = [row for row in rows if any(row.values())]
        elif name in form:
            texts[name] = (
                "\n".join(_entries(form[name].splitlines())) if name in _LINES else _cell(form[name])
            )
    return texts


def digests(texts: Texts) -> dict[str, str]:
    """The form carries one for each setting as it was shown. They tell who has changed it since."""
    return {name: f"{fingerprint(json.encode(text)) % 2**64:x}" for name, text in texts.items()}


def values_of(texts: Texts, saved: Values, url: str) -> Values:
    """What scavo.toml is to hold. A table keeps those of its `saved` keys that the form has no column for."""
    values: dict[str, Any] = {}
    for name, text in texts.items():
        if isinstance(text, str):
            values[name] = text.splitlines() if name in _LINES else text
        elif "name" in COLUMNS[name]:
            values[name] = _by_name(name, text, saved[name] or {})
        else:
            values[name] = [_table(row, {}) for row in text]
    if values.get("start"):
        values["start"] = _whole(values["start"], url)
    for tab in values.get("collections", {}).values():
        if "under" in tab:
            tab["under"] = _whole(tab["under"], url)
    return {name: value or None for name, value in values.items()}


def _whole(addresses: list[str], url: str) -> list[str]:
    """An address may be typed as a path on the site's host."""
    return [origin_of(url) + each if re.match("/(?!/)", each) else each for each in addresses]


def _by_name(setting: str, rows: list[Row], saved: Mapping[str, Any]) -> dict[str, Any]:
    tables = {}
    for row in rows:
        if not (name := row["name"]) or name in tables:
            raise InputError(f"{EDITABLE[setting].label}: each row needs a name of its own.")
        tables[name] = _table({key: cell for key, cell in row.items() if key != "name"}, saved.get(name, {}))
        if setting == "collections" and not tables[name]:
            tables[name] = {"label": default_label(name)}  # a table with no keys cannot be written
    return tables


def _table(row: Row, saved: Mapping[str, Any]) -> dict[str, Any]:
    table = dict(saved)
    for column, cell in row.items():
        if cell == _cell(saved.get(column)):
            continue
        table[column] = cell.split() if column in _LIST_COLUMNS else cell
        if not cell:
            del table[column]
    return table
