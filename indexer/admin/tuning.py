"""Edits what shapes results: weights, pinned pages, synonyms and common words."""

from collections.abc import Mapping, Sequence
from math import nan
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import inspect, to_builtins

from indexer import operator_files
from indexer.analysis.words import clean, terms
from indexer.cluster.editing import edit_settings, editing
from indexer.config.home import Home
from indexer.config.saving import checked
from indexer.config.settings import Settings, load_settings, read_text
from indexer.config.toml_editing import replace_tables
from indexer.errors import InputError
from indexer.query.wordlists import Words, check_synonyms_take_effect, synonym_key
from indexer.urls.subtrees import typed_subtree

WORD_LISTS = ("synonyms", "common")
_MAX_WEIGHT = 10_000


class Weight(NamedTuple):
    table: str
    name: str
    value: float
    default: float
    help: str

    @property
    def key(self) -> str:
        return f"{self.table}.{self.name}"


def weights(settings: Settings) -> list[Weight]:
    given = settings.ranking.weights
    found = [
        Weight("ranking.weights", field.name, given.get(field.name, field.weight), field.weight, field.holds)
        for field in settings.layout().fields
    ]
    for table, section in (("ranking", settings.ranking), ("fuzzy", settings.fuzzy)):
        described: Any = inspect.type_info(type(section))
        found += [
            Weight(table, field.name, value, field.default, field.type.extra_json_schema["description"])
            for field in described.fields
            if isinstance(value := getattr(section, field.name), float | int) and not isinstance(value, bool)
        ]
    return found


def _apply(tables: Any, settings: Settings, typed: Mapping[str, str]) -> None:
    """Sets weights in TOML tables. One that is blank or at its default is left out, to follow later defaults."""
    known = {name: weight for weight in weights(settings) for name in (weight.key, weight.name)}
    for name, text in typed.items():
        if name not in known:
            raise InputError(f"There is no weight {name!r}; `scavo weights` lists them.")
        weight = known[name]
        try:
            value = float(text.replace(",", ".")) if text.strip() else weight.default
        except ValueError:
            value = nan
        if not 0 <= value <= _MAX_WEIGHT:
            raise InputError(
                f"The weight {weight.name} must be a number from 0 to {_MAX_WEIGHT:,}, not {text!r}."
            )
        if value != weight.value:
            table = tables
            for step in weight.table.split("."):
                table = table.setdefault(step, {})
            if value == weight.default:
                del table[weight.name]
            else:
                table[weight.name] = value


def with_weights(settings: Settings, typed: Mapping[str, str]) -> Settings:
    """Returns what `set_weights` would make of the settings."""
    tables = to_builtins(settings)
    _apply(tables, settings, typed)
    return checked(tables)


def set_weights(home: Home, typed: Mapping[str, str]) -> None:
    with edit_settings(home) as tables:
        _apply(tables, load_settings(home), typed)


def reset_weights(home: Home) -> None:
    set_weights(home, {weight.key: "" for weight in weights(load_settings(home))})


def _words(query: str) -> Words:
    return synonym_key(terms(clean(query)))


def set_pin(home: Home, query: str, urls: Sequence[str]) -> None:
    """Pins pages for a query. With no URLs, it removes the pin."""
    if not _words(query):
        raise InputError("A pin needs a query with at least one word.")
    for url in urls:
        typed_subtree(url)
    with edit_settings(home) as tables:
        pins = tables.setdefault("pin", [])
        same = [number for number, pin in enumerate(pins) if _words(pin["query"]) == _words(query)]
        if not same and not urls:
            raise InputError(f"Nothing is pinned for {query!r}.")
        replace_tables(pins, same, {"query": " ".join(query.split()), "urls": list(urls)} if urls else None)


def _word_file(home: Home, kind: str) -> Path:
    return {"synonyms": home.synonyms_file, "common": home.common_words_file}[kind]


def word_list(home: Home, kind: str) -> str:
    return read_text(_word_file(home, kind)) or ""


def word_list_to_edit(home: Home, kind: str) -> str:
    """As `word_list`, but bytes that are not UTF-8 are marked, so that such a file can be mended."""
    path = _word_file(home, kind)
    return path.read_text("utf-8-sig", errors="replace") if path.is_file() else ""


def set_word_list(home: Home, kind: str, text: str) -> None:
    """Saves a word list. A blank one removes the file, which brings back the built-in common words."""
    if kind == "synonyms":
        check_synonyms_take_effect(text)
    lines = text.rstrip().splitlines()
    with editing(home):
        content = "\n".join([*lines, ""]).encode() if lines else None
        operator_files.save(home, _word_file(home, kind), content)
