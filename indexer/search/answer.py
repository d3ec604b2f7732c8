"""Answers one request: hands an engine the query, and makes results of its matches."""

from contextlib import suppress

from msgspec.structs import replace

from indexer.analysis.words import terms
from indexer.engines.protocol import FilteredReader
from indexer.errors import InputError
from indexer.model.document import DAY, UNDATED, midnight
from indexer.model.filters import page_label
from indexer.query.parse import QueryOptions, parse
from indexer.query.tree import All, Either, Label, Not, Query, sought
from indexer.query.wordlists import synonym_key
from indexer.search.hits import hits_of
from indexer.search.ranking import Ranking
from indexer.search.request import Request
from indexer.search.results import Hit, RankExplanation, Results
from indexer.search.spelling import corrected
from indexer.urls.subtrees import typed_subtree

SENTENCE = 6
"""So many terms, common words aside, make a query a sentence."""


class Answer:
    """Ask each for one thing only, since ranking changes its `matches`."""

    def __init__(self, reader: FilteredReader, options: QueryOptions, request: Request) -> None:
        self._reader, self._options, self._request = reader, options, request
        self._pins = _pins(options, request.q)
        self._query = _query(request, options, self._pins)
        self.matches = reader.match(self._query)

    def results(self) -> Results:
        request, ranking = self._request, self._ranking()
        doc_freqs = zip(self._query.terms, self.matches.doc_freqs, strict=True)
        suggestion = corrected(self._reader, request.q, doc_freqs)
        if suggestion and not self._instead(q=suggestion).matches.any():
            suggestion = None
        closest = None
        if request.closest and not ranking.total and request.mode == "all":
            looser = self._instead(mode="any", page=1, facets=False)
            closest = looser._page(looser._ranking())
        return Results(
            total=ranking.total,
            suggestion=suggestion,
            hits=self._page(ranking),
            page=request.page,
            per_page=request.per_page,
            folded=len(ranking.collapse.hidden) - ranking.collapse.translations,
            translations=ranking.collapse.translations,
            facets=ranking.collapse.facets() if request.facets else None,
            closest=closest,
        )

    def rank_of(self, url: str) -> RankExplanation | None:
        """Where a page stands in the order of scores. None if the reader has no such page."""
        pages = self.matches.visible_labelled(page_label(typed_subtree(url)))
        if not len(pages.keys):
            return None
        # URLs that differ only in scheme or in a final slash share a label.
        stored = map(pages.matching.context.snapshot.stored, pages.documents.tolist())
        row = next((row for row, page in enumerate(stored) if url in page.record().urls), 0)
        frequencies = zip(self._query.terms, pages.matching.frequencies, strict=True)
        lacks = [term.text for term, each in frequencies if not each.of(pages.documents)[row]]
        ranking = self._ranking()
        if (located := ranking.locate(int(pages.keys[row]))) is None:
            return RankExplanation(ranking.total, lacks)
        before, result = located
        (hit,) = hits_of(result, ranking, self._query, explained=True)
        return RankExplanation(ranking.total, lacks, before + 1, hit, bool(result.keys[0] != pages.keys[row]))

    def _ranking(self) -> Ranking:
        return Ranking(self.matches, self._request, self._pins)

    def _page(self, ranking: Ranking) -> list[Hit]:
        request = self._request
        start = (request.page - 1) * request.per_page
        if start >= ranking.total:
            return []
        return hits_of(
            ranking.between(start, start + request.per_page), ranking, self._query, request.explain
        )

    def _instead(self, **changes: object) -> "Answer":
        return Answer(self._reader, self._options, replace(self._request, **changes))


def _query(request: Request, options: QueryOptions, pins: tuple[str, ...]) -> Query:
    tree = parse(request.q, request.mode, request.match, options)
    in_order = sorted(sought(tree), key=lambda term: term.span)
    if pins:
        tree = Either((tree, Label(pins)))
    if request.filters or request.excluded:
        tree = All((tree, *map(Label, request.filters), Not(Label(request.excluded))))
    dates = None
    if request.since or request.until:
        first = midnight(request.since) if request.since else UNDATED + 1
        dates = first, midnight(request.until) + DAY if request.until else -UNDATED
    return Query(
        tree,
        terms=tuple({(term.forms, term.field): term for term in in_order}.values()),
        is_sentence=sum(not term.common for term in in_order) >= SENTENCE,
        dates=dates,
        restrict=request.restrict,
        exclude=request.exclude,
        preferred=request.preferred,
        facets=request.facets,
    )


def _pins(options: QueryOptions, query: str) -> tuple[str, ...]:
    """The labels of the pages that come first: the operator's choice, or the page whose address was pasted."""
    if query.startswith(("http://", "https://", "www.")) and " " not in query:
        with suppress(InputError):
            return (page_label(typed_subtree(query)),)
    # A query that leaves a word out is another query than the one with that word.
    if options.pins and " -" not in f" {query}":
        return options.pins.get(synonym_key(terms(query)), ())
    return ()
