"""Picks the passage of each hit that answers the query, and marks the matches in it.

Both go by the positions that matched, so whatever the index found is marked: variants, phrases, parts. Common words
help to choose the passage, but are not marked.
"""

import re
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
from msgspec import Struct

from indexer.index.arrays import Array
from indexer.index.stored_fields import MARK_STEP, StoredFields
from indexer.kernels.passages import rated_matches
from indexer.kernels.postings import POSITION
from indexer.kernels.sentences import CUT, WHOLE
from indexer.model.document import Record
from indexer.model.positions import LENGTH_SHIFT
from indexer.scoring.matching import Places
from indexer.search.excerpts import Excerpt, Source, excerpts
from indexer.search.results import Span
from indexer.search.text_fragments import text_fragment
from indexer.search.word_spans import word_span

MAX_LENGTH = 320
_ROOM = MAX_LENGTH - 2 * CUT
_ROOM_IF_DENSE = 200
"""For Chinese, Japanese and Korean, which say more with each character."""
_LONG_PAGE, _IF_DEFINING, _MAX_TRIED = 8000, 0.6, 8
"""In a page of more bytes, a rare word that opens a line needs only this share of the best match's worth."""
_FEW_WORDS = 0.5
"""A passage that has less than this share of the query's weight yields to the one that matches by meaning."""
_NEXT_TO_NOTHING = 0.05
"""One with less than this, such as a question word alone, yields to the description of a page found by its title."""
_NEAR_MARK = 2048
"""Bytes. The words from one mark to the next nearly always take fewer."""
WRAPPED_TYPES = frozenset(("pdf", "ps", "txt"))
_SHOWN_BY_BROWSERS = frozenset(("html", "txt"))
_DENSE = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")


class Snippet(Struct, frozen=True, gc=False):
    text: str
    highlights: list[Span]
    title_highlights: list[Span]
    fragment: str
    """What follows `#` in the address that opens the page at this passage; may be empty."""


def snippets(
    first_slots: Array,
    pages: list[tuple[StoredFields, Record]],
    places: Places,
    term_weights: Array,
    by_meaning: Sequence[Span | None] = (),
    rare_term: int | None = None,
    common_terms: Sequence[int] = (),
) -> list[Snippet]:
    """`by_meaning` gives for each page the bytes of its body that match best by meaning, if that is known.

    `rare_term` is the number of the query's heaviest term, if few pages have it. `common_terms` are numbers too.
    """
    preambles = np.array([page.preamble_words for page, _ in pages], np.int64)
    table, worth = rated_matches(*places[:3], term_weights, first_slots, preambles)
    marked_widths = places.widths
    if common_terms:
        is_marked = np.ones(len(term_weights), np.int64)
        is_marked[list(common_terms)] = 0
        marked_widths = marked_widths * is_marked.take(places.terms)
    rows, choice = table.tolist(), _Choice(places, worth, marked_widths, rare_term)
    chosen = [choice.source(*each) for each in zip_longest(pages, rows, by_meaning)]
    titles = {
        hit: Source(pages[hit][1].title, WHOLE, row[0], row[1], choice.line_start(row[0]))
        for hit, row in enumerate(rows)
        if row[0] < row[1]
    }
    found = excerpts([*titles.values(), *(source for source, _ in chosen)], (places.places, marked_widths))
    in_titles = {hit: excerpt.highlights for hit, excerpt in zip(titles, found, strict=False)}
    return [
        _snippet(pages[hit], *chosen[hit], excerpt, in_titles.get(hit, []))
        for hit, excerpt in enumerate(found[len(titles) :])
    ]


