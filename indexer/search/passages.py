"""Picks the whole passages of each hit that answer the query, for programs that read more than a snippet.

A passage grows around a place: one where the query's words stand together, or the one that is nearest in meaning.
Only the text around those places is unpacked. All sizes and offsets are in bytes of the body.
"""

import re
from typing import NamedTuple

from msgspec.structs import replace

from indexer.engines.protocol import Candidates
from indexer.query.tree import Query
from indexer.search.matched_page import SIGNS_OF_LINKS, MatchedPage, Stretch
from indexer.search.page_text import character_start
from indexer.search.quotable import places_of_words
from indexer.search.results import Hit, Passage, Span
from indexer.search.snippets import WRAPPED_TYPES, fragment_at, link_to

MAX_BYTES = 1500
_ENOUGH = 700
"""A passage ends with the paragraph that makes it this long, or else with its section."""
_LEAD_IN = 500
"""It begins at most so far before its place."""
_HEADING_REACH = 6000
"""Its heading is looked for so far before it."""
_LONGEST_LABEL = 80
_IN_TITLE = 0.3
"""What is left of the weight of a word that the title has, since that fits every passage."""
_NEAREST_IN_MEANING = 0.7
"""What that adds to a passage's merit. Having all the query's words gives 1."""
_NEAR_THE_BEST = 0.6
"""A further passage needs this share of the best one's merit, or of 1 if that is less."""
_SENTENCE_END = re.compile(r"[.!?][\"')\]]*\s|。|！|？|؟\s|।\s".encode())
_LINE_END, _SPACE = re.compile(rb"\n"), re.compile(rb"\s")
_WRAPPED_PARAGRAPH_END = re.compile(rb"[.!?:]\n|\n\n")


class _Cut(NamedTuple):
    start: int
    stop: int
    text: str
    heading: Stretch | None


def with_passages(hits: list[Hit], shown: Candidates, query: Query, most: int) -> list[Hit]:
    return [
        replace(hit, passages=_passages(hit, MatchedPage(shown, row), query, most))
        for row, hit in enumerate(hits)
    ]


def _passages(hit: Hit, page: MatchedPage, query: Query, most: int) -> list[Passage]:
    """The best first. A page that limits its snippet gives only that, and so does one with no text of its own."""
    stored = page.stored
    if page.record.max_snippet is not None or stored.preamble_size >= stored.size:
        return [Passage(hit.snippet, hit.link)] if hit.snippet else []
    places = [(offset, offset + 1) for offset in places_of_words(page, 2 * most + 2)]
    nearest = query.passages.get(page.id)
    if nearest and nearest[1] > stored.preamble_size and nearest[0] < stored.size:
        nearest = max(nearest[0], stored.preamble_size), min(nearest[1], stored.size)
        places.insert(1, nearest)
    cutter = _Cutter(page)
    cuts = list(
        filter(None, map(cutter.around, places or [(stored.preamble_size, stored.preamble_size + 1)]))
    )
    rated = sorted(((_merit(page, cut, nearest), cut) for cut in cuts), key=lambda each: -each[0])
    return [
        Passage(
            cut.text,
            link_to(hit.url, fragment_at(stored, page.record, cut.start, cut.text)),
            cut.heading.text.rstrip(SIGNS_OF_LINKS) if cut.heading else "",
            cut.start,
        )
        for merit, cut in rated[:most]
        if merit >= _NEAR_THE_BEST * min(rated[0][0], 1)
    ]


def _merit(page: MatchedPage, cut: _Cut, nearest: Span | None) -> float:
    terms = [page.terms_in(each) for each in (page.stretch(cut.text, cut.start), cut.heading) if each]
    in_title = page.share(page.title_terms)
    own = page.share(*terms, page.title_terms) - in_title
    words = (own + _IN_TITLE * (page.share(*terms) - own)) / (1 - (1 - _IN_TITLE) * in_title)
    if not nearest:
        return words
    overlap = max(0, min(cut.stop, nearest[1]) - max(cut.start, nearest[0]))
    return words + _NEAREST_IN_MEANING * overlap / max(nearest[1] - nearest[0], 1)


