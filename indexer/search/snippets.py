"""Picks the passage of each hit that answers the query, and marks the matches in it.

Both go by the positions that matched, so whatever the index found is marked: variants, phrases, parts. Common words
help to choose the passage, but are not marked.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import zip_longest

import numpy as np
from msgspec import Struct

from indexer.index.arrays import Array, offsets
from indexer.index.stored_fields import MARK_STEP, StoredFields
from indexer.kernels.passages import rated_matches
from indexer.kernels.postings import POSITION
from indexer.kernels.sentences import CUT, HEAD, excerpt
from indexer.model.document import Record
from indexer.model.positions import LENGTH_SHIFT
from indexer.scoring.matching import Places
from indexer.search.results import Span
from indexer.search.text_fragments import text_fragment
from indexer.search.word_spans import CLASSES, Matches, code_points, match_spans, paired, word_span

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
) -> Iterator[Snippet]:
    """`by_meaning` gives for each page the bytes of its body that match best by meaning, if that is known.

    `rare_term` is the number of the query's heaviest term, if few pages have it. `common_terms` are numbers too.
    """
    preambles = np.array([page.preamble_words for page, _ in pages], np.int64)
    table, worth = rated_matches(*places[:3], term_weights, first_slots, preambles)
    at, widths = places.places & POSITION, places.widths
    position_of, width_of, worth_of = at.data, widths.data, worth.data
    marked_at, marked_widths, marked_before = at, widths, None
    if common_terms:
        is_marked = np.ones(len(term_weights), bool)
        is_marked[list(common_terms)] = False
        is_marked = is_marked.take(places.terms)
        marked_at, marked_widths, marked_before = at[is_marked], widths[is_marked], offsets(is_marked).data

    def marks(start: int, stop: int) -> Matches:
        """Those of these matches that are shown in bold."""
        if marked_before:
            start, stop = marked_before[start], marked_before[stop]
        return marked_at[start:stop], marked_widths[start:stop]

    for (page, record), (title, title_end, about, about_end, body, body_end, best), meant in zip_longest(
        pages, table.tolist(), by_meaning
    ):
        in_title = []
        if title < title_end:
            first = position_of[title] >> LENGTH_SHIFT << LENGTH_SHIFT
            in_title = match_spans(record.title, first, marks(title, title_end))
        matches, in_body = (at[body:body_end], widths[body:body_end]), marks(body, body_end)
        if rare_term is not None and body_end - body > 1 and page.size > _LONG_PAGE:
            is_rare = places.terms[body:body_end] == rare_term
            best = body + _defining(page, matches, worth[body:body_end], is_rare, best - body)
        has_best = best >= 0 and not (in_title and worth_of[best] < _NEXT_TO_NOTHING)
        if record.max_snippet == 0:
            yield Snippet("", [], in_title, "")
        elif (
            meant
            and not (has_best and worth_of[best] >= _FEW_WORDS)
            and (focus := _focus_by_meaning(page, matches, worth[body:body_end], meant))
            and (nearest := _from_body(page, record, in_body, *focus, in_title)).text
        ):
            yield nearest
        elif has_best:
            yield _from_body(page, record, in_body, position_of[best], width_of[best], in_title)
        elif record.description:
            yield _from_description(record, marks(about, about_end), in_title)
        else:
            opening = _from_body(page, record, in_body, page.preamble_words, 1, in_title)
            yield Snippet(opening.text, opening.highlights, in_title, "")


def _defining(page: StoredFields, matches: Matches, worth: Array, is_rare: Array, best: int) -> int:
    """Prefers the match at which a rare word opens a line. There a table or a list explains it."""
    rows = is_rare.nonzero()[0]
    rows = rows[worth[rows] >= _IF_DEFINING * worth[best]]
    for row in rows[(-worth[rows]).argsort(kind="stable")[:_MAX_TRIED]].tolist() if len(rows) > 1 else ():
        mark, passed = divmod(int(matches[0][row]), MARK_STEP)
        # From the mark before, which shows what precedes the word even if that is the first after its own.
        before = max(mark - 1, 0)
        text = page.body(page.mark(before), page.mark(mark + 1)).decode(errors="ignore")
        span = word_span(text, passed + (mark - before) * MARK_STEP)
        if span and text[span[0] - 1] == "\n":
            return int(row)
    return best


def _focus_by_meaning(page: StoredFields, matches: Matches, worth: Array, meant: Span) -> tuple[int, int]:
    """The position and width of the best match among these bytes of the body, or else of their first word."""
    first, stop = (max(page.words_before(offset), page.preamble_words) for offset in meant)
    low, high = bisect_left(matches[0], first), bisect_left(matches[0], stop)
    if low < high and worth[best := low + int(worth[low:high].argmax())] >= _FEW_WORDS / 2:
        return int(matches[0][best]), int(matches[1][best])
    return first, 1


def _from_description(record: Record, matches: Matches, in_title: list[Span]) -> Snippet:
    text, position = record.description, int(matches[0][0]) & POSITION if len(matches[0]) else 0
    focus = 0, position, position, 1
    found = excerpt(
        code_points(text), CLASSES, *focus, *matches, _room(record, text), False, True, True
    ).tolist()
    return Snippet(_shown(text, found), paired(found[HEAD:]), in_title, "")


def _from_body(
    page: StoredFields, record: Record, matches: Matches, position: int, width: int, in_title: list[Span]
) -> Snippet:
    """The sentences around some words of the body. It is empty if the body ends before them."""
    mark, passed = divmod(position, MARK_STEP)
    if position - passed <= page.preamble_words:
        marked, passed = page.preamble_size, position - page.preamble_words
    else:
        marked = page.mark(mark)
    reach = int(_ROOM * page.bytes_a_character())
    start, stop = max(page.preamble_size, marked - reach), marked + reach + reach // 3
    opens, is_wrapped = start == page.preamble_size, record.type in WRAPPED_TYPES
    while True:
        data = page.body(start, stop)
        if not is_wrapped and (line := data.rfind(10, 0, marked - start) + 1):
            data, start, opens = data[line:], start + line, True  # no earlier paragraph is shown
        text, ends = data.decode("utf-8", "ignore"), stop >= page.size
        is_ascii = len(text) == len(data)
        at = marked - start if is_ascii else len(data[: marked - start].decode("utf-8", "ignore"))
        focus, room = (at, passed, position, width), _room(record, text)
        found = excerpt(code_points(text), CLASSES, *focus, *matches, room, is_wrapped, opens, ends).tolist()
        if ends or len(text) - found[0] > _ROOM // 2:
            break
        stop += 3 * (stop - marked)  # long words, or long runs of signs, stand between the mark and the match
    if found[0] == len(text):
        return Snippet("", [], in_title, "")
    offset = start + found[0] if is_ascii else marked + len(text[at : found[0]].encode())
    fragment = fragment_at(page, record, offset, text[found[1] : found[2]])
    return Snippet(_shown(text, found), paired(found[HEAD:]), in_title, fragment)


def _room(record: Record, text: str) -> int:
    is_dense = not text.isascii() and len(text.encode()) > 1.8 * len(text) and _DENSE.search(text)
    room = _ROOM_IF_DENSE if is_dense else _ROOM
    return room if record.max_snippet is None else min(room, record.max_snippet - 2 * CUT)


def _shown(text: str, found: list[int]) -> str:
    """The text of an `excerpt`."""
    passage = text[found[1] : found[2]].replace("\n", " ")
    return f"{'… ' if found[3] else ''}{passage}{' …' if found[4] else ''}"


def fragment_at(page: StoredFields, record: Record, offset: int, passage: str) -> str:
    """The fragment that opens a page at a passage, which holds this byte of the body."""
    anchor = page.anchor_before(offset)
    return anchor + text_fragment(passage) if record.type in _SHOWN_BY_BROWSERS else anchor


def link_to(url: str, fragment: str) -> str:
    """An address that has a fragment already, such as an app's route, can take no other."""
    return f"{url}#{fragment}" if fragment and "#" not in url else url
