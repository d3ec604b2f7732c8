"""Chooses the whole sentences around some words of a text, in any script. For texts, see `indexer.kernels.words`.

A text `is_wrapped` if its lines are broken to fit the paper. It `opens` and `ends` if its ends are those of sentences.
"""

import numpy as np

from indexer.kernels.kernel import Ints, UInt16s, UInt32s, kernel, subroutine
from indexer.kernels.words import (
    ALPHANUMERIC,
    CLOSER,
    DIGIT,
    FINISHING,
    FULL_STOP,
    LOWER,
    PAUSE,
    SPACE,
    STOP,
    code_at,
    end_of_run,
    has,
    next_word,
    span_of,
    write_spans,
)

WHOLE = -1 << 32
"""The room of a text that is not to be cut."""
CUT = 2
"""The characters that mark a cut sentence: an ellipsis and a space."""
_COLUMNS = 11
_LINE_END, _BLANK, _DOT, _OPEN, _CLOSE = map(ord, "\n .[]")
_A, _Z, _SMALL_A, _SMALL_Z = map(ord, "AZaz")
_ABBREVIATIONS = tuple(int.from_bytes(word) for word in b"vs ca cf Mrs Sra Fig bzw vgl Prof".split())
_LONGEST_ABBREVIATION = 4
_FULL_LINE = 45
"""In wrapped text, only a shorter line ends a sentence."""
_LONGEST_GAP = 12
_PAUSE_REACH = 30
_LABEL = 0.3
"""What is shorter than this share of the room says too little alone. A paragraph then gets the next one, and a
heading gets part of a sentence that is too long."""
_ENOUGH = 0.8
"""Sentences that fill less than this share of the room get the one before them, if that fits."""


@subroutine
def _first(text: UInt32s, classes: UInt16s, start: int, stop: int, flags: int) -> int:
    for at in range(max(start, 0), min(stop, len(text))):
        if classes[text[at]] & flags:
            return at
    return -1


@subroutine
def _line_start(text: UInt32s, at: int) -> int:
    while at and text[at - 1] != _LINE_END:
        at -= 1
    return at


@subroutine
def _line_end(text: UInt32s, at: int) -> int:
    while at < len(text) and text[at] != _LINE_END:
        at += 1
    return at


@subroutine
def _is_abbreviation(text: UInt32s, classes: UInt16s, dot: int) -> bool:
    """Whether a dot follows an initial, a short number (`3.`, `27.4.`) or a title."""
    start = dot
    while dot - start <= _LONGEST_ABBREVIATION and has(text, classes, start - 1, ALPHANUMERIC):
        start -= 1
    if dot - start == 2:
        if has(text, classes, start, DIGIT) and has(text, classes, start + 1, DIGIT):
            return code_at(text, start - 1) in (0, _BLANK, _DOT, _LINE_END)
        if _A <= text[start] <= _Z and _SMALL_A <= text[start + 1] <= _SMALL_Z:
            return True
    word = 0
    for at in range(start, dot):
        word = word << 8 | min(code_at(text, at), 255)
    return dot - start == 1 or word in _ABBREVIATIONS


@subroutine
def _after_gap(text: UInt32s, classes: UInt16s, at: int, is_wrapped: bool) -> int:
    """Where the next sentence begins, if this character ends one; else -1."""
    if text[at] == _LINE_END:
        goes_on = is_wrapped and (
            at - _line_start(text, at) >= _FULL_LINE or _SMALL_A <= code_at(text, at + 1) <= _SMALL_Z
        )
        return -1 if goes_on else at + 1
    if classes[text[at]] & FULL_STOP:
        at = end_of_run(text, classes, at, FULL_STOP | CLOSER)
        return at + 1 if has(text, classes, at, SPACE) else at
    if not classes[text[at]] & STOP or (text[at] == _DOT and _is_abbreviation(text, classes, at)):
        return -1
    at = end_of_run(text, classes, at + 1, CLOSER)
    while code_at(text, at) == _OPEN:  # the numbers of footnotes
        after = end_of_run(text, classes, at + 1, DIGIT)
        if after == at + 1 or code_at(text, after) != _CLOSE:
            break
        at = after + 1
    is_gap = code_at(text, at) == _LINE_END or (
        code_at(text, at) == _BLANK and not has(text, classes, at + 1, LOWER)
    )
    return at + 1 if is_gap else -1


@subroutine
def _last_start(
    text: UInt32s, classes: UInt16s, least: int, most: int, is_wrapped: bool, opens: bool, ends: bool
) -> int:
    """Where the last sentence begins that does so between these characters; -1 if none does."""
    if ends and most >= len(text):
        return len(text)
    for at in range(min(most, len(text)) - 1, max(least - _LONGEST_GAP, 0) - 1, -1):
        if classes[text[at]] & (STOP | FULL_STOP):
            start = _after_gap(text, classes, at, is_wrapped)
            if max(least, 0) <= start <= most:
                return start
    return 0 if opens and least <= 0 else -1


@subroutine
def _pause_before(text: UInt32s, classes: UInt16s, least: int, most: int) -> int:
    """Where to cut the text, between words if that loses little."""
    for at in range(min(most, len(text) - 1), max(least, most - _PAUSE_REACH) - 1, -1):
        if classes[text[at]] & PAUSE:
            return at
    return min(most, len(text))


