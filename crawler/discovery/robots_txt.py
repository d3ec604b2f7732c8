"""Reads a robots.txt (RFC 9309), and names the line that keeps a URL out.

Protego matches the rules, but gets only those that bind us: it would copy each rule for each agent of its
group, which takes quadratic time, and it does not say which rule decided.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self
from urllib.parse import unquote

from protego import Protego

from indexer import AGENT

MAX_BYTES = 512 << 10
MAX_DELAY = 60
# With the misspellings that sites have, and with or without the colon.
_LINE = re.compile(
    r"(?:(?P<agent>user[ -]?agent)|(?P<Sitemap>site-?maps?)|(?P<Allow>allow)|(?P<Delay>crawl[ -]delay)"
    r"|(?P<Disallow>dis+al+[oa]w|diasllow))(?=[\s:])\s*:?",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"\*(?!\S)|[a-z_-]+")
_SLASH = re.compile("%2F", re.IGNORECASE)


@dataclass(frozen=True)
class Robots:
    """With no rules, as where there is no robots.txt, everything is allowed."""

    rules: tuple[str, ...] = ()
    agent: str = "*"
    """Whose rules they are."""
    sitemaps: tuple[str, ...] = ()
    problem: str = ""
    """Why the file could not be read. Nothing is allowed then."""

    @classmethod
    def parse(cls, body: bytes, agent: str = AGENT) -> Self:
        if len(body) > MAX_BYTES:
            body = body[:MAX_BYTES].rpartition(b"\n")[0]  # half a rule would match too much
        rules: defaultdict[str, list[str]] = defaultdict(list)
        sitemaps, group, has_rules = [], set[str](), False
        for line in body.decode("utf-8-sig", "replace").splitlines():
            if not (field := _LINE.match(line.strip())):
                continue
            value = field.string[field.end() :].partition("#")[0].strip()
            if field["Sitemap"]:
                sitemaps.append(value)
            elif field["agent"]:
                if has_rules:
                    group, has_rules = set(), False
                if (token := _TOKEN.search(value.lower())) and token[0] in ("*", agent):
                    group.add(token[0])
                    rules.setdefault(token[0], [])
            else:
                has_rules = True
                for name in group:
                    rules[name].append(f"{'Crawl-delay' if field['Delay'] else field.lastgroup}: {value}")
        agent = agent if agent in rules else "*"
        return cls(tuple(rules[agent]), agent, tuple(filter(None, sitemaps)))

    @cached_property
    def delay(self) -> float:
        return min(self._all.crawl_delay("*") or 0, MAX_DELAY)

    def refusal(self, url: str) -> str:
        """The line that disallows the URL, if one does."""
        url = _with_plain_query(url)
        if not self.rules or (self._for_folders if url.endswith("/") else self._all).can_fetch(url, "*"):
            return ""
        lines = self._disallowing
        while len(lines) > 1:
            longer, shorter = lines[: len(lines) // 2], lines[len(lines) // 2 :]
            lines = shorter if _matcher(longer).can_fetch(url, "*") else longer
        return f"robots.txt disallows it (“{lines[0][:200]}” for “User-agent: {self.agent}”)"

    @cached_property
    def _all(self) -> Protego:
        return _matcher(self.rules)

    @cached_property
    def _for_folders(self) -> Protego:
        """Protego lets `Allow: /a/index.html` open `/a/` too, unless a star follows."""
        return _matcher(tuple(rule + "*" if _allows_an_index(rule) else rule for rule in self.rules))

    @cached_property
    def _disallowing(self) -> tuple[str, ...]:
        """The longest first, since that one decides."""
        return tuple(
            sorted((rule for rule in self.rules if rule.startswith("Disallow")), key=len, reverse=True)
        )


@lru_cache(maxsize=256)
def _matcher(rules: tuple[str, ...]) -> Protego:
    return Protego.parse("\n".join(("User-agent: *", *(each for rule in rules for each in _spellings(rule)))))


def _allows_an_index(rule: str) -> bool:
    return rule.startswith("Allow") and unquote(rule).endswith("/index.html")


def _with_plain_query(text: str) -> str:
    """Protego tells `%2F` from `/`, which is right only in a path."""
    path, mark, query = text.partition("?")
    return path + mark + _SLASH.sub("/", query)


def _spellings(rule: str) -> Iterator[str]:
    """The rule for URLs with plain queries. A `%2F` after a star may lie in the path or in the query."""
    yield _with_plain_query(rule)
    slash = _SLASH.search(rule)
    if slash and "?" not in rule and (star := rule.rfind("*", 0, slash.start())) >= 0:
        yield _with_plain_query(f"{rule[:star]}*?{rule[star:]}")
