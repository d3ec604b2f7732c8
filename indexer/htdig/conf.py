"""Reads an htdig.conf as ht://Dig 3.2 does: continued lines, includes, blocks, variables and backquotes."""

import re
from collections import ChainMap
from collections.abc import Iterator, Mapping
from pathlib import Path

from indexer.errors import InputError
from indexer.extract.formats.plain import decode

_MAX_BYTES = 16 << 20
_MAX_NESTING = 20
_MAX_INCLUDES = 1000
_DEBIAN_FOLDER = Path("/etc/htdig")
_DEFAULTS = {
    "bad_word_list": "${common_dir}/bad_words",
    "bin_dir": "/usr/bin",
    "database_base": "${database_dir}/db",
    "database_dir": "/var/lib/htdig",
    "exclude_urls": "/cgi-bin/ .cgi",
    "limit_urls_to": "${start_url}",
    "prefix_match_character": "*",
    "synonym_dictionary": "${common_dir}/synonyms",
}
_ATTRIBUTE = re.compile(r"([\w.-]+)\s*:\s*(.*)")
_BLOCK = re.compile(r"<\s*(server|url)\s*:?\s*([^\s>]+)\s*>", re.IGNORECASE)
_EXPANSION = re.compile(r"\\(.)|\$\{(\w+)\}|\$\((\w+)\)|\$(\w+)|`([^`]*)`")


def read_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            body = file.read(_MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None
    if len(body) > _MAX_BYTES:
        raise InputError(f"{path} is larger than {_MAX_BYTES >> 20} MB.")
    return decode(body, "")


class HtdigConf:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.attributes: dict[str, str] = {}
        """The values before expansion, since a variable may be set after it is used."""
        self.blocks: dict[str, dict[str, str]] = {}
        """The attributes of each block, by its server or URL."""
        self.stray_lines: list[str] = []
        """The file and number of the lines that are neither comment nor attribute."""
        self.used: set[str] = set()
        """The attributes that have been asked for, or that another one has drawn on."""
        folder = self.path.parent
        common = folder if (folder / "bad_words").exists() else _DEBIAN_FOLDER
        self._defaults = _DEFAULTS | {"config_dir": str(folder), "common_dir": str(common)}
        self._included = 0
        self._include(self.path, ())

    def get(self, name: str, block: dict[str, str] | None = None) -> str:
        return self._value(name, ChainMap(block or {}, self.attributes, self._defaults), (), {})

    def file(self, name: str) -> Path:
        return self.path.parent / self.get(name)

    def _include(self, path: Path, above: tuple[Path, ...]) -> None:
        text = read_file(path)
        if path.resolve() in above or len(above) > _MAX_NESTING:
            raise InputError(f"{path} includes itself.")
        self._included += 1
        if self._included > _MAX_INCLUDES:
            raise InputError(f"{self.path} includes more than {_MAX_INCLUDES:,} files.")
        table = self.attributes
        for number, line in _lines(text):
            if block := _BLOCK.fullmatch(line):
                table = self.blocks.setdefault(block[2], {})
            elif line.startswith("</"):
                table = self.attributes
            elif not (attribute := _ATTRIBUTE.fullmatch(line)):
                self.stray_lines.append(f"{path.name}, line {number}")
            elif attribute[1].lower() == "include":
                included = path.parent / self.get("include", {"include": attribute[2]})
                self._include(included, (*above, path.resolve()))
            else:
                table[attribute[1].lower()] = attribute[2]

    def _value(
        self, name: str, table: Mapping[str, str], above: tuple[str, ...], done: dict[str, str]
    ) -> str:
        if name in above or len(above) > _MAX_NESTING:
            raise InputError(f"In {self.path}, {name} is defined by itself.")

        size = 0

        def expand(found: re.Match[str]) -> str:
            escaped, *variable, file = found.groups()
            if file is not None:
                path = self.path.parent / _EXPANSION.sub(expand_within_limit, file)
                return " ".join(read_file(path).split())
            if escaped is not None:
                return escaped
            return self._value("".join(filter(None, variable)).lower(), table, (*above, name), done)

        def expand_within_limit(found: re.Match[str]) -> str:
            nonlocal size
            size += len(text := expand(found))
            if size > _MAX_BYTES:
                raise InputError(f"In {self.path}, {name} expands to more than {_MAX_BYTES >> 20} MB.")
            return text

        if name not in done:
            self.used.add(name)
            done[name] = _EXPANSION.sub(expand_within_limit, table.get(name, "")).strip()
        return done[name]


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Yields numbered lines, without comments and with continued lines joined."""
    parts: list[str] = []
    for number, line in enumerate([*map(str.strip, text.splitlines()), ""], 1):
        if not parts and (not line or line.startswith("#")):
            continue
        line = re.sub(r"\s#\s.*", "", line).rstrip()  # ht://Dig would take the remark's words for values
        parts.append(line.removesuffix("\\").rstrip())
        if not line.endswith("\\"):
            yield number - len(parts) + 1, " ".join(parts)
            parts = []
