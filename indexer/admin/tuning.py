"""Edits what shapes results: weights, pinned pages, synonyms and common words."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from math import nan
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import ValidationError, convert, inspect, to_builtins
from msgspec.structs import asdict, replace

from indexer import operator_files
from indexer.admin.pin_states import pin_key
from indexer.cluster.editing import edit_settings, editing
from indexer.config.home import Home
from indexer.config.inheritance import Table
from indexer.config.mistakes import plainly
from indexer.config.pins import Pin
from indexer.config.saving import checked
from indexer.config.settings import Settings, load_settings, read_text
from indexer.errors import InputError
from indexer.query.pins import pin_label, pin_words
from indexer.query.wordlists import check_synonyms_take_effect

WORD_LISTS = ("synonyms", "common")
_MAX_WEIGHT = 10_000
_NO_PIN = Pin("", ())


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
        with_weights(settings := load_settings(home), typed)  # its errors name no file and line
        _apply(tables, settings, typed)


def reset_weights(home: Home) -> dict[str, str]:
    """Returns the weights that it changed, from which `set_weights` brings them back."""
    changed = [weight for weight in weights(load_settings(home)) if weight.value != weight.default]
    set_weights(home, {weight.key: "" for weight in changed})
    return {weight.key: repr(weight.value).removesuffix(".0") for weight in changed}


def set_pin(home: Home, query: str, urls: Sequence[str], **options: str) -> None:
    """Pins addresses for a query, after those that it has. With no URLs, it removes the query's pins.

    `options` are the other keys of a `[[pin]]` table, as they were typed.
    """
    if not urls:
        unpin(home, query)
        return
    new = _typed_pin(query, urls, options)
    with _editing_pins(home) as pins:
        pins[:] = [_without(pin, new.query, new.urls) if pin.site == new.site else pin for pin in pins]
        for number, pin in reversed(list(enumerate(pins))):
            if pin_words(pin.query) == pin_words(new.query) and pin.site == new.site:
                is_alike = replace(pin, query=new.query, urls=new.urls) == new and not (new.title or new.text)
                if is_alike or not pin.urls:
                    pins[number] = replace(new, query=pin.query, urls=pin.urls + new.urls)
                    return
                break
        pins.append(new)


def unpin(home: Home, query: str, urls: Sequence[str] = ()) -> None:
    """Removes these addresses from a query's pins, or all."""
    with _editing_pins(home) as pins:
        kept = [_without(pin, query, urls or pin.urls) for pin in pins]
        if kept == pins:
            raise InputError(f"{'No such address' if urls else 'Nothing'} is pinned for {query!r}.")
        pins[:] = kept


def edit_pin(home: Home, key: str, query: str, urls: Sequence[str], **options: str) -> None:
    """Replaces the pin that has this `pin_key`."""
    with _editing_pins(home) as pins:
        number = _number_of(pins, key)
        pins[number] = _typed_pin(query, urls, {"site": pins[number].site, **options})


def remove_pin(home: Home, key: str) -> None:
    with _editing_pins(home) as pins:
        pins[_number_of(pins, key)] = _NO_PIN


def _number_of(pins: list[Pin], key: str) -> int:
    for number, pin in enumerate(pins):
        if pin_key(pin) == key:
            return number
    raise InputError("That pin has been changed or removed since you opened this page.")


def _typed_pin(query: str, urls: Sequence[str], options: Mapping[str, str]) -> Pin:
    if not pin_words(query):
        raise InputError("A pin needs a query with at least one word.")
    if not urls:
        raise InputError("A pin needs an address.")
    typed = {
        name: " ".join(text.split()) for name, text in {"query": query, **options}.items() if text.strip()
    }
    try:
        return convert({**typed, "urls": list(dict.fromkeys(urls))}, Pin)
    except ValidationError as error:
        raise InputError(f"{plainly(error).removesuffix('.')}.") from None


def _without(pin: Pin, query: str, urls: Sequence[str]) -> Pin:
    if pin_words(pin.query) != pin_words(query):
        return pin
    labels = set(map(pin_label, urls))
    kept = tuple(url for url in pin.urls if pin_label(url) not in labels)
    return replace(pin, urls=kept) if kept else Pin(pin.query, (), site=pin.site)


@contextmanager
def _editing_pins(home: Home) -> Iterator[list[Pin]]:
    """Yields the pins, to be replaced in place or added to. One that is left with no address is removed."""
    with edit_settings(home) as tables:
        written = tables.setdefault("pin", [])
        before = convert(written, list[Pin])
        yield (pins := list(before))
        written[:] = [
            table if pin == old else _table_of(pin)
            for pin, old, table in zip_longest(pins, before, written)
            if pin.urls
        ]


def _table_of(pin: Pin) -> Table:
    given = {name: value for name, value in asdict(pin).items() if value != getattr(_NO_PIN, name)}
    return {"query": pin.query, **given, "urls": list(pin.urls)}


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


def add_synonyms(home: Home, line: str) -> None:
    with editing(home):
        if line not in (lines := word_list(home, "synonyms").rstrip().splitlines()):
            operator_files.save(home, home.synonyms_file, "\n".join([*lines, line, ""]).encode())
