"""Reads a text file of addresses, as people type, paste and export them."""

import codecs
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from indexer.errors import InputError
from indexer.urls.identity import has_scheme, typed_url

MAX_BYTES = 100 << 20
_WITH_SCHEME = re.compile(r"""https?://(?:(?![,;]\s*https?://)[^\s<>"“”|])+""", re.IGNORECASE)
_BARE = re.compile(
    r"(?:(?:[\w-]+\.)+(?:[^\W\d_]{2,}|xn--\w+)|localhost|\d+(?:\.\d+){3}|[a-z][\w-]*(?=:\d))(?::\d+)?(?:[/?#]\S*)?",
    re.IGNORECASE,
)
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")


class SeedList(NamedTuple):
    urls: dict[str, bool]
    """Each with whether its scheme is a guess."""
    passed_over: list[str]
    """The lines that say something, but hold no address."""


@cache
def read_list(path: str) -> SeedList:
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"{path} is larger than {MAX_BYTES >> 20} MB; split it.")
        text = data.decode(
            "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
        )
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8; save it in that encoding.") from None
    listed = parse_list(text)
    if not listed.urls:
        raise InputError(f"{path} holds no web address.")
    return listed


def parse_list(text: str) -> SeedList:
    listed = SeedList({}, [])
    lines = [line.strip(" \t\xa0\ufeff\u200b\x1a") for line in text.splitlines()]
    separator = _separator(lines)
    for number, line in enumerate(lines, 1):
        if line.startswith("#") or not line.strip(",;\t\"' "):
            continue
        try:
            addresses = {typed_url(typed): not has_scheme(typed) for typed in _addresses(line, separator)}
        except InputError as error:
            listed.passed_over.append(f"line {number}: {error}")
            continue
        if not addresses:
            listed.passed_over.append(f"line {number}: {line[:80]!r} holds no web address.")
        listed.urls.update(addresses)
    return listed


def _separator(lines: list[str]) -> str:
    """What parts the columns. URLs hold commas and semicolons too, so those count only on nearly every line."""
    rows = [line for line in lines if line and not line.startswith("#")]
    for mark in ";,":
        count = sum(mark in row for row in rows)
        if count > 1 and count >= 0.8 * sum("." in row or mark in row for row in rows):
            return mark
    return "\t"


def _addresses(line: str, separator: str) -> list[str]:
    cells = re.findall(rf'"[^"]*"|[^{separator}\t"]+', line)
    if found := [_trimmed(url) for cell in cells for url in _WITH_SCHEME.findall(cell)]:
        return found
    bare = (_BULLET.sub("", cell.partition(" #")[0]).strip("\"'<> ") for cell in cells)
    return [
        word
        for cell in bare
        for part in re.split(r"[,;](?:\s+|$)", cell)
        if _BARE.fullmatch(word := part.strip())
    ]


def _trimmed(url: str) -> str:
    """The URL without the punctuation of the sentence or the Markdown around it."""
    url = url.partition("](")[0].rstrip(".,;'")
    for opening, closing in ("()", "[]"):
        if url.endswith(closing) and url.count(closing) > url.count(opening):
            url = url[:-1]
    return url
