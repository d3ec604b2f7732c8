"""Reads `noindex` and `nofollow` from robots meta tags and X-Robots-Tag headers."""

import re

from indexer import AGENT

_RULES_WITH_VALUES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")


def directives(value: str) -> frozenset[str]:
    words = set(re.split(r"[\s,;]+", re.sub(r":\s*", ":", value.lower())))
    return frozenset({"noindex", "nofollow"} if "none" in words else words & {"noindex", "nofollow"})


def header_directives(headers: str) -> frozenset[str]:
    """One header a line. `agent: rule, rule` binds that agent alone, up to the next agent or the line's end."""
    found: set[str] = set()
    for header in headers.lower().splitlines():
        agent = AGENT
        for rule in header.split(","):
            name, colon, rest = (part.strip() for part in rule.partition(":"))
            if colon and name not in _RULES_WITH_VALUES and " " not in name:
                agent, rule = name, rest
            if agent in (AGENT, "*"):
                found |= directives(rule)
    return frozenset(found)
