"""Finds where each table and key stands in the text of a valid TOML file. `tomllib` does not tell."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

KeyPath = tuple[str | int, ...]
"""The keys that lead to a value. A number picks one table of an array, as in ("site", 2, "url")."""

_TOKEN = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^"\\])*"|'{3}.*?'{3,5}|'[^']*'|#[^\n]*|[^\s"'#=\[\]{}]+|[^ \t\r]''',
    re.DOTALL,
)


class Statement(NamedTuple):
    """A table's header, or a key with its value. Its offsets into the text take in whole lines."""

    path: KeyPath
    table: KeyPath
    """The path of the header that it stands under. A header stands under itself."""
    start: int
    stop: int
    value: slice | None
    """None for a header."""
    comments: tuple[slice, ...]
    """Those inside its value, and the one at the end of its last line."""

    def is_under(self, path: KeyPath) -> bool:
        return self.path[: len(path)] == path


def statements(text: str) -> list[Statement]:
    found = []
    table: KeyPath = ()
    last_index: dict[KeyPath, int] = {}
    for start, stop, tokens in _logical_lines(text):
        comments = tuple(slice(*token.span()) for token in tokens if token[0].startswith("#"))
        if not (code := [token for token in tokens if not token[0].startswith("#")]):
            continue
        if code[0][0] == "[":
            brackets = 2 if code[1][0] == "[" else 1
            *outer, name = _keys(text[code[brackets].start() : code[-brackets].start()])
            table = ()
            for key in outer:
                table += (key,)
                if table in last_index:
                    table += (last_index[table],)
            table += (name,)
            if brackets == 2:
                last_index[table] = last_index.get(table, -1) + 1
                table += (last_index[table],)
            found.append(Statement(table, table, start, stop, None, comments))
        else:
            equals = [token[0] for token in code].index("=")
            path = table + _keys(text[start : code[equals].start()])
            value = slice(code[equals + 1].start(), code[-1].end())
            found.append(Statement(path, table, start, stop, value, comments))
    return found


def _logical_lines(text: str) -> Iterator[tuple[int, int, list[re.Match[str]]]]:
    """The start, the stop and the tokens of each line. A line goes on while a bracket is open."""
    start = depth = 0
    tokens: list[re.Match[str]] = []
    for token in _TOKEN.finditer(text):
        if token[0] != "\n":
            tokens.append(token)
            depth += {"[": 1, "{": 1, "]": -1, "}": -1}.get(token[0], 0)
        elif not depth:
            yield start, token.end(), tokens
            start = token.end()
            tokens = []
    yield start, len(text), tokens


def _keys(dotted: str) -> tuple[str, ...]:
    keys = []
    nested: Any = tomllib.loads(f"{dotted} = 0")
    while nested:
        key, nested = nested.popitem()
        keys.append(key)
    return tuple(keys)
