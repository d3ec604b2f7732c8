"""Where one page stands among a query's results, and why."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from indexer.index.labels import page_label
from indexer.query.parse import Wording
from indexer.search.answer import Answer
from indexer.search.request import Request
from indexer.search.results import Hit
from indexer.search.view import View
from indexer.urls.places import typed_subtree


class Standing(Struct, frozen=True):
    total: int
    lacks: list[str]
    """The query's words that the page does not have."""
    rank: int | None = None
    """From 1; None if the page does not match."""
    hit: Hit | None = None
    """The result at that rank, with its score in parts."""
    folded: bool = False
    """That result is another page, near-identical to this one, which stands for both."""


def standing(view: View, wording: Wording, request: Request, url: str) -> Standing | None:
    """None if the page is not in the index."""
    candidates = (view.snapshot.labelled([page_label(typed_subtree(url))]) & view.visible).nonzero()[0]
    if not len(candidates):
        return None
    # Addresses that differ only in scheme or in a final slash share a label.
    document = max(candidates.tolist(), key=lambda each: url in view.snapshot.stored(each).record().urls)
    answer = Answer(view, wording, replace(request, explain=True))
    ranking, matching = answer.ranking, answer.matching
    terms = zip(matching.terms, matching.evidence, strict=True)
    lacks = [" ".join(term.forms[0].words) for term, evidence in terms if not evidence.holders[document]]
    total = len(ranking.documents)
    if not answer.matches[document]:
        return Standing(total, lacks)
    rows = ranking.rows(request.sort, request.reverse, 0, total)
    is_it = ranking.documents[rows] == document
    if folded := not is_it.any():
        assert view.families is not None
        is_it = view.families[ranking.documents[rows]] == view.families[document]
    place = int(np.argmax(is_it))
    return Standing(total, lacks, place + 1, answer.hits(rows[place : place + 1])[0], folded)