class _Choice:
    """Chooses the text of each hit's snippet. A row is that of a match among the places."""

    def __init__(self, places: Places, worth: Array, marked_widths: Array, rare_term: int | None) -> None:
        self._places, self._worth, self._marked_widths = places, worth, marked_widths
        self._place_of, self._width_of, self._worth_of = places.places.data, places.widths.data, worth.data
        self._rare_term = rare_term

    def line_start(self, row: int) -> int:
        """The position of the first word in the line of a match in a field of names."""
        return (self._place_of[row] & POSITION) >> LENGTH_SHIFT << LENGTH_SHIFT

    def source(
        self, hit: tuple[StoredFields, Record], rows: list[int], meant: Span | None
    ) -> tuple[Source, int | None]:
        """`rows` is the hit's row of `rated_matches`. If a link is to lead there, also gives `_from_body`'s byte."""
        (page, record), (title, title_end, about, about_end, body, body_end, best) = hit, rows
        if record.max_snippet == 0:
            return Source("", 0), None
        if self._rare_term is not None and body_end - body > 1 and page.size > _LONG_PAGE:
            best = self._defining(page, body, body_end, best)
        worth = self._worth_of[best] if best >= 0 else 0.0
        if meant and worth < _FEW_WORDS and (focus := self._by_meaning(page, body, body_end, meant)):
            return _from_body(page, record, body, body_end, *focus)
        if best >= 0 and not (worth < _NEXT_TO_NOTHING and self._marked_widths[title:title_end].any()):
            return _from_body(
                page, record, body, body_end, self._place_of[best] & POSITION, self._width_of[best]
            )
        if text := record.description:
            marked = self._marked_widths[about:about_end].nonzero()[0]
            first = self._place_of[about + marked[0]] & POSITION if len(marked) else 0
            return Source(text, _room(record, text), about, about_end, first, passed=first), None
        return _from_body(page, record, body, body_end, page.preamble_words, 1)[0], None

    def _defining(self, page: StoredFields, first_row: int, stop_row: int, best: int) -> int:
        """Prefers the match at which the rare word opens a line. There a table or a list explains it."""
        worth = self._worth
        rows = first_row + (self._places.terms[first_row:stop_row] == self._rare_term).nonzero()[0]
        rows = rows[worth[rows] >= _IF_DEFINING * worth[best]]
        for row in rows[(-worth[rows]).argsort(kind="stable")[:_MAX_TRIED]].tolist() if len(rows) > 1 else ():
            mark, passed = divmod(self._place_of[row] & POSITION, MARK_STEP)
            # From the mark before, which shows what precedes the word even if that is the first after its own.
            before = max(mark - 1, 0)
            text = page.body(page.mark(before), page.mark(mark + 1)).decode(errors="ignore")
            span = word_span(text, passed + (mark - before) * MARK_STEP)
            if span and text[span[0] - 1] == "\n":
                return int(row)
        return best

    def _by_meaning(
        self, page: StoredFields, first_row: int, stop_row: int, meant: Span
    ) -> tuple[int, int] | None:
        """The position and width of the best match among these bytes of the body, or else of their first word."""
        first, stop = (max(page.words_before(offset), page.preamble_words) for offset in meant)
        positions = self._places.places[first_row:stop_row] & POSITION
        low, high = (first_row + positions.searchsorted((first, stop))).tolist()
        if low < high and self._worth_of[best := low + int(self._worth[low:high].argmax())] >= _FEW_WORDS / 2:
            return self._place_of[best] & POSITION, self._width_of[best]
        return (first, 1) if first < stop else None


def _snippet(
    page: tuple[StoredFields, Record],
    source: Source,
    marked: int | None,
    excerpt: Excerpt,
    in_title: list[Span],
) -> Snippet:
    """`marked` is the byte of the body at which the source's character `at` lies, if a link is to lead there."""
    if excerpt.focus == len(source.text):  # it ends before the focus
        return Snippet("", [], in_title, "")
    passage, fragment = source.text[excerpt.start : excerpt.stop], ""
    if marked is not None:
        fragment = fragment_at(*page, marked + len(source.text[source.at : excerpt.focus].encode()), passage)
    text = passage.replace("\n", " ")
    if excerpt.cuts_start or excerpt.cuts_stop:
        text = f"{'… ' if excerpt.cuts_start else ''}{text}{' …' if excerpt.cuts_stop else ''}"
    return Snippet(text, excerpt.highlights, in_title, fragment)


def _from_body(
    page: StoredFields, record: Record, first_row: int, stop_row: int, position: int, width: int
) -> tuple[Source, int]:
    """The text around some words of the body, and the byte at which its words begin to be counted."""
    mark, passed = divmod(position, MARK_STEP)
    if position - passed <= page.preamble_words:
        marked, passed = page.preamble_size, position - page.preamble_words
    else:
        marked = page.mark(mark)
    reach = int(_ROOM * page.bytes_a_character())
    start = max(page.preamble_size, marked - reach)
    past_focus = _past_word(page, marked, passed, page.mark(mark + 1))
    stop = max(marked + reach + reach // 3, past_focus + reach // 2)
    opens, is_wrapped = start == page.preamble_size, record.type in WRAPPED_TYPES
    data = page.body(start, stop)
    if not is_wrapped and (line := data.rfind(10, 0, marked - start) + 1):
        data, start, opens = data[line:], start + line, True  # no earlier paragraph is shown
    text = data.decode("utf-8", "ignore")
    at = marked - start if len(text) == len(data) else len(data[: marked - start].decode("utf-8", "ignore"))
    room, ends = _room(record, text), stop >= page.size
    source = Source(text, room, first_row, stop_row, position, width, at, passed, is_wrapped, opens, ends)
    return source, marked


def _past_word(page: StoredFields, start: int, passed: int, next_mark: int) -> int:
    """A byte of the body that lies past the beginning of a word: the one after `passed` others from `start` on.

    The next mark does. But a huge word or a run of signs can put that megabytes away, so then the word is looked for.
    """
    stop = start + _NEAR_MARK
    while stop < next_mark and not word_span(page.body(start, stop).decode(errors="ignore"), passed):
        stop += 3 * (stop - start)
    return min(stop, next_mark)


def _room(record: Record, text: str) -> int:
    is_dense = not text.isascii() and len(text.encode()) > 1.8 * len(text) and _DENSE.search(text)
    room = _ROOM_IF_DENSE if is_dense else _ROOM
    return room if record.max_snippet is None else min(room, record.max_snippet - 2 * CUT)


def fragment_at(page: StoredFields, record: Record, offset: int, passage: str) -> str:
    """The fragment that opens a page at a passage, which holds this byte of the body."""
    anchor = page.anchor_before(offset)
    return anchor + text_fragment(passage) if record.type in _SHOWN_BY_BROWSERS else anchor


def link_to(url: str, fragment: str) -> str:
    """An address that has a fragment already, such as an app's route, can take no other."""
    return f"{url}#{fragment}" if fragment and "#" not in url else url
