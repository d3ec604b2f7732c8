"""Picks each hit's best passage and marks the matches in it.

Both go by the positions that matched, so whatever the index found is marked: variants, phrases, parts.
"""

import re
from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from indexer.analysis.words import UNSPACED, WORD
from indexer.index.arrays import Array
from indexer.index.document import Record
from indexer.index.postings import LENGTH_SHIFT, LINE_SHIFT, SLOTS
from indexer.index.stored import MARK_STEP, Stored
from indexer.schema import FIELD_NUMBERS
from indexer.search.matching import Places
from indexer.search.results import Span

_WINDOW = 18
"""Words within which matches count as one passage."""
_LEAD = 8
_WORDS, _UNSPACED_WORDS = 32, 90
_MAX_CHARACTERS = 320
_MAX_BYTES = 1 << 16
_SENTENCE_END = re.compile(r"[.!?]\s|[\n。！？]")
_LONG_GAP = re.compile(r"(\W{12})\W+")
_TITLE, _DESCRIPTION, _BODY = (FIELD_NUMBERS[name] for name in ("title", "description", "body"))

Matches = list[tuple[int, int]]
"""The position and width of each match in a text, ascending."""


class Snippet(NamedTuple):
    text: str
    highlights: list[Span]
    title_highlights: list[Span]
    anchor: str


def snippets(
    documents: Array, stored: list[tuple[Stored, Record]], places: Places, term_weights: Array
) -> list[Snippet]:
    slots = (
        documents[:, None] * SLOTS + [_TITLE, _TITLE + 1, _DESCRIPTION, _DESCRIPTION + 1, _BODY, _BODY + 1]
    ) << 32
    worth = _window_worth(places, term_weights)
    made = []
    for (page, record), bounds in zip(stored, places.places.searchsorted(slots).tolist(), strict=True):
        in_title, in_description, in_body = map(slice, bounds[::2], bounds[1::2])
        title_highlights = []
        if in_title.start < in_title.stop:
            # Only a title's first line is the title as it is shown.
            first_line = [m for m in _matches(places, in_title) if m[0] < 1 << LINE_SHIFT]
            matches = [(position % (1 << LENGTH_SHIFT), width) for position, width in first_line]
            title_highlights = _marked(WORD.split(record.title), 0, matches)[1]
        if in_body.start < in_body.stop:
            best = in_body.start + int(worth[in_body].argmax())
            nearby = slice(max(in_body.start, best - _LEAD), min(in_body.stop, best + _UNSPACED_WORDS))
            text, highlights, anchor = _from_body(page, _matches(places, nearby), best - nearby.start)
        elif record.description:
            matches = _matches(places, in_description)
            text, highlights = _excerpt(
                record.description, 0, matches, matches[0][0] if matches else 0, False
            )
            anchor = ""
        else:
            text, highlights, anchor = _from_body(page, [], 0)
        made.append(Snippet(text, highlights, title_highlights, anchor))
    return made


def _matches(places: Places, chosen: slice) -> Matches:
    return list(
        zip((places.places[chosen] & 0xFFFFFFFF).tolist(), places.widths[chosen].tolist(), strict=True)
    )


def _window_worth(places: Places, term_weights: Array) -> Array:
    """For the window that opens at each match: the weight of the terms in it, the nearer and more exact the better."""
    if len(term_weights) == 1:
        return places.weights
    worth = np.zeros(len(places.places))
    for term in term_weights.argsort()[-8:].tolist():
        own = (places.terms == term).nonzero()[0]
        if len(own):
            following = own.take(own.searchsorted(np.arange(len(worth))), mode="clip")
            distances = places.places[following] - places.places
            inside = (distances >= 0) & (distances < _WINDOW)
            worth += inside * term_weights[term] * (2 + places.weights[following] - distances / _WINDOW)
    return worth


def _from_body(page: Stored, matches: Matches, best: int) -> tuple[str, list[Span], str]:
    focus = matches[best][0] if matches else 0
    first_mark = max(0, focus - _LEAD) // MARK_STEP
    start = page.mark(first_mark) if first_mark else 0
    stop = min(page.mark((focus + _UNSPACED_WORDS) // MARK_STEP + 1), start + _MAX_BYTES)
    text = page.body(start, stop).decode(errors="ignore")
    excerpt, highlights = _excerpt(text, first_mark * MARK_STEP, matches, focus, stop < page.size)
    if not matches:
        return excerpt, highlights, ""
    before_focus = "".join(WORD.split(text, focus - first_mark * MARK_STEP + 1)[:-2])
    return excerpt, highlights, page.anchor_before(start + len(before_focus.encode()))


def _excerpt(text: str, first: int, matches: Matches, focus: int, goes_on: bool) -> tuple[str, list[Span]]:
    """Some words around position `focus` of a text that begins at position `first`."""
    wanted = _WORDS if text.isascii() or not UNSPACED.search(text) else _UNSPACED_WORDS
    # Gaps and words by turns: word n is parts[2 * n + 1].
    parts = WORD.split(text, focus - first + wanted)
    start = focus = min(focus - first, len(parts) // 2)
    while start > max(0, focus - _LEAD) and not _SENTENCE_END.search(parts[2 * start]):
        start -= 1
    opens = first + start == 0 or _SENTENCE_END.search(parts[2 * start])
    stop = min(start + wanted, len(parts) // 2)
    shown = parts[2 * start : 2 * stop + 1]
    while len("".join(shown[1:-1])) > _MAX_CHARACTERS and len(shown) > 2 * (focus - start) + 3:
        del shown[-2:]
    cut = goes_on or len(shown) < len(parts) - 2 * start or WORD.search(parts[-1])
    shown[0] = (re.split(r"[\s。！？]", shown[0])[-1] if opens else "… ") if len(shown) > 1 else ""
    shown[-1] = " …" if cut else shown[-1].rstrip()
    return _marked(shown, first + start, matches)


def _marked(parts: list[str], first: int, matches: Matches) -> tuple[str, list[Span]]:
    """Joins gaps and words, the first word being at position `first`, and says where the matches then lie."""
    text, done = "", 0
    highlights: list[Span] = []
    for position, width in matches[bisect_left(matches, (first, 0)) :]:
        begin, end = (
            max(done, 2 * (position - first) + 1),
            min(2 * (position - first + width), len(parts) - 1),
        )
        if begin < end:
            text += _tidy("".join(parts[done:begin]))
            start = highlights.pop()[0] if highlights and highlights[-1][1] == len(text) else len(text)
            text += _tidy("".join(parts[begin:end]))
            highlights.append((start, len(text)))
            done = end
    return text + _tidy("".join(parts[done:])), highlights


def _tidy(text: str) -> str:
    return _LONG_GAP.sub(r"\1 ", re.sub(r"\s+", " ", text))
