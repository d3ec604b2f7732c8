"""Turns an htdig.conf into scavo.toml and the two word lists."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from indexer import operator_files
from indexer.cluster import shared_files
from indexer.cluster.editing import editing
from indexer.config.home import Home
from indexer.errors import InputError, ScavoError
from indexer.htdig.conf import HtdigConf
from indexer.htdig.translation import Translation

_REASONS = {
    "Scavo keeps its own data": r"database_.*|.*_db|doc_(?:excerpt|index|list)|wordlist_.*|common_url_parts"
    r"|compression_level|max_head_length|endings_.*|url_part_aliases",
    "The search page has its own look": r".*page_(?:text|list_header|number_.*)|template_.*|search_results_.*"
    r"|.*stars?(?:_.*)?|.*excerpt.*|.*_(?:highlight|ellipses|names)|nothing_found_file|syntax_error_file",
    "Put these into the search form": r"match_method|matches_per_page|sort|restrict|exclude|keywords"
    r"|(?:start|end)(?:year|month|day)",
    "Scavo has no counterpart": r".*",
}


class Import(NamedTuple):
    files: dict[Path, str]
    left_out: list[str]
    to_do: list[str]


def translate(home: Home, path: Path) -> Import:
    conf = HtdigConf(path)
    translation = Translation(conf)
    left_out = [f"{place}: neither an attribute nor a comment." for place in conf.stray_lines]
    left_out += dict.fromkeys(translation.notes)
    unused = {name for table in (conf.attributes, *conf.blocks.values()) for name in table} - conf.used
    for reason, pattern in _REASONS.items():
        if names := sorted(name for name in unused if re.fullmatch(pattern, name)):
            left_out.append(f"{reason}: {', '.join(names)}.")
            unused -= set(names)

    toml = "# Made by `scavo import-htdig`.\n\n" + tomlkit.dumps(_without_blanks(translation.settings))
    files = {
        home.settings_file: toml,
        home.synonyms_file: translation.synonyms,
        home.common_words_file: translation.bad_words,
    }
    given = {file: text for file, text in files.items() if text}
    for file, text in given.items():  # all of them, before any is written
        try:
            operator_files.check(home, file, text.encode())
        except ScavoError as error:
            raise InputError(f"{path} gives settings that Scavo cannot use: {error}") from None
    return Import(given, left_out, translation.passwords)


def write(home: Home, files: dict[Path, str], overwrite: bool) -> None:
    """Writes all of the files, or none if one is in the way."""
    if not overwrite and (present := [str(file) for file in files if file.exists()]):
        raise ScavoError(
            f"Nothing was written, so as not to replace {' and '.join(present)}. "
            "--print shows the new settings, and --force replaces the old."
        )
    with editing(home):
        for file, text in files.items():
            shared_files.write(home, file.name, text.encode())


def _without_blanks(value: Any) -> Any:
    """Leaves out what is None or empty, so that the defaults hold."""
    if isinstance(value, list):
        return [_without_blanks(entry) for entry in value]
    if isinstance(value, dict):
        entries = ((key, _without_blanks(entry)) for key, entry in value.items())
        return {key: entry for key, entry in entries if entry not in (None, [], {})}
    return value
