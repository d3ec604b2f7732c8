"""Finds the characters of words that the index knows by their positions.

A text is an array of code points, and `classes` has the flags below for each code point that is in it. Words are
those of `indexer.analysis.words.word_pattern`, which gives no place to begin counting from and is too slow here.
"""

import numpy as np

from indexer.kernels.kernel import Ints, UInt16s, UInt32s, first_at_least, kernel, subroutine
from indexer.kernels.postings import POSITION

KNOWN, ALPHANUMERIC, SPACED, UNSPACED, MARK, VOICING = 1, 2, 4, 8, 16, 32
DIGIT, SPACE, STOP, FULL_STOP, FINISHING, CLOSER, LOWER, PAUSE = 64, 128, 256, 512, 1024, 2048, 4096, 8192
_PLUS, _HASH = ord("+"), ord("#")


@subroutine
def code_at(text: UInt32s, at: int) -> int:
    """0 outside the text."""
    return np.int64(text[at]) if 0 <= at < len(text) else 0  # type: ignore[return-value]


@subroutine
def has(text: UInt32s, classes: UInt16s, at: int, flags: int) -> bool:
    return 0 <= at < len(text) and classes[text[at]] & flags != 0


@subroutine
def end_of_run(text: UInt32s, classes: UInt16s, at: int, flags: int) -> int:
    while at < len(text) and classes[text[at]] & flags:
        at += 1
    return at


@subroutine
def next_word(text: UInt32s, classes: UInt16s, at: int) -> tuple[int, int]:
    """The first word from a character on. If there is none, both its ends are the text's."""
    while at < len(text) and not classes[text[at]] & (SPACED | UNSPACED):
        at += 1
    if at >= len(text):
        return len(text), len(text)
    if classes[text[at]] & UNSPACED:
        return at, end_of_run(text, classes, at + 1, MARK | VOICING)
    end = end_of_run(text, classes, at, SPACED | MARK)
    signs = 1 if code_at(text, end) == _HASH else 0
    if code_at(text, end) == _PLUS and code_at(text, end + 1) == _PLUS:
        signs = 2
    if signs and (
        has(text, classes, end + signs, ALPHANUMERIC) or code_at(text, end + signs) in (_PLUS, _HASH)
    ):
        signs = 0
    return at, end + signs


@subroutine
def span_of(text: UInt32s, classes: UInt16s, at: int, passed: int, width: int) -> tuple[int, int]:
    """Where `width` words lie, or as many as there are, after `passed` others from character `at` on."""
    begin = end = min(max(at, 0), len(text))  # these numbers come from files
    for _ in range(min(passed, len(text)) + 1):
        begin, end = next_word(text, classes, end)
    for _ in range(width - 1):
        following, following_end = next_word(text, classes, end)
        if following < len(text):
            end = following_end
    return begin, end


@subroutine
def write_spans(
    text: UInt32s, classes: UInt16s, at: int, stop: int, position: int, places: Ints, widths: Ints, out: Ints
) -> int:
    """Writes where matches begin and end before `stop`, and returns how many numbers that took.

    The word at `position` is the first from character `at` on. Matches that touch are joined. `places` are
    ascending, and in one slot. One with no width is not written. `out` needs room for two numbers a word.
    """
    if not len(places):
        return 0
    place = places[0] & ~POSITION | position
    row, matched_until, count = first_at_least(places, 0, len(places), place), place, 0
    while row < len(places) or place < matched_until:
        begin, end = next_word(text, classes, at)
        if begin >= stop:
            break
        goes_on = place < matched_until or (count > 0 and out[count - 1] == begin)
        while row < len(places) and places[row] <= place:
            matched_until, row = max(matched_until, places[row] + widths[row]), row + 1
        if place < matched_until:
            if not goes_on:
                out[count], count = begin, count + 2
            out[count - 1] = min(end, stop)
        at, place = end, place + 1
    return count


@kernel
def first_unknown(text: UInt32s, classes: UInt16s) -> int:
    """A code point of the text that has no flags yet, or -1."""
    for at in range(len(text)):
        if not classes[text[at]]:
            return code_at(text, at)
    return -1


@kernel
def word_span(text: UInt32s, classes: UInt16s, at: int, passed: int, width: int) -> tuple[int, int]:
    return span_of(text, classes, at, passed, width)
