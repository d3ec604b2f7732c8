"""Chooses the whole sentences around a place in a text, in any script."""

import re

from indexer.search.results import Span

_CLOSERS = "\"'”’“»«)\\]」』）"
# No sentence ends in an initial, a short number (`3.`, `27.4.`) or a title, nor goes on in lower case.
_NO_ABBREVIATION = (
    r"(?<!\b\w\.)(?<![ .\n]\d\d\.)(?<!^\d\d\.)(?<!\b[A-Z][a-z]\.)(?<!\b(?:vs|ca|cf)\.)"
    r"(?<!\b(?:Mrs|Sra|Fig|bzw|vgl)\.)(?<!\bProf\.)"
)
_FULL_STOPS = "。！？｡।॥؟۔։።။។"
"""These need no space after them."""
_STOP = (
    rf"(?<=[.!?]){_NO_ABBREVIATION}[{_CLOSERS}]*+(?:\[\d+\])*+(?: (?![a-zß-ÿа-яά-ώ])|\n)"
    rf"|(?<=[{_FULL_STOPS}])[{_FULL_STOPS}{_CLOSERS}]*+\s?"
)
_GAP = re.compile(rf"[.!?\n{_FULL_STOPS}](?:(?<=\n)|{_STOP})")
_GAP_IF_WRAPPED = re.compile(rf"[.!?\n{_FULL_STOPS}](?:(?<=\n)(?<![^\n]{{45}}\n)(?![a-z])|{_STOP})")
"""Where lines are broken to fit the paper, only a short one ends a sentence."""
_FINISHED = re.compile("[.。।]")
_PARAGRAPH_END = re.compile("\n(?<=[.。।]\n)")
_FINISHED_LINE = re.compile(".*[.。।]")
_LONGEST_GAP = 12
_PAUSES = " \n，、；"
_LABEL = 0.3
"""What is shorter than this share of the room says too little alone. A paragraph then gets the next one, and a
heading gets part of a sentence that is too long."""
_ENOUGH = 0.8
"""Sentences that fill less than this share of the room get the one before them, if that fits."""


def sentences_around(
    text: str, focus: Span, room: int, is_wrapped: bool, opens: bool, ends: bool
) -> tuple[int, int, bool, bool]:
    """The start and stop of at most `room` characters that hold the focus, and whether each cuts a sentence.

    `opens` and `ends` say whether `text` begins and ends with a sentence.
    """
    begin, end = focus
    if not is_wrapped:  # most often the focus is in a short paragraph, which is shown whole
        start, stop = text.rfind("\n", 0, begin) + 1, text.find("\n", end)
        if (start or opens) and _LABEL * room <= stop - start <= room and text[stop - 1] == ".":
            return start, stop, False, False
    gap = _GAP_IF_WRAPPED if is_wrapped else _GAP
    # Looking for one character is many times faster than looking for a pattern.
    stops = text.replace(".", "\n").replace("!", "\n").replace("?", "\n")
    if not text.isascii():
        for sign in _FULL_STOPS:
            stops = stops.replace(sign, "\n")

    def last_start(least: int, most: int) -> int:
        """Where the last sentence begins that does so between these characters; -1 if none does."""
        if ends and most >= len(text):
            return len(text)
        at = most
        while (at := stops.rfind("\n", least - _LONGEST_GAP if least > _LONGEST_GAP else 0, at)) >= 0:
            if (found := gap.match(text, at)) and least <= (start := found.end()) <= most:
                return start
        return 0 if opens and least <= 0 else -1

    start = last_start(end - room, begin)
    stop = last_start(end, start + room) if start >= 0 else -1
    if stop < 0:
        found = gap.search(text, end, begin + room)
        return _part_of_sentence(text, focus, room, start, found.end() if found else len(text) if ends else 0)
    if not is_wrapped and (paragraph := _PARAGRAPH_END.search(text, end, stop - 1)):
        after = paragraph.end()
        if after - start >= _LABEL * room or not _FINISHED_LINE.match(text, after, stop):
            stop = after
    if start and stop - start < _ENOUGH * room and (is_wrapped or text[start - 1] != "\n"):
        earlier = last_start(stop - room, start - 1)
        start = start if earlier < 0 else earlier
    if stop - start < _LABEL * room and stop < len(text) and not _FINISHED.search(text, stop - 3, stop):
        return start, _pause_before(text, stop, start + int(_ENOUGH * room)), False, True
    return start, stop, False, False


def _part_of_sentence(
    text: str, focus: Span, room: int, start: int, stop: int
) -> tuple[int, int, bool, bool]:
    """`start` is -1 and `stop` is 0 if they are out of sight."""
    begin, end = focus
    earliest = begin - room // 2
    if stop:
        earliest = min(earliest, stop - room)
    earliest = max(earliest, end - room, 0)
    cuts_start = start < earliest
    if cuts_start:
        pauses = (text.find(pause, earliest, min(begin, earliest + 30)) + 1 for pause in _PAUSES)
        start = min(filter(None, pauses), default=earliest)
    if stop and stop - start <= room:
        return start, stop, cuts_start, False
    return start, _pause_before(text, end, start + room), cuts_start, True


def _pause_before(text: str, least: int, most: int) -> int:
    """Where to cut the text, between words if that loses little."""
    pause = max(text.rfind(pause, max(least, most - 30), most + 1) for pause in _PAUSES)
    return pause if pause >= 0 else min(most, len(text))
