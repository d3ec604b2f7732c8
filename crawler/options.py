"""A spider's `-a` arguments, checked."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from msgspec import Struct

from indexer.errors import InputError
from indexer.urls.identity import has_scheme, typed_url

SPIDERS = ("list", "refresh", "site", "web")
STRATEGIES = ("breadth", "ascend", "walk", "focused")
WEB_PAGES, WEB_PAGES_A_HOST = 1000, 100
_COMMON = (
    *("start", "depth", "max_pages", "max_per_host", "max_time", "include", "exclude"),
    *("strategy", "topic", "seed", "force", "explore", "stay"),
)
_STARTS = {
    "site": "Name the site to crawl: -a start=https://example.org/",
    "web": "Name the page to start from: -a start=https://example.org/",
    "list": "Name the file of addresses: -a start=urls.txt",
}


class Options(Struct, frozen=True, omit_defaults=True):
    """Crawlers with equal options share one crawl."""

    start: str = ""
    scheme_guessed: bool = False
    depth: int | None = None
    max_pages: int | None = None
    max_per_host: int | None = None
    max_time: float | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    strategy: str = "breadth"
    topic: str = ""
    seed: int | None = None
    force: bool = False
    explore: bool = False
    stay: bool = False
    """Whether the crawl keeps to its start's folder even if the start redirects for good."""
    follow: bool = False
    queue: bool = False

    @classmethod
    def read(cls, spider: str, arguments: Mapping[str, object]) -> Self:
        if spider not in SPIDERS:
            raise InputError(f"There is no spider {spider!r}; the spiders are {', '.join(SPIDERS)}.")
        # scrapyd adds arguments of its own, whose names begin with an underscore.
        given = {name: str(value).strip() for name, value in arguments.items() if not name.startswith("_")}
        allowed = (*_COMMON, "follow", "queue") if spider == "list" else _COMMON
        if unknown := given.keys() - allowed:
            raise InputError(
                f"There is no argument {min(unknown)!r}; the arguments are {', '.join(allowed)}."
            )
        start, topic = given.get("start", ""), given.get("topic", "")
        if not start and spider in _STARTS:
            raise InputError(_STARTS[spider])
        strategy = _choice(given, "strategy", STRATEGIES) or ("focused" if topic else "breadth")
        if strategy == "focused" and not re.search(r"\w", topic):
            raise InputError('The strategy focused needs a topic: -a topic="some words"')
        if topic and strategy != "focused":
            raise InputError(f"A topic is for the strategy focused, not for {strategy}.")
        is_web = spider == "web"
        is_url = bool(start) and spider != "list"
        if spider == "list":
            start = str(Path(start).expanduser().absolute())
        return cls(
            start=typed_url(start) if is_url else start,
            scheme_guessed=is_url and not has_scheme(start),
            depth=_number(given, "depth", least=0),
            max_pages=_number(given, "max_pages", least=1) or (WEB_PAGES if is_web else None),
            max_per_host=_number(given, "max_per_host", least=1) or (WEB_PAGES_A_HOST if is_web else None),
            max_time=_seconds(given.get("max_time", "")),
            include=_patterns(given.get("include", "")),
            exclude=_patterns(given.get("exclude", "")),
            strategy=strategy,
            topic=topic,
            seed=_number(given, "seed", least=0),
            force=_switch(given, "force"),
            explore=_switch(given, "explore"),
            stay=_switch(given, "stay"),
            follow=_choice(given, "follow", ("site", "none")) == "site",
            queue=_switch(given, "queue"),
        )

    @property
    def is_partial(self) -> bool:
        """Whether the crawl may end with pages of its site unvisited, whatever they are."""
        limits = self.depth, self.max_pages, self.max_per_host, self.max_time
        return any(limit is not None for limit in limits) or self.strategy in ("walk", "focused")

    @property
    def is_filtered(self) -> bool:
        return bool(self.include or self.exclude)


def _number(given: Mapping[str, str], name: str, least: int) -> int | None:
    text = given.get(name)
    if not text:
        return None
    if not (text.isdecimal() and len(text) < 18 and int(text) >= least):
        raise InputError(f"{name} must be a whole number from {least} up, not {text!r}.")
    return int(text)


def _seconds(text: str) -> float | None:
    if not text:
        return None
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smh]?)", text.lower())
    if not found or not float(found[1]):
        raise InputError(f"max_time must be a time such as 90, 15m or 2h, not {text!r}.")
    return float(found[1]) * {"m": 60, "h": 3600}.get(found[2], 1)


def _choice(given: Mapping[str, str], name: str, choices: tuple[str, ...]) -> str:
    text = given.get(name, "").lower()
    if text and text not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {given[name]!r}.")
    return text


def _switch(given: Mapping[str, str], name: str) -> bool:
    return _choice(given, name, ("1", "0", "true", "false", "yes", "no")) in ("1", "true", "yes")


def _patterns(text: str) -> tuple[str, ...]:
    return tuple(filter(None, (pattern.strip() for pattern in text.split(","))))
