"""Writes the reference of scavo.toml from the settings themselves."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import inspect

from indexer.config.settings import Settings
from indexer.schema import FIELDS


def settings_reference() -> str:
    """Markdown: a table for each table of the file, and one of the fields."""
    settings = inspect.type_info(Settings)
    assert isinstance(settings, inspect.StructType)
    fields = [f"| `{field.name}` | {field.weight:g} | {field.holds} |" for field in FIELDS]
    weights = ["## `[ranking.weights]`", "", "| Field | Default | Holds |", "|---|---|---|", *fields]
    return "\n".join([*_tables(settings, ""), *weights, ""])


def _tables(section: inspect.StructType, path: str, heading: str = "") -> Iterator[str]:
    rows: list[str] = []
    inner: list[str] = []
    for field in section.fields:
        kind, name = field.type, f"{path}{field.encode_name}"
        described = ""
        if isinstance(kind, inspect.Metadata):
            described = (kind.extra_json_schema or {}).get("description", "")
            kind = kind.type
        if (
            table := _table_in(kind, name)
        ) and name != "site.collections":  # its keys are told once, at the top
            inner += _tables(*table)
        if described or not table:
            rows.append(f"| `{field.encode_name}` | {_default(field)} | {described.replace('|', '&#124;')} |")
    if rows:
        yield from (f"## `{heading}`", "", "| Setting | Default | Meaning |", "|---|---|---|", *rows, "")
    yield from inner


def _table_in(kind: inspect.Type, name: str) -> tuple[inspect.StructType, str, str] | None:
    """The table that a setting is or holds, with its path and its heading."""
    match kind:
        case inspect.StructType():
            return kind, f"{name}.", f"[{name}]"
        case inspect.VarTupleType(item_type=inspect.StructType() as item):
            return item, f"{name}.", f"[[{name}]]"
        case inspect.DictType(value_type=inspect.StructType() as item):
            return item, f"{name}.NAME.", f"[{name}.NAME]"
        case inspect.DictType(value_type=inspect.UnionType() as choices):
            return _table_in(choices, f"{name}.NAME")
        case inspect.UnionType():
            return next(filter(None, (_table_in(each, name) for each in kind.types)), None)
    return None


def _default(field: inspect.Field) -> str:
    if field.required:
        return "required"
    value: Any = field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
    if value in (None, "", (), {}):
        return "none"
    return f"`{msgspec.json.format(msgspec.json.encode(value), indent=0).decode()}`"
