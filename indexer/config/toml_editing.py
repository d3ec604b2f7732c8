"""Changes the text of a TOML file so that it holds other values, and leaves its comments and layout alone.

tomlkit loses comments, and misplaces changes to a table whose parts stand apart in the file.
"""

import json
import re
import tomllib
from datetime import date
from typing import Any

from indexer.config.inheritance import Table
from indexer.config.toml_statements import KeyPath, Statement, statements
from indexer.errors import ScavoError

_ARRAYS_OF_TABLES = (("pin",), ("synonym",), ("mail", "check"))
"""Those that Scavo edits. An empty one is left out: after `pin = []`, a `[[pin]]` table would be an error."""


def rewritten(text: str, wanted: Table, keep_comments: bool = True) -> str:
    """Edits valid TOML to hold `wanted`. Without `keep_comments`, a key that goes takes its comment along."""
    draft = _Draft(text if text.endswith("\n") or not text else text + "\n", keep_comments)
    wanted = _without_empty(wanted)
    draft.change((), tomllib.loads(text), wanted)
    try:
        is_right = _without_empty(tomllib.loads(draft.text)) == wanted
    except tomllib.TOMLDecodeError:
        is_right = False
    if not is_right:
        raise ScavoError("Scavo cannot make this change to scavo.toml as it is laid out. Make it by hand.")
    return draft.text


def replace_tables(array: list[Table], indexes: list[int], new: Table | None) -> None:
    """Removes the tables at these ascending indexes. A new one takes the first one's place, or comes last."""
    for index in reversed(indexes):
        del array[index]
    if new:
        array.insert(indexes[0] if indexes else len(array), new)


def _without_empty(table: Table, path: KeyPath = ()) -> Table:
    """Leaves out empty tables and arrays of tables. It enters no array: in a `[[site]]`, `{}` has a meaning."""
    kept = {}
    for key, value in table.items():
        if isinstance(value, dict):
            value = _without_empty(value, (*path, key))
        if value != {} and not (value == [] and (*path, key) in _ARRAYS_OF_TABLES):
            kept[key] = value
    return kept


class _Draft:
    def __init__(self, text: str, keep_comments: bool) -> None:
        self.text = text
        self._keep_comments = keep_comments

    def change(self, path: KeyPath, old: Any, new: Any) -> None:
        """Changes the value at a path. None stands for no value."""
        if old == new or (old == {} and new is None):
            return
        if not (_holds_tables(old) or _holds_tables(new)):
            self._set(path, new)
            return
        if any(each.path == path and each.value for each in statements(self.text)):
            # Nothing can be added to an inline table or array, so it is written anew with headers.
            self._remove(path)
            old = None
        if isinstance(old, dict) or isinstance(new, dict):
            self._change_table(path, old or {}, new or {})
        else:
            self._change_array(path, old or [], new or [])

    def _change_table(self, path: KeyPath, old: Table, new: Table) -> None:
        for key in old | new:
            self.change((*path, key), old.get(key), new.get(key))
        if path and not new and _without_empty(old):
            self._remove_bare_header(path)

    def _change_array(self, path: KeyPath, old: list[Table], new: list[Table]) -> None:
        if len(old) == len(new):
            for index, (before, after) in enumerate(zip(old, new, strict=True)):
                self.change((*path, index), before, after)
            return
        kept = 0
        for table in old:
            if new[kept : kept + 1] == [table]:
                kept += 1
            else:
                self._remove((*path, kept))
        for index in range(kept, len(new)):
            self._add_table(path, f"[[{_dotted(path)}]]\n")
            self.change((*path, index), None, new[index])

    def _set(self, path: KeyPath, value: object) -> None:
        found = statements(self.text)
        if value is None:
            self._remove(path)
        elif own := next((each for each in found if each.path == path), None):
            assert own.value
            inside = [comment for comment in own.comments if comment.start < own.value.stop]
            key = self.text[own.start : own.value.start]
            self._splice(own.start, own.value.stop, self._comment_lines(inside) + key + _literal(value))
        elif siblings := [each for each in found if _defines(each, path[:-1])]:
            last = siblings[-1]
            self._splice(last.stop, last.stop, f"{_dotted(path[len(last.table) :])} = {_literal(value)}\n")
        else:
            self._add_table(path[:-1], f"[{_dotted(path[:-1])}]\n{_dotted(path[-1:])} = {_literal(value)}\n")

    def _remove(self, path: KeyPath) -> None:
        for each in reversed(statements(self.text)):
            if each.is_under(path):
                self._splice(each.start, each.stop, self._comment_lines(list(each.comments)))
                self._close_gap(each.start)

    def _remove_bare_header(self, path: KeyPath) -> None:
        """Removes an emptied table's header, unless a comment follows, which may be a key that is switched off.

        Inside an array it always goes, since an empty table has a meaning there.
        """
        for each in statements(self.text):
            if each.path == path and (_array_table(path) or not re.match(r"[ \t]*#", self.text[each.stop :])):
                self._remove(path)

    def _close_gap(self, at: int) -> None:
        """Keeps blank lines from piling up where something was removed."""
        before, after = self.text[:at], self.text[at:]
        if not before or before.endswith("\n\n"):
            self.text = before + after.lstrip("\n") if after.strip("\n") else before.removesuffix("\n")

    def _add_table(self, path: KeyPath, lines: str) -> None:
        """Adds a table at the end of the file; or, if it lies in a table of an array, after that table's last key."""
        outer = _array_table(path)
        at = len(self.text)
        if outer:
            at = max(each.stop for each in statements(self.text) if each.is_under(outer))
        before, after = self.text[:at], self.text[at:]
        gap_before = "\n" if before and not before.endswith("\n\n") else ""
        gap_after = "\n" if after and not after.startswith("\n") else ""
        self._splice(at, at, gap_before + lines + gap_after)

    def _comment_lines(self, comments: list[slice]) -> str:
        return "".join(f"{self.text[comment]}\n" for comment in comments if self._keep_comments)

    def _splice(self, start: int, stop: int, new: str) -> None:
        self.text = self.text[:start] + new + self.text[stop:]


def _array_table(path: KeyPath) -> KeyPath:
    """The innermost table of an array that the path leads into, such as ("site", 2); empty if there is none."""
    return path[: max((depth for depth, key in enumerate(path, 1) if isinstance(key, int)), default=0)]


def _holds_tables(value: object) -> bool:
    return isinstance(value, dict) or (
        isinstance(value, list) and any(isinstance(each, dict) for each in value)
    )


def _defines(statement: Statement, table: KeyPath) -> bool:
    """Whether it is the table's header, or a key of it, plain or dotted, after which another may follow."""
    return statement.is_under(table) and len(statement.table) <= len(table)


def _dotted(path: KeyPath) -> str:
    keys = (key for key in path if isinstance(key, str))
    return ".".join(key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _literal(key) for key in keys)


def _literal(value: object) -> str:
    """JSON's strings, numbers, booleans and arrays are also TOML's, which only wants DEL escaped too."""
    if isinstance(value, date):
        return value.isoformat()
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
