"""A spider's `-a` arguments, checked."""

from collections.abc import Mapping
from typing import Self

from msgspec import Struct

from indexer.errors import InputError
from indexer.urls.identity import has_scheme, typed_url


class Options(Struct, frozen=True):
    start: str
    scheme_guessed: bool = False
    depth: int | None = None
    max_pages: int | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    @classmethod
    def read(cls, arguments: Mapping[str, object]) -> Self:
        # scrapyd adds arguments of its own, whose names begin with an underscore.
        given = {name: str(value).strip() for name, value in arguments.items() if not name.startswith("_")}
        known = [name for name in cls.__struct_fields__ if name != "scheme_guessed"]
        if unknown := given.keys() - known:
            raise InputError(f"There is no argument {min(unknown)!r}; the arguments are {', '.join(known)}.")
        if not given.get("start"):
            raise InputError("Name the site to crawl: -a start=https://example.org/")
        return cls(
            start=typed_url(given["start"]),
            scheme_guessed=not has_scheme(given["start"]),
            depth=_number(given, "depth", least=0),
            max_pages=_number(given, "max_pages", least=1),
            include=_patterns(given.get("include", "")),
            exclude=_patterns(given.get("exclude", "")),
        )


def _number(given: Mapping[str, str], name: str, least: int) -> int | None:
    text = given.get(name)
    if not text:
        return None
    if not (text.isdecimal() and len(text) < 18 and int(text) >= least):
        raise InputError(f"{name} must be a whole number from {least} up, not {text!r}.")
    return int(text)


def _patterns(text: str) -> tuple[str, ...]:
    return tuple(filter(None, (pattern.strip() for pattern in text.split(","))))
