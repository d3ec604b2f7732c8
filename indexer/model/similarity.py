"""Compares what pages say, to tell real pages from error pages, empty shells and endless calendars."""

import re
from typing import NamedTuple, Self
from urllib.parse import unquote

from indexer.model.content import unpack_content
from indexer.model.visit import Visit
from indexer.urls.identity import fingerprint, origin_of

_WORD = re.compile(r"\w+")
_SHELL_BYTES = 1000
"""Packed content that is longer holds more than a shell does, and need not be unpacked."""
_ASKS_FOR_SCRIPTS = re.compile(r"javascript|loading", re.IGNORECASE)


def words_of(text: str) -> frozenset[str]:
    """The words without the numbers, which are what differs between two days of a calendar, or two error pages."""
    return frozenset(word for word in set(_WORD.findall(text.lower())) if not word.isdigit())


def url_words(url: str) -> frozenset[str]:
    return words_of(f"{url} {unquote(url)}")


class PageText(NamedTuple):
    title: str
    text: str
    headings: str = ""

    @classmethod
    def of(cls, packed: bytes) -> Self:
        if not packed:
            return cls("", "")
        content = unpack_content(packed)
        texts = [*(passage.text for passage in content.passages), content.unquoted]
        return cls(content.title, "\n".join(filter(None, texts)), content.headings)

    @property
    def words(self) -> frozenset[str]:
        return words_of(f"{self.title} {self.text}")

    def wording(self, url: str) -> int:
        """A hash that is equal for pages that differ only in numbers and in echoing their own addresses."""
        return fingerprint(" ".join(sorted(self.words - url_words(url))).encode())

    def signature(self, url: str) -> int:
        """A hash like `wording` that also takes in the title."""
        title = self.title.replace(url.removeprefix(origin_of(url)), "")
        return fingerprint(f"{title} {self.wording(url)}".encode())

    def survives_in(self, other: "PageText") -> bool:
        """Whether `other` could be an edit of this page."""
        words = self.words
        return 2 * len(words & other.words) >= len(words)


def is_shell(visit: Visit) -> bool:
    """Whether the page seems to leave its text to scripts."""
    if visit.hints.is_rendered:
        return False
    if not (visit.hints.has_scripts and visit.copy and 0 < len(visit.copy.content) < _SHELL_BYTES):
        return False
    text = PageText.of(visit.copy.content).text
    return not text.strip() or (len(text) < 200 and _ASKS_FOR_SCRIPTS.search(text) is not None)
