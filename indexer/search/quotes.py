"""Quotes the passage that answers a question."""

from itertools import pairwise

from indexer.engines.protocol import Candidates
from indexer.query.tree import Query
from indexer.search.matched_page import MatchedPage
from indexer.search.results import Hit, Quote
from indexer.search.snippets import fragment_at, link_to

_LONGEST = 400


def quote_of(hit: Hit, first: Candidates, query: Query) -> Quote | None:
    """The paragraph under a heading that asks the same question."""
    page = MatchedPage(first, 0)
    room = _LONGEST if page.record.max_snippet is None else min(_LONGEST, page.record.max_snippet)
    lines = page.stored.body(0, 50_000).split(b"\n")
    offset = 0
    for line, following in pairwise(lines):
        start, offset = offset, offset + len(line) + 1
        if line.endswith(b"?") and len(text := following.decode(errors="ignore")) <= room:
            asked = page.stretch(line.decode(), start)
            if page.share(page.terms[page.rows(asked.first, asked.stop)]) > 0.99 and text.endswith("."):
                link = link_to(hit.url, fragment_at(page.stored, page.record, offset, text))
                return Quote(text, page.highlights(page.stretch(text, offset)), hit.title, hit.url, link)
    return None
