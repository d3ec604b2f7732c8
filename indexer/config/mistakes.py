"""Words a mistake in scavo.toml, with its line."""

import re
import tomllib
from collections.abc import Callable, Iterator
from difflib import get_close_matches

from msgspec import ValidationError, inspect

from indexer.config.toml_statements import KeyPath, Statement, statements

_MAX_TRIALS = 50
_KINDS = {
    "int": "a whole number",
    "float": "a number",
    "str": "text in quotes",
    "bool": "true or false",
    "array": "a list in square brackets",
    "object": "a table",
    "date": "a day such as 2027-09-15",
}
_LIMITS = {">": "above {}", ">=": "of {} or more", "<": "below {}", "<=": "of {} or less"}


def plainly(error: ValidationError) -> str:
    """Words msgspec's message for an operator, with the name of the setting."""
    message, _, place = str(error).partition(" - at `$.")
    name = f"`{place.replace('[...]', '.NAME')}" if place else "The value"
    if limit := re.fullmatch(r"Expected `(int|float)` ([<>]=?) (\S+)", message):
        return f"{name} must be {_KINDS[limit[1]]} {_LIMITS[limit[2]].format(limit[3].removesuffix('.0'))}"
    if length := re.fullmatch(r"Expected `(\w+)` of length ([<>])= (\d+)", message):
        things = "characters" if length[1] == "str" else "entries"
        return f"{name} must have {'at most' if length[2] == '<' else 'at least'} {length[3]} {things}"
    if wanted := re.fullmatch(r"Expected `([\w |]+)`, got `\w+`", message):
        kinds = [_KINDS.get(kind, kind) for kind in wanted[1].split(" | ") if kind != "null"]
        return f"{name} must be {' or '.join(kinds)}"
    if message.startswith("Expected `str` matching"):
        return f"{name} is not written as it must be; `scavo settings --reference` tells how"
    if choice := re.fullmatch(r"Invalid enum value (.*)", message):
        return f"{name} cannot be {choice[1]}; `scavo settings --reference` lists the choices"
    if message == "Invalid RFC3339 encoded date":
        return f"{name} must be {_KINDS['date']}"
    message = message.replace("Object contains unknown", "There is an unknown")
    message = message.replace("Object missing", "There is a missing")
    return f"{message}, in {name}" if place else message


def syntax_mistake(text: str, error: tomllib.TOMLDecodeError) -> str:
    last_line = text.rstrip().count("\n") + 1
    message = str(error).replace("(at end of document)", f"(at line {last_line}, the end of the file)")
    if "immutable namespace" in message and (empty := re.search(r"(?m)^[\w. \t]*\b(pin|check) = \[\]", text)):
        return f"{message}. Delete `{empty[0].strip()}` {_line_at(text, empty.start())}."
    line = re.search(r"at line (\d+)", message)
    if line and re.search("[\xa0“”‘’]", text.split("\n")[int(line[1]) - 1]):
        return f"{message}. That line has curly quotes or a no-break space. Type plain ones."
    return message


def value_mistake(text: str, error: ValidationError, kind: type, load: Callable[[str], object]) -> str:
    """Words the error that `load(text)` raised while it made a `kind`."""
    message, _, place = str(error).partition(" - at `$.")
    steps = re.findall(r"(\w+)|\[(\d+)\]", place.partition("[...]")[0])
    path: KeyPath = tuple(key or int(index) for key, index in steps)
    advice = ""
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", message):
        advice = _advice(
            kind, re.sub(r"\[\d+\]", "", place.rstrip("`")).replace("[...]", ".NAME"), unknown[1]
        )
        if "[...]" not in place:
            path += (unknown[1],)

    def is_cause(statement: Statement) -> bool:
        try:
            load(text[: statement.start] + text[statement.stop :])
        except ValidationError as other:
            return str(other) != str(error) and "missing required" not in str(other)
        return True

    return f"{plainly(error)}{located(text, path, message, is_cause).removeprefix(message)}{advice}"


def located(
    text: str, path: KeyPath, message: str, is_cause: Callable[[Statement], bool] | None = None
) -> str:
    """Adds the line to a message about the value at `path`.

    If that is a table, it is the line of the key that the message names, or else of the one that `is_cause`.
    """
    found = statements(text)
    around = [each for each in found if each.value and path[: len(each.path)] == each.path]
    inside = [each for each in found if each.is_under(path)]
    keys = [each for each in inside if each.value]
    names = re.findall(r"`([^`]+)`", message)
    named = [each for name in names for each in keys if name in each.path[len(path) :]]
    causes = filter(is_cause, keys[:_MAX_TRIALS]) if is_cause else iter(())
    statement = next(iter(around + named), None) or next(causes, None) or next(iter(inside), None)
    return f"{message} {_line_at(text, statement.start)}" if statement else message


def _line_at(text: str, offset: int) -> str:
    line = text.count("\n", 0, offset) + 1
    return f"(at line {line})"


def _advice(kind: type, table: str, unknown: str) -> str:
    """Tells where a key that stands in the wrong table belongs, or how it may be spelled."""
    tables = dict(_tables(inspect.type_info(kind), ""))
    if homes := [name for name, keys in tables.items() if unknown in keys]:
        places = (f"`{name}.{unknown}`" if name else f"`[{unknown}]`" for name in homes)
        return f". It works only as {' or '.join(places)}."
    similar = get_close_matches(unknown, tables.get(table, ()), n=1)
    return f". Did you mean `{similar[0]}`?" if similar else ""


def _tables(kind: inspect.Type, name: str) -> Iterator[tuple[str, list[str]]]:
    """The dotted name and the keys of each table."""
    match kind:
        case inspect.StructType():
            yield name, [field.name for field in kind.fields]
            for field in kind.fields:
                yield from _tables(field.type, f"{name}.{field.name}".lstrip("."))
        case inspect.Metadata(type=inner) | inspect.VarTupleType(item_type=inner):
            yield from _tables(inner, name)
        case inspect.DictType(value_type=inner):
            yield from _tables(inner, f"{name}.NAME")
