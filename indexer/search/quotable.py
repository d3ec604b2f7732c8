"""Finds the runs of whole sentences in a page that might answer a question."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from indexer.index.arrays import Array
from indexer.index.stored_fields import MARK_STEP
from indexer.search.excerpts import Source, excerpts
from indexer.search.matched_page import MatchedPage, Stretch
from indexer.search.results import Span
from indexer.search.snippets import WRAPPED_TYPES
from indexer.search.word_spans import word_span

MAX_LENGTH = 360
_LEAST_WORDS = 5
_PLACES_BY_WORDS, _PLACES_BY_MEANING = 2, 3
_NEAR = 15
"""Words within which matches count as standing together."""
_IN_A_ROW, _PLACE, _SHORT_PAGE = 4, 80, 250
"""All in words."""
_READ = 2000
"""Bytes on each side of a place."""
_LONGEST_HEADING = 150
_STATEMENT = re.compile(r"[.!。！।۔][\"'”’»)」）]*(?:\[\d+\])*$")


class Passage(NamedTuple):
    sentences: Stretch
    heading: Stretch | None
    """The line above it, if that is a heading or a question."""
    opens_paragraph: bool


def quotable_passages(page: MatchedPage, nearest: Span | None) -> list[Passage]:
    """Where most of the query's words stand, and in the bytes that are `nearest` in meaning."""
    offsets = list(places_of_words(page, _PLACES_BY_WORDS))
    if nearest:
        start = max(nearest[0], page.stored.preamble_size)
        lines = re.finditer(rb"[^\n]{20,}", page.stored.body(start, max(start, nearest[1])))
        offsets += [start + line.start() for line in lines][:_PLACES_BY_MEANING]
    return list(dict.fromkeys(filter(None, (_passage_at(page, offset) for offset in offsets))))


def has_one_place(page: MatchedPage, share: float) -> bool:
    """Whether the page is short, or has this share of the query's weight in one place only.

    The words of its title count as standing everywhere.
    """
    if len(page.stored.marks()) * MARK_STEP <= _SHORT_PAGE:
        return True
    positions = page.positions[_held_near(page, page.title_terms) >= share - 1e-6]
    return page.share(page.title_terms) < share and len(positions) > 0 and bool(np.ptp(positions) < _PLACE)


def _held_near(page: MatchedPage, everywhere: Array) -> Array:
    """For each match, the share of the query's weight that stands near it."""
    positions, held = page.positions, np.zeros(len(page.positions))
    for term in page.shares.nonzero()[0].tolist():
        starts, stops = positions[page.terms == term].searchsorted((positions - _NEAR, positions + _NEAR))
        held += page.shares[term] * ((starts < stops) | (term in everywhere))
    held *= (page.shares[page.terms] > 0) & (positions >= page.stored.preamble_words)
    return held


def places_of_words(page: MatchedPage, count: int) -> Iterator[int]:
    """The bytes of the body at which most of the query's words stand together, the best first.

    Among equal places, those win where matches follow each other, as they do if the page asks the question.
    """
    positions, held = page.positions, _held_near(page, page.title_terms[:0])
    starts, stops = positions.searchsorted((positions - _IN_A_ROW, positions + _IN_A_ROW + 1))
    held += (held > 0) * ((stops - starts) / 100 + page.shares[page.terms] / 1000)
    for _ in range(count):
        if not held.any():
            break
        position = int(positions[held.argmax()])
        held[abs(positions - position) <= 2 * _NEAR] = 0
        mark, passed = divmod(position, MARK_STEP)
        text = page.stored.body(page.stored.mark(mark), page.stored.mark(mark + 1)).decode(errors="ignore")
        if span := word_span(text, passed):
            yield page.stored.mark(mark) + len(text[: span[0]].encode())


def _passage_at(page: MatchedPage, offset: int) -> Passage | None:
    """The sentences at a byte of the body. At a heading or a question, those that follow it."""
    stored, is_wrapped = page.stored, page.record.type in WRAPPED_TYPES
    first = max(offset - _READ, stored.preamble_size)
    before = stored.body(first, offset).decode(errors="ignore")
    text, at = before + stored.body(offset, offset + _READ).decode(errors="ignore"), len(before)

    def stretch(start: int, stop: int) -> Stretch:
        return page.stretch(text[start:stop], offset - len(before.encode()) + len(text[:start].encode()))

    start, stop = (0, len(text)) if is_wrapped else _line_at(text, at)
    if _is_heading(text[start:stop]) and not is_wrapped:
        start, stop = _line_at(text, at := stop + 1)
    if at >= stop or page.record.max_snippet == 0:
        return None
    above = _line_at(text, start - 1) if start else (0, 0)
    room = min(MAX_LENGTH, MAX_LENGTH if page.record.max_snippet is None else page.record.max_snippet)
    opens, ends = (
        start > 0 or first == stored.preamble_size,
        stop < len(text) or offset + _READ >= stored.size,
    )
    source = Source(text[start:stop], room, at=at - start, is_wrapped=is_wrapped, opens=opens, ends=ends)
    (excerpt,) = excerpts([source])
    sentences = stretch(start + excerpt.start, start + excerpt.stop)
    is_cut = excerpt.cuts_start or excerpt.cuts_stop
    is_whole = not is_cut and len(sentences.text) <= room and _STATEMENT.search(sentences.text)
    if not is_whole or sentences.stop - sentences.first < _LEAST_WORDS or sentences.text[0].islower():
        return None
    heading = stretch(*above) if _is_heading(text[slice(*above)]) else None
    return Passage(sentences, heading, excerpt.start == 0)


def _line_at(text: str, at: int) -> Span:
    stop = text.find("\n", at)
    return text.rfind("\n", 0, at) + 1, len(text) if stop < 0 else stop


def _is_heading(line: str) -> bool:
    return 0 < len(line) <= _LONGEST_HEADING and not _STATEMENT.search(line)