class _Cutter:
    """Cuts passages of one page that do not overlap."""

    def __init__(self, page: MatchedPage) -> None:
        self._page, self._taken = page, list[Span]()
        self._headings = {line.encode() for line in page.stored.headings().splitlines() if line}
        self._paragraph_end = _WRAPPED_PARAGRAPH_END if page.record.type in WRAPPED_TYPES else _LINE_END

    def around(self, place: Span) -> _Cut | None:
        """The passage with what is left of this place. None if earlier passages have it all."""
        stored, (start, stop) = self._page.stored, place
        low, high = stored.preamble_size, stored.size
        for taken_start, taken_stop in sorted(self._taken):
            if taken_start <= start:
                low, start = taken_stop, max(start, taken_stop)
            else:
                high = min(high, taken_start)
        if start >= (stop := min(stop, high)):
            return None
        base = max(0, start - _HEADING_REACH)
        data = stored.body(base, start + MAX_BYTES + _LEAD_IN)
        lines = re.finditer(rb"[^\n]+", data)
        headings = [line.span() for line in lines if line[0] in self._headings]
        begin = self._begin(data, headings, start - base, low - base)
        end = self._end(data, headings, begin, stop - base, high - base)
        if self._taken and _is_label(data[begin:end]):  # all that other passages have left
            return None
        self._taken.append((base + begin, base + end))
        begin = end - len(data[begin:end].lstrip())
        if not (text := data[begin:end].decode(errors="ignore").rstrip()):
            return None
        above = next((each for each in reversed(headings) if each[0] <= begin), None)
        heading = self._page.stretch(data[slice(*above)].decode(), base + above[0]) if above else None
        return _Cut(base + begin, base + end, text, heading)

    def _begin(self, data: bytes, headings: list[Span], at: int, low: int) -> int:
        """The start of the section if that is near. Else of the paragraph or its label, the sentence or the word."""
        earliest = max(low, at - _LEAD_IN)
        if near := [start for start, _ in headings if earliest <= start <= at]:
            return near[-1]
        if paragraphs := _ends(self._paragraph_end, data, earliest, at):
            above = paragraphs[-2] if paragraphs[1:] else low
            return above if above >= earliest and _is_label(data[above : paragraphs[-1]]) else paragraphs[-1]
        if earliest == low:
            return low
        if sentences := _ends(_SENTENCE_END, data, earliest, at):
            return sentences[0]
        return next(iter(_ends(_SPACE, data, earliest, at)), character_start(data, at))

    def _end(self, data: bytes, headings: list[Span], begin: int, at: int, high: int) -> int:
        """A heading right under another ends nothing, since the section would have no text."""
        latest = min(high, begin + MAX_BYTES)
        at, after_headings = min(at, latest), {stop + 1 for _, stop in headings}
        sections = [start for start, _ in headings if at <= start <= latest and start not in after_headings]
        paragraphs = [
            end for end in _ends(self._paragraph_end, data, at, latest) if end not in after_headings
        ]
        enough = [end for end in paragraphs if end - begin >= _ENOUGH]
        if ends := sections + enough + ([high] if latest == high else []):
            return min(ends)
        if ends := _ends(_SENTENCE_END, data, at, latest) + paragraphs or _ends(_SPACE, data, at, latest):
            return max(ends)
        return character_start(data, latest)


def _is_label(line: bytes) -> bool:
    """Whether it is short and no sentence, as a term before its definition is."""
    return len(line) <= _LONGEST_LABEL and b"\n" not in line.strip() and not _SENTENCE_END.search(line + b" ")


def _ends(pattern: re.Pattern[bytes], data: bytes, start: int, stop: int) -> list[int]:
    return [found.end() for found in pattern.finditer(data, start, stop)]
