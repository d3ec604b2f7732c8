"""Picks the sections of a long page whose headings the query names."""

import numpy as np
from msgspec.structs import replace

from indexer.engines.protocol import Candidates
from indexer.index.arrays import Array
from indexer.index.stored_fields import MARK_STEP
from indexer.search.matched_page import SIGNS_OF_LINKS, MatchedPage
from indexer.search.results import Hit, Section
from indexer.search.snippets import link_to

FIRST_HITS = 3
"""Only so many hits get sections. Further down they would be clutter."""
MAX_SECTIONS = 4
LONG_PAGE = 3000
"""In bytes of text. A shorter page is seen at a glance."""
_LONGEST_HEADING = 100
"""In characters. A longer line is a signature or a sentence, and makes a poor link."""
_IN_HEADING = 0.3
"""A heading needs this share of the query's weight,"""
_IN_ALL = 0.8
"""and this share together with the page's title and the section's first words,"""
_FIRST_WORDS = 100
_NEAR_THE_BEST = 0.6
"""and this share of the best section's merit."""
_MAX_READ = 12
"""The most headings of one page that are unpacked."""


def with_sections(hits: list[Hit], shown: Candidates) -> list[Hit]:
    first = [replace(hit, sections=_sections(hit, shown, row)) for row, hit in enumerate(hits[:FIRST_HITS])]
    return first + hits[FIRST_HITS:]


def _sections(hit: Hit, shown: Candidates, row: int) -> list[Section]:
    """None for a page that limits its snippet, and none if the hit's own link leads to the only one."""
    if hit.type != "html" or "#" in hit.url or not shown.matching.terms:
        return []
    page = MatchedPage(shown, row)
    if page.stored.size < LONG_PAGE or page.record.max_snippet is not None:
        return []
    rated = [each for offset in _likely_headings(page).tolist() if (each := _rated(page, offset, hit.url))]
    rated.sort(key=lambda each: -each[0])
    by_title: dict[str, Section] = {}
    for merit, section in rated:
        if merit >= _NEAR_THE_BEST * rated[0][0]:
            by_title.setdefault(section.title, section)
    sections = list(by_title.values())[:MAX_SECTIONS]
    return [] if [each.link for each in sections] == [hit.link.partition(":~:")[0]] else sections


def _likely_headings(page: MatchedPage) -> Array:
    """The anchors that have most of the query near them, found by the marks alone, with no text unpacked."""
    offsets = page.stored.anchor_offsets()
    offsets = offsets[offsets >= max(page.stored.preamble_size, 1)]
    firsts = (page.stored.marks().searchsorted(offsets, "right") - 1) * MARK_STEP
    held = np.zeros(len(offsets))
    for term in page.shares.nonzero()[0].tolist():
        is_term = page.terms == term
        positions, weights = page.positions[is_term], page.weights[is_term]
        starts, stops = positions.searchsorted((firsts, firsts + 2 * MARK_STEP))
        held[starts < stops] += page.shares[term] * (1 + weights[starts[starts < stops]])
    best = np.argsort(-held, kind="stable")[:_MAX_READ]
    likely: Array = offsets[np.sort(best[held[best] >= _IN_HEADING])]
    return likely


def _rated(page: MatchedPage, offset: int, url: str) -> tuple[float, Section] | None:
    """The section at an anchor with its merit, if the query names it."""
    line = page.stored.body(offset, offset + 4 * _LONGEST_HEADING + 4).partition(b"\n")[0]
    heading = page.stretch(line.decode(errors="ignore"), offset)
    anchor, title = page.stored.anchor_before(offset), heading.text.rstrip(SIGNS_OF_LINKS)
    if not anchor or len(title) > _LONGEST_HEADING or title == page.record.title:
        return None
    rows = page.rows(heading.first, heading.stop)
    in_heading = page.share(page.terms[rows])
    opening = page.rows(heading.first, heading.stop + _FIRST_WORDS)
    if in_heading < _IN_HEADING or page.share(page.terms[opening], page.title_terms) < _IN_ALL:
        return None
    filled = min(float(page.widths[rows].sum()) / (heading.stop - heading.first), 1.0)
    return in_heading * (1 + float(page.weights[rows].max()) + filled), Section(title, link_to(url, anchor))
