"""Checks and saves the operator's files. All that writes one goes through `save`, so none can break a start."""

from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

from indexer.config.directory import parse_directory
from indexer.config.home import Home
from indexer.config.no_effect import settings_without_effect
from indexer.config.reloading import file_signature
from indexer.config.saving import replace_file
from indexer.config.settings import decoded, parse_settings, read_text, settings_text
from indexer.errors import InputError, ScavoError
from indexer.query.wordlists import read_common_words, read_synonyms

MAX_FILE_BYTES = 20 << 20
"""The most that a cluster shares, and that a restore puts in place."""


def _parsers(home: Home) -> dict[Path, Callable[[str], object]]:
    """For each file, what a start reads it with."""
    return {
        home.settings_file: partial(parse_settings, home),
        home.synonyms_file: read_synonyms,
        home.common_words_file: read_common_words,
        home.directory_file: partial(parse_directory, home),
    }


def check_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise ScavoError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB.")


def check(home: Home, path: Path, content: bytes) -> None:
    """Raises the error that a start would meet if the file had this content."""
    check_size(path, len(content))
    if parse := _parsers(home).get(path):
        parse(decoded(path, content))


def check_new(home: Home, path: Path, content: bytes) -> None:
    """As `check`, for content that someone has just given."""
    try:
        check(home, path, content)
    except ScavoError as error:
        raise InputError(f"Nothing was saved. {error}") from None


def save(home: Home, path: Path, content: bytes | None) -> None:
    """Replaces a file atomically if the content is valid, or deletes it if given None. Call it under `locked`."""
    if content is None:
        path.unlink(missing_ok=True)
    else:
        check_new(home, path, content)
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, content)


def mistakes(home: Home) -> dict[Path, str]:
    """The first mistake in each file that cannot be used as it is now."""
    had_rules = home.has_rules_file.exists()
    found = {path: _mistake(home, path, (file_signature(path), had_rules)) for path in _parsers(home)}
    return {path: mistake for path, mistake in found.items() if mistake}


@lru_cache(maxsize=8)
def _mistake(home: Home, path: Path, _state: object) -> str:
    try:
        _parsers(home)[path](settings_text(home) if path == home.settings_file else read_text(path) or "")
    except ScavoError as error:
        return str(error)
    return ""


def problems(home: Home) -> list[str]:
    """The mistakes, or if there are none, the settings that are accepted but do nothing."""
    return list(mistakes(home).values()) or settings_without_effect(home)
