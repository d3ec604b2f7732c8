"""Finds the characters of words that the index knows by their positions."""

import re
from collections.abc import Sequence
from itertools import islice

from indexer.analysis.words import word_pattern
from indexer.search.results import Span

Matches = tuple[Sequence[int], Sequence[int]]
"""The positions of the matches in one text, ascending, and their widths in words."""

_WESTERN = re.compile("[\x00-\xff\u2010-\u2064\u20a0-\u20bf\u2190-\u2300\u2500-\u25ff]*+")
"""Latin-1, and the commonest punctuation and signs."""
_MASK = bytes(ord("x" if re.match(r"\w", chr(code)) else " ") for code in range(256))


class WordSpans:
    """Words are found by their pattern. In Western text, splitting a mask of it finds them several times faster."""

    __slots__ = ("_mask", "least_step", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        is_western = text.isascii() or _WESTERN.fullmatch(text)
        is_plain = (
            is_western and "#" not in text and ("+" not in text or "++" not in text)
        )  # these may end a word
        self._mask = text.encode("latin-1", "replace").translate(_MASK) + b" " if is_plain else b""
        self.least_step = 2 if is_western else 1
        """The characters of a word and its gap, or of a word in a script without spaces."""

    def count(self, start: int, stop: int) -> int:
        if self._mask:
            return len(self._mask[start:stop].split())
        return len(word_pattern(self.text).findall(self.text, start, stop))

    def span(self, at: int, passed: int, width: int) -> Span | None:
        """Where `width` words lie, or as many as there are, after `passed` others from character `at` on."""
        if not (mask := self._mask):
            words = list(islice(word_pattern(self.text).finditer(self.text, at), passed, passed + width))
            return (words[0].start(), words[-1].end()) if words else None
        parts = mask[at:].split(None, passed)
        if len(parts) <= passed:
            return None
        begin = last = len(mask) - len(parts[-1])
        if width > 1:
            last = len(mask) - len(parts[-1].split(None, width - 1)[-1])
        return begin, mask.index(32, last)

    def spans(self, at: int, stop: int, position: int, matches: Matches, shift: int = 0) -> list[Span]:
        """Where the matches lie before `stop`, if the word at `position` is the first from character `at` on.

        Those that touch are joined. All are moved by `shift`.
        """
        spans: list[Span] = []
        mask, size = self._mask, len(self._mask)
        for first, width in zip(*matches, strict=True):
            if first + width <= position:
                continue
            passed = first - position
            if passed < 0:  # it overlaps the last
                passed, width = 0, width + passed
            if at + passed * self.least_step >= stop:
                break
            if mask and width == 1:  # as `span` does it; a call would take as long again
                parts = mask[at:].split(None, passed)
                begin = size - len(parts[-1]) if len(parts) > passed else stop
                end = mask.find(32, begin)
            else:
                begin, end = self.span(at, passed, width) or (stop, stop)
            if begin >= stop:
                break
            begin = spans.pop()[0] if spans and (begin == at or first < position) else begin + shift
            at, position = end, position + passed + width
            spans.append((begin, (at if at < stop else stop) + shift))
        return spans
