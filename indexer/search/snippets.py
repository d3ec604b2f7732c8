"""Picks each hit's best passage and marks the matches in it.

Both go by the positions that matched, so whatever the index found is marked: variants, phrases, parts.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from indexer.analysis.words import word_pattern
from indexer.index.arrays import Array
from indexer.index.postings import LENGTH_SHIFT
from indexer.index.stored_fields import MARK_STEP, StoredFields
from indexer.model.document import Record
from indexer.schema import Layout
from indexer.scoring.matching import Places
from indexer.search.results import Span

_WINDOW = 18
"""Words within which matches count as one passage."""
_LEAD, _LENGTH = 60, 210
"""Characters before the first match, at most, and in all. Half as many in scripts that say more with each."""
_LAST_SENTENCE = re.compile(r"(?s:.*)(?:[.!?] |[\n。！？])")
_FIELD_BOUNDS = (
    np.array([Layout().numbers[name] + n for name in ("title", "description", "body") for n in (0, 1)]) << 32
)


Snippet = tuple[str, list[Span], list[Span], str]
"""Its text, the matches in that and in the title, and the anchor before it."""
_Matches = tuple[Sequence[int], Sequence[int]]
"""The positions of some matches in one text, ascending, and their widths."""


def snippets(
    first_slots: Array, pages: list[tuple[StoredFields, Record]], places: Places, term_weights: Array
) -> Iterator[Snippet]:
    bounds = places.places.searchsorted((first_slots << 32)[:, None] + _FIELD_BOUNDS).tolist()
    worth = _window_worth(places, term_weights)
    positions, widths = (places.places & 0xFFFFFFFF).data, places.widths.data

    for (page, record), (title, title_end, about, about_end, body, body_end) in zip(
        pages, bounds, strict=True
    ):
        in_title = []
        if title < title_end:
            first = positions[title] >> LENGTH_SHIFT << LENGTH_SHIFT
            matches = positions[title:title_end], widths[title:title_end]
            in_title = _spans(record.title, 0, first, matches, 1000)
        if body < body_end:
            best = body + int(worth[body:body_end].argmax())
            snippet = _from_body(page, (positions[best:body_end], widths[best:body_end]), in_title)
        elif record.description:
            matches = positions[about:about_end], widths[about:about_end]
            text, highlights, _ = _excerpt(record.description, 0, 0, matches, opens=True, ends=True)
            snippet = text, highlights, in_title, ""
        else:
            snippet = _from_body(page, ((), ()), in_title)
        yield snippet if record.max_snippet is None else _shortened(snippet, record.max_snippet)


def _shortened(snippet: Snippet, limit: int) -> Snippet:
    """The snippet within the page's `max-snippet`, ellipses included. It keeps its first match if that fits."""
    text, highlights, in_title, anchor = snippet
    if limit == 0:
        return "", [], in_title, ""
    if len(text) <= limit:
        return snippet
    focus, focus_end = highlights[0] if highlights else (0, 0)
    start = focus if focus_end > limit - len(" …") else 0
    stop, tail = start + limit, ""
    if stop < len(text) and (space := text.rfind(" ", max(focus_end, start + 1), stop - 1)) > 0:
        stop, tail = space, " …"
    kept = [(begin - start, min(end, stop) - start) for begin, end in highlights if begin < stop]
    return text[start:stop] + tail, kept, in_title, anchor


def _window_worth(places: Places, term_weights: Array) -> Array:
    """For the window that opens at each match: the weight of the terms in it, the nearer and more exact the better."""
    if len(term_weights) == 1:
        return places.weights
    worth = np.zeros(len(places.places))
    for term in term_weights.argsort()[-8:].tolist():
        own = (places.terms == term).nonzero()[0]
        if len(own):
            # For each match up to this term's last, the next one of this term.
            following = own.repeat(own - np.concatenate(([-1], own[:-1])))
            nearness = np.maximum(places.places[: len(following)] + _WINDOW - places.places[following], 0)
            presence = (nearness > 0) * (places.weights[following] + 1) * _WINDOW
            worth[: len(following)] += (nearness + presence) * term_weights[term]
    return worth


def _from_body(page: StoredFields, matches: _Matches, in_title: list[Span]) -> Snippet:
    positions = matches[0]
    mark = positions[0] // MARK_STEP if positions else 0
    marked = page.mark(mark) if positions else 0
    start, reach = max(0, marked - 2 * _LEAD), 2 * _LENGTH
    while True:
        data = page.body(start, marked + reach)
        before = data[: marked - start].decode(errors="ignore")
        text = before + data[marked - start :].decode(errors="ignore")
        ends = marked + reach >= page.size
        excerpt, highlights, focus = _excerpt(text, len(before), mark * MARK_STEP, matches, start == 0, ends)
        if ends or not positions or (highlights and len(text) - focus > _LENGTH // 2):
            break
        reach *= 4  # long words, or long runs of signs, stand between the mark and the match
    anchor = page.anchor_before(marked + len(text[len(before) : focus].encode())) if highlights else ""
    return excerpt, highlights, in_title, anchor


def _excerpt(
    text: str, at: int, position: int, matches: _Matches, opens: bool, ends: bool
) -> tuple[str, list[Span], int]:
    """The text around its first match, the matches in that, and where the first lies in `text`.

    The word at `position` is the first from character `at` on. `opens` and `ends` say whether `text` does.
    """
    scale = 1 if text.isascii() or len(text.encode()) < 2.2 * len(text) else 2
    spans = _spans(text, at, position, matches, _LENGTH // scale)
    focus, focus_end = spans[0] if spans else (0, 0)
    start, lead = max(0, focus - _LEAD // scale), ""
    if sentence := _LAST_SENTENCE.match(text, start, focus):
        start = sentence.end()
    elif start or not opens:
        start, lead = text.find(" ", start, focus) + 1 or start, "… "
    stop, tail = max(start + _LENGTH // scale, min(focus_end, focus + _LENGTH)), ""
    if stop < len(text) or not ends:
        space = text.rfind(" ", max(focus_end, stop - 30), stop + 1)
        stop, tail = stop if space < 0 else space, " …"
    shift = len(lead) - start
    highlights = [
        (begin + shift, (end if end < stop else stop) + shift) for begin, end in spans if begin < stop
    ]
    return lead + text[start:stop].replace("\n", " ") + tail, highlights, focus


def _spans(text: str, at: int, position: int, matches: _Matches, reach: int) -> list[Span]:
    """Where the matches lie, as far as `reach` characters past the first. Those that touch are joined."""
    least_step = 2 if text.isascii() else 1  # a word and its gap, or a word in a script without spaces
    words = word_pattern(text).finditer(text, at)
    spans: list[Span] = []
    end = 0
    for first, width in zip(*matches, strict=True):
        if first >= position:
            if spans and end + (first - position) * least_step > spans[0][0] + reach:
                break
            if (word := next(islice(words, first - position, None), None)) is None:
                break
            begin, end = word.span()
            position = first + 1
        else:
            begin = end
        if first + width > position:
            word = next(islice(words, first + width - position - 1, None), None)
            end, position = word.end() if word else len(text), first + width
        spans.append((spans.pop()[0] if spans and spans[-1][1] == begin else begin, end))
    return spans
