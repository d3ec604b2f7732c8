"""Reads a robots.txt (RFC 9309), and names the line that keeps a URL out.

Scrapy's own parser, Protego, lets `Allow: /a/index.html` open `/a/`, misses escaped queries, and does not say which
rule decided.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self
from urllib.parse import unquote_to_bytes

from indexer import AGENT
from indexer.urls.identity import origin_of

MAX_BYTES = 512 << 10
MAX_DELAY = 60
# With the misspellings that sites have, and with or without the colon.
_LINE = re.compile(
    r"(?:(?P<agent>user[ -]?agent)|(?P<Sitemap>site-?maps?)|(?P<Allow>allow)|(?P<Delay>crawl[ -]delay)"
    r"|(?P<Disallow>dis+al+[oa]w|diasllow))(?=[\s:])\s*:?",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"\*(?!\S)|[a-z_-]+")
_DELAY = re.compile(r"Crawl-delay: (\d+\.?\d*|\.\d+)", re.ASCII)
_SLASH = b"%2F"


def _decoded(path: str) -> bytes:
    """Undoes the escapes, but for that of a slash, which separates no folders."""
    return _SLASH.join(map(unquote_to_bytes, re.split("%2[Ff]", path)))


class _Rule(NamedTuple):
    line: str
    allows: bool
    pieces: list[bytes]
    """What lies between the stars."""
    is_anchored: bool
    length: int

    @classmethod
    def of(cls, line: str) -> Self:
        field, _, pattern = line.partition(": ")
        is_anchored = pattern.endswith("$")
        path, mark, query = pattern.removesuffix("$").partition("?")
        pattern = path + mark + re.sub("%2[Ff]", "/", query)
        pieces = [_decoded(piece) for piece in re.split(r"\*+", pattern)]
        return cls(line, field == "Allow", pieces, is_anchored, len(b"*".join(pieces)) + is_anchored)

    def matches(self, target: bytes) -> bool:
        """Takes each piece at its first place, since a regular expression could backtrack for ever."""
        if not target.startswith(self.pieces[0]):
            return False
        position = len(self.pieces[0])
        if len(self.pieces) == 1:
            return not self.is_anchored or position == len(target)
        for piece in self.pieces[1:]:
            if (position := target.find(piece, position)) < 0:
                return False
            position += len(piece)
        return not self.is_anchored or target.endswith(self.pieces[-1])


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
        stated = (_DELAY.fullmatch(line) for line in reversed(self.rules))
        return min(next((float(found[1]) for found in stated if found), 0), MAX_DELAY)

    def refusal(self, url: str) -> str:
        """The line that disallows the URL, if one does."""
        target = url.removeprefix(origin_of(url))
        if not self.rules or target == "/robots.txt":
            return ""
        path, mark, query = target.partition("?")
        start, query_bytes = _decoded(path) + mark.encode(), unquote_to_bytes(query)
        spellings = {start + query_bytes, start + query_bytes.replace(b"/", _SLASH)}
        if not any(spelling.startswith(self._beginnings) for spelling in spellings):
            return ""
        rule = next((rule for rule in self._by_precedence if any(map(rule.matches, spellings))), None)
        if rule is None or rule.allows:
            return ""
        return f"robots.txt disallows it (“{rule.line[:200]}” for “User-agent: {self.agent}”)"

    @cached_property
    def _by_precedence(self) -> list[_Rule]:
        """The longest first, and of equals the one that allows (section 2.2.2)."""
        rules = [_Rule.of(line) for line in self.rules if re.match(r"(?:Allow|Disallow): .", line)]
        return sorted(rules, key=lambda rule: (rule.length, rule.allows), reverse=True)

    @cached_property
    def _beginnings(self) -> tuple[bytes, ...]:
        """A URL that begins with none of these is allowed, which is quick to see."""
        return tuple({rule.pieces[0] for rule in self._by_precedence if not rule.allows})
