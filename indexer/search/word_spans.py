"""Hands a text to the kernels that find its words and sentences."""

import re
from codecs import utf_32_le_encode
from functools import cache
from typing import TypeAlias

import numpy as np

from indexer.analysis.words import SPACED_LETTER, VOICING_MARKS, word_marks
from indexer.index.arrays import Array
from indexer.kernels import words
from indexer.search.results import Span

Matches: TypeAlias = tuple[Array, Array]
"""The places of the matches in some texts, ascending, and their widths in words."""

_PATTERNS = {
    words.KNOWN: "(?s).",
    words.ALPHANUMERIC: r"\w",
    words.SPACED: SPACED_LETTER,
    words.UNSPACED: rf"(?!{SPACED_LETTER})[^\Wʼ]",
    words.VOICING: f"[{VOICING_MARKS}]",
    words.DIGIT: r"\d",
    words.SPACE: r"\s",
    words.STOP: "[.!?\n]",
    words.FULL_STOP: "[。！？｡।॥؟۔։።။។]",  # these need no space after them
    words.FINISHING: "[.。।]",
    words.CLOSER: "[\"'”’“»«)\\]」』）]",
    words.LOWER: "[a-zß-ÿа-яά-ώ]",
    words.PAUSE: "[ \n，、；]",
}
_BLOCK = 128
CLASSES = np.zeros(0x110000, np.uint16)
"""The flags of each code point. A block of them is worked out when a text first has one."""


@cache
def _learn(block: int) -> None:
    characters = "".join(map(chr, range(block * _BLOCK, (block + 1) * _BLOCK)))
    flags = np.zeros(_BLOCK, np.uint16)
    for flag, pattern in _PATTERNS.items():
        flags[[found.start() for found in re.finditer(pattern, characters)]] |= flag
    if block:
        flags[[character in word_marks() for character in characters]] |= words.MARK
    CLASSES[block * _BLOCK : (block + 1) * _BLOCK] = flags


def code_points(text: str) -> Array:
    """The text for a kernel. CLASSES then has all its characters."""
    codes = np.frombuffer(utf_32_le_encode(text, "surrogatepass")[0], np.uint32)
    _learn(0)
    while not text.isascii() and (unknown := words.first_unknown(codes, CLASSES)) >= 0:
        _learn(unknown // _BLOCK)
    return codes


def word_span(text: str, passed: int, width: int = 1) -> Span | None:
    """Where `width` words lie, or as many as there are, after `passed` others."""
    begin, end = words.word_span(code_points(text), CLASSES, 0, passed, width)
    return (begin, end) if begin < len(text) else None
