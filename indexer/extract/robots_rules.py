"""Reads the rules of robots meta tags and X-Robots-Tag headers, as Google documents them."""

import re
from collections.abc import Iterable

from msgspec import Struct

from indexer import AGENT
from indexer.extract.metadata import parse_date

_RULES_WITH_VALUES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_MAX_SNIPPET = re.compile(r"max-snippet:(\d{1,9})")
_NO_IMAGE = re.compile(r"noimageindex|max-image-preview\s*:\s*none", re.IGNORECASE)
_EXPIRY = re.compile(r"unavailable_after:([^,;]*)")
_WEEKDAY = re.compile(r"(unavailable_after\s*:)\s*(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\s*,")
_COMMA_IN_DATE = re.compile(r",(?= ?\d)")


class RobotsRules(Struct, frozen=True):
    noindex: bool = False
    nofollow: bool = False
    max_snippet: int | None = None
    """In characters. `nosnippet` is 0."""
    expires_at: float | None = None
    """`unavailable_after`, as Unix time."""


def robots_rules(meta_tags: Iterable[str] = (), headers: str = "") -> RobotsRules:
    """The strictest rules of some meta tags' contents and of headers, one on each line. Bad values are ignored."""
    rules = [rule for content in meta_tags for rule in _split(content)]
    rules += [rule for header in headers.splitlines() for rule in _for_us(_split(header))]
    if not rules:
        return RobotsRules()
    text = re.sub(r"\s*:\s*", ":", ",".join(" ".join(rule.split()) for rule in rules))
    words = set(re.split(r"[\s,;]+", text))
    limits = [int(found[1]) for word in words if (found := _MAX_SNIPPET.fullmatch(word))]
    # A date of RFC 822 needs a time of day, which people leave out.
    dates = (
        parse_date(date) or parse_date(f"{date} 00:00") for date in map(str.upper, _EXPIRY.findall(text))
    )
    return RobotsRules(
        noindex=not words.isdisjoint(("noindex", "none")),
        nofollow=not words.isdisjoint(("nofollow", "none")),
        max_snippet=0 if "nosnippet" in words else min(limits, default=None),
        expires_at=min((date.timestamp() for date in dates if date), default=None),
    )


def forbids_image(rules: Iterable[str]) -> bool:
    """Whether one of these meta tags or headers asks any robot to show no image."""
    return any(map(_NO_IMAGE.search, rules))


def _split(rules: str) -> list[str]:
    """Splits at commas, but not at those of a date: after its weekday, or before its year or time."""
    return _COMMA_IN_DATE.sub(" ", _WEEKDAY.sub(r"\1 ", rules.lower())).split(",")


def _for_us(header: list[str]) -> Iterable[str]:
    """After `agent:`, a header's rules bind that agent alone."""
    agent = AGENT
    for rule in header:
        name, colon, rest = (part.strip() for part in rule.partition(":"))
        if colon and name not in _RULES_WITH_VALUES and " " not in name:
            agent, rule = name, rest
        if agent in (AGENT, "*"):
            yield rule