@subroutine
def _part_of_sentence(
    text: UInt32s, classes: UInt16s, begin: int, end: int, room: int, start: int, is_wrapped: bool, ends: bool
) -> tuple[int, int, bool, bool]:
    """`start` is the sentence's, or -1 if that is out of sight."""
    stop, earliest = len(text) if ends else 0, begin - room // 2
    for at in range(end, min(begin + room, len(text))):
        after = _after_gap(text, classes, at, is_wrapped)
        if 0 <= after <= begin + room:
            stop = after
            break
    if stop:
        earliest = min(earliest, stop - room)
    earliest = max(earliest, end - room, 0)
    cuts_start = start < earliest
    if cuts_start:
        start = max(earliest, _first(text, classes, earliest, min(begin, earliest + _PAUSE_REACH), PAUSE) + 1)
    if stop and stop - start <= room:
        return start, stop, cuts_start, False
    return start, _pause_before(text, classes, end, start + room), cuts_start, True


@subroutine
def _within_paragraph(text: UInt32s, classes: UInt16s, start: int, end: int, stop: int, room: int) -> int:
    """Stops at the end of the paragraph, unless that is short and a finished one follows it."""
    for at in range(end, stop - 1):
        if text[at] == _LINE_END and has(text, classes, at - 1, FINISHING):
            is_followed = _first(text, classes, at + 1, min(_line_end(text, at + 1), stop), FINISHING) >= 0
            return stop if is_followed and at + 1 - start < _LABEL * room else at + 1
    return stop


@subroutine
def _sentences_around(
    text: UInt32s,
    classes: UInt16s,
    begin: int,
    end: int,
    room: int,
    is_wrapped: bool,
    opens: bool,
    ends: bool,
) -> tuple[int, int, bool, bool]:
    """The start and stop of at most `room` characters that hold the focus, and whether each cuts a sentence."""
    if end - begin > room:
        return begin, min(end, begin + room + 2 * CUT), False, False
    if not is_wrapped:  # most often the focus is in a short paragraph, which is shown whole
        start, stop = _line_start(text, begin), _line_end(text, end)
        is_whole = (start > 0 or opens) and stop < len(text) and code_at(text, stop - 1) == _DOT
        if is_whole and _LABEL * room <= stop - start <= room:
            return start, stop, False, False
    start, stop = _last_start(text, classes, end - room, begin, is_wrapped, opens, ends), -1
    if start >= 0:
        stop = _last_start(text, classes, end, start + room, is_wrapped, opens, ends)
    if stop < 0:
        return _part_of_sentence(text, classes, begin, end, room, start, is_wrapped, ends)
    if not is_wrapped:
        stop = _within_paragraph(text, classes, start, end, stop, room)
    if start and stop - start < _ENOUGH * room and (is_wrapped or text[start - 1] != _LINE_END):
        earlier = _last_start(text, classes, stop - room, start - 1, is_wrapped, opens, ends)
        start = start if earlier < 0 else earlier
    if (
        stop - start < _LABEL * room
        and stop < len(text)
        and _first(text, classes, stop - 3, stop, FINISHING) < 0
    ):
        return start, _pause_before(text, classes, stop, start + int(_ENOUGH * room)), False, True
    return start, stop, False, False


@subroutine
def _position_at(text: UInt32s, classes: UInt16s, start: int, begin: int, position: int) -> int:
    """The position of the first word from `start` on, given that of the word at `begin`."""
    word, word_end = next_word(text, classes, start)
    while word < begin:
        position -= 1
        word, word_end = next_word(text, classes, word_end)
    return max(position, 0)


@kernel
def excerpts(texts: UInt32s, classes: UInt16s, wanted: Ints, places: Ints, widths: Ints) -> tuple[Ints, Ints]:
    """For each of some texts, which follow each other: the sentences around its focus, in `room` characters.

    `wanted` has a row for each. Its matches are those from `first_row` to `stop_row`. Its focus is `width` words
    at `position`, after `passed` others from character `at` on. Gives a table, and the ends of all matches as they
    are shown. A row has where the focus begins, the start and the stop, whether each of these cuts a sentence, and
    which of those pairs of ends are its own.
    """
    table, spans = np.empty((len(wanted) // _COLUMNS, 7), np.int64), np.empty(2 * len(texts), np.int64)
    count = 0
    for n in range(len(table)):
        size, room, first_row, stop_row, position, width, at, passed, is_wrapped, opens, ends = wanted[
            n * _COLUMNS : (n + 1) * _COLUMNS
        ]
        text, texts = texts[:size], texts[size:]
        begin, start, stop, cuts_start, cuts_stop = 0, 0, len(text), False, False
        if room != WHOLE:
            begin, end = span_of(text, classes, at, passed, width)
            start, stop, cuts_start, cuts_stop = _sentences_around(
                text, classes, begin, end, room, is_wrapped > 0, opens > 0, ends > 0
            )
        while stop > start and has(text, classes, stop - 1, SPACE):
            stop -= 1
        position, rows = _position_at(text, classes, start, begin, position), slice(first_row, stop_row)
        own = spans[count:]
        own = own[: write_spans(text, classes, start, stop, position, places[rows], widths[rows], own)]
        for end_number in range(len(own)):
            own[end_number] += (CUT if cuts_start else 0) - start
        row = table[n]
        row[0], row[1], row[2], row[3], row[4] = begin, start, stop, cuts_start, cuts_stop
        row[5], row[6], count = count // 2, (count + len(own)) // 2, count + len(own)
    return table, spans[:count]
