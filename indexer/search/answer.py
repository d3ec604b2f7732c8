"""Answers one request from one view of the index."""

from contextlib import suppress
from datetime import date
from functools import cached_property, lru_cache

from msgspec.structs import replace

from indexer.analysis.words import terms
from indexer.errors import InputError
from indexer.index.arrays import Array
from indexer.index.document import UNDATED
from indexer.index.labels import page_label
from indexer.query.parse import Wording, parse
from indexer.query.tree import All, Either, Label, Not, sought
from indexer.query.wordlists import synonym_key
from indexer.search.addresses import containing, shown_address
from indexer.search.facets import facets
from indexer.search.matching import Matching
from indexer.search.ranking import Ranking
from indexer.search.request import Request
from indexer.search.results import Hit, Results
from indexer.search.snippets import snippets
from indexer.search.spelling import corrected
from indexer.search.view import View, midnight
from indexer.urls.places import typed_subtree

SENTENCE = 6
"""So many terms, common words aside, make a query a sentence."""
_DAY = 86400


class Answer:
    """Making one finds the matches. All else is worked out when it is asked for."""

    def __init__(self, view: View, wording: Wording, request: Request) -> None:
        tree = parse(request.q, request.mode, request.match, wording)
        self._usual_view, self._wording, self._request = view, wording, request
        self._view = view = (
            view.for_sentences if sum(not term.common for term in sought(tree)) >= SENTENCE else view
        )
        self._pins = _pins(wording, request.q)
        if self._pins:
            tree = Either((tree, Label(self._pins)))
        if request.filters or request.excluded:
            tree = All((tree, *map(Label, request.filters), Not(Label(request.excluded))))
        self._tree = tree
        self.matching = Matching(view, tree)
        self.matches = self._restricted(self.matching.matches)

    def _restricted(self, matches: Array) -> Array:
        request, snapshot = self._request, self._view.snapshot
        if request.since or request.until:
            matches = matches & (
                snapshot.dates >= (midnight(request.since) if request.since else UNDATED + 1)
            )
        if request.until:
            matches = matches & (snapshot.dates < midnight(request.until) + _DAY)
        if request.restrict:
            matches = matches & containing(snapshot, request.restrict)
        if request.exclude:
            matches = matches & ~containing(snapshot, request.exclude)
        return matches

    @cached_property
    def ranking(self) -> Ranking:
        ranking = Ranking(
            self._view, self.matching, self.matches, self._request.fold, self._request.preferred
        )
        if self._request.sort == "score":
            ranking.pin(self._pins)
        return ranking

    def results(self) -> Results:
        request, ranking = self._request, self.ranking
        suggestion = corrected(self._view, request.q, self.matching)
        if suggestion and not self._instead(q=suggestion).matches.any():
            suggestion = None
        closest = None
        if request.closest and not len(ranking.documents) and request.mode == "all":
            closest = self._instead(mode="any", page=1).page()
        return Results(
            total=len(ranking.documents),
            suggestion=suggestion,
            hits=self.page(),
            page=request.page,
            per_page=request.per_page,
            folded=ranking.folded,
            facets=facets(self._view.snapshot, ranking.documents) if request.facets else None,
            closest=closest,
        )

    def _instead(self, **changes: object) -> "Answer":
        return Answer(self._usual_view, self._wording, replace(self._request, **changes))

    def page(self) -> list[Hit]:
        request = self._request
        stop = request.page * request.per_page
        return self.hits(self.ranking.rows(request.sort, request.reverse, stop - request.per_page, stop))

    def hits(self, rows: Array) -> list[Hit]:
        view, request, ranking = self._view, self._request, self.ranking
        documents = ranking.documents[rows]
        numbers = documents.tolist()
        pages = [(page, page.record()) for page in map(view.snapshot.stored, numbers)]
        places = ranking.places if ranking.has_places_of(numbers) else self.matching.places(documents)
        shown = snippets(documents * view.layout.slots, pages, places, ranking.term_weights)
        hits = []
        for number, score, similar, (_, record), (text, highlights, title_highlights, anchor) in zip(
            numbers, ranking.scores[rows].tolist(), ranking.similar(documents), pages, shown, strict=True
        ):
            url = shown_address(record, self._tree, request.restrict)
            hits.append(
                Hit(
                    url=url,
                    title=record.title,
                    snippet=text,
                    highlights=highlights,
                    title_highlights=title_highlights,
                    score=score,
                    link=f"{url}#{anchor}" if anchor else url,
                    type=record.type,
                    language=record.language or None,
                    date=None if record.date is None else _iso_date(record.date // _DAY),
                    size=record.size,
                    fields=record.fields,
                    similar=similar,
                    pinned=number in ranking.pinned,
                    explanation=ranking.explain(number) if request.explain else None,
                )
            )
        return hits


def _pins(wording: Wording, query: str) -> tuple[str, ...]:
    """The labels of the pages that come first: the operator's choice, or the page whose address was pasted."""
    if query.startswith(("http://", "https://", "www.")) and " " not in query:
        with suppress(InputError):
            return (page_label(typed_subtree(query)),)
    # A query that leaves a word out is another query than the one with that word.
    if wording.pins and " -" not in f" {query}":
        return wording.pins.get(synonym_key(terms(query)), ())
    return ()


@lru_cache(maxsize=4096)
def _iso_date(days_since_1970: int) -> str:
    return date.fromordinal(date(1970, 1, 1).toordinal() + days_since_1970).isoformat()
