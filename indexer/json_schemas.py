"""Describes types in JSON Schema, with the docstrings of their attributes."""

import ast
import inspect
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import Any, get_args, get_type_hints

from msgspec import Struct, json

Schema = dict[str, Any]


def schemas_of(types: Iterable[object], reference: str) -> tuple[list[Schema], dict[str, Schema]]:
    """A schema for each type, and by name those of the structs that they refer to. `reference` has `{name}`."""
    types = list(types)
    schemas, components = json.schema_components(types, ref_template=reference)
    for struct in set(_structs_in(types)):
        components[struct.__name__] |= getattr(struct, "extra_json_schema", {})  # rules across its keys
        properties = components[struct.__name__]["properties"]
        for name, text in _attribute_docstrings(struct).items():
            properties.get(name, {}).setdefault("description", text)
    return list(schemas), components


def inline_schema(struct: type[Struct]) -> Schema:
    """With no references, which not every program follows. The struct must not hold itself."""
    (schema,), components = schemas_of([struct], "{name}")

    def inlined(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(inlined, value))
        if not isinstance(value, dict):
            return value
        whole = components.get(value.get("$ref", ""), {}) | value
        return {key: inlined(each) for key, each in whole.items() if key != "$ref"}

    whole: Schema = inlined(schema)
    return whole


def _structs_in(types: Iterable[object]) -> Iterator[type[Struct]]:
    for each in types:
        if isinstance(each, type) and issubclass(each, Struct):
            yield each
            yield from _structs_in(get_type_hints(each).values())
        else:
            yield from _structs_in(get_args(each))


@cache
def _attribute_docstrings(struct: type[Struct]) -> dict[str, str]:
    """Python keeps none, so they are read from the source."""
    statements = ast.parse(inspect.getsource(struct)).body[0].body  # type: ignore[attr-defined]
    return {
        ast.unparse(attribute.target): " ".join(str(below.value.value).split())
        for attribute, below in pairwise(statements)
        if isinstance(attribute, ast.AnnAssign)
        and isinstance(below, ast.Expr)
        and isinstance(below.value, ast.Constant)
    }
