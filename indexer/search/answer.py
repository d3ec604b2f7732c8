"""Answers one request: hands an engine the query, and makes results of its matches."""

from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from indexer.analysis.words import terms
from indexer.embedding.models import Model
from indexer.engines.protocol import FilteredReader
from indexer.errors import InputError
from indexer.model.filters import page_label
from indexer.query.parse import QueryOptions, parse
from indexer.query.question_words import is_question
from indexer.query.wordlists import synonym_key
from indexer.search.best import BestQuery
from indexer.search.hits import hits_of, with_lacking_words
from indexer.search.queries import engine_query, with_facet_filters, with_pins
from indexer.search.quotes import quote_of
from indexer.search.ranking import Ranking
from indexer.search.request import Request
from indexer.search.results import Hit, Quote, RankExplanation, Results
from indexer.search.sections import with_sections
from indexer.search.spelling import corrected
from indexer.urls.subtrees import typed_subtree


class Answer:
    """Ask each for one thing only, since ranking changes its `matches`."""

    def __init__(
        self,
        reader: FilteredReader,
        options: QueryOptions,
        request: Request,
        model: Callable[[], Model | None] = lambda: None,
    ) -> None:
        self._reader, self._options, self._request, self._model = reader, options, request, model
        self._pins = _pins(options, request.q)
        self._correction: str | None = None
        self._best = self._best_query() if request.mode == "best" else None
        if self._best:
            self._query = self._best.query(self._pins)
        else:
            tree = with_pins(parse(request.q, request.mode, request.match, options), self._pins)
            self._query = with_facet_filters(engine_query(tree, request), request)
        self.matches = reader.match(self._query)

    def _best_query(self) -> BestQuery:
        best = BestQuery(self._reader, self._options, self._request, self._model)
        if self._request.correct and not self._pins and (correction := best.correction()):
            self._correction, self._request = correction, replace(self._request, q=correction)
            self._pins = _pins(self._options, correction)
            return BestQuery(self._reader, self._options, self._request, self._model)
        return best

    @property
    def is_degraded(self) -> bool:
        """Whether it goes by words only because the model's server was away."""
        return bool(self._best and self._best.is_degraded)

    def results(self) -> Results:
        request, ranking = self._request, self._ranking()
        closest = None
        if request.closest and not ranking.total and request.mode == "all":
            looser = self._instead(mode="any", page=1, facets=False)
            closest = looser._page(looser._ranking())
        hits = self._page(ranking)
        return Results(
            total=ranking.total,
            suggestion=self._correction or self._suggestion(),
            corrected=self._correction is not None,
            hits=hits,
            page=request.page,
            per_page=request.per_page,
            folded=len(ranking.collapse.hidden) - ranking.collapse.translations,
            translations=ranking.collapse.translations,
            facets=ranking.collapse.facets() if request.facets else None,
            closest=closest,
            answer=self._quote(ranking, hits) if request.answer else None,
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
        lacks = [
            term.text for term, each in frequencies if not (term.common or each.of(pages.documents)[row])
        ]
        ranking = self._ranking()
        page_id = int(pages.matching.context.snapshot.ids[pages.documents[row]])
        if self._best and self._best.rules_out(page_id):
            lacks = []
        similarity = self._best.similarity_of(page_id) if self._best else None
        found = RankExplanation(ranking.total, lacks, correction=self._correction, similarity=similarity)
        if (located := ranking.locate(int(pages.keys[row]))) is None:
            return found
        before, result = located
        (hit,) = hits_of(result, ranking, self._query, explained=True)
        return replace(found, rank=before + 1, hit=hit, folded=bool(result.keys[0] != pages.keys[row]))

    def _suggestion(self) -> str | None:
        doc_freqs = list(zip(self._query.terms, self.matches.doc_freqs, strict=True))
        if self._query.meaning_scores and (model := self._model()) and self.matches.any():
            # A real word has found pages by its meaning, so `dorm` is no slip for `form`.
            doc_freqs = [(term, doc_freq) for term, doc_freq in doc_freqs if not model.knows(term.text)]
        suggestion = corrected(self._reader, self._request.q, doc_freqs)
        # In mode `best` nearly any words find something, so that would tell nothing of the correction.
        mode = "all" if self._request.mode == "best" else self._request.mode
        return suggestion if suggestion and self._instead(q=suggestion, mode=mode).matches.any() else None

    def _ranking(self) -> Ranking:
        return Ranking(self.matches, self._request, self._pins)

    def _page(self, ranking: Ranking) -> list[Hit]:
        request = self._request
        start = (request.page - 1) * request.per_page
        if start >= ranking.total:
            return []
        shown = ranking.between(start, start + request.per_page)
        hits = hits_of(shown, ranking, self._query, request.explain)
        if request.sections and request.page == 1:
            hits = with_sections(hits, shown)
        return with_lacking_words(hits, shown, request.q) if request.mode == "best" else hits

    def _quote(self, ranking: Ranking, hits: list[Hit]) -> Quote | None:
        """Only the first of the results by score is quoted."""
        request = self._request
        is_best_first = request.page == 1 and request.sort == "score" and not request.reverse
        if not (hits and is_best_first and is_question(request.q, self._options.languages)):
            return None
        return quote_of(hits[0], ranking.between(0, 1), self._query)

    def _instead(self, **changes: object) -> "Answer":
        return Answer(self._reader, self._options, replace(self._request, **changes), self._model)


def _pins(options: QueryOptions, query: str) -> tuple[str, ...]:
    """The labels of the pages that come first: the operator's choice, or the page whose address was pasted."""
    if query.startswith(("http://", "https://", "www.")) and " " not in query:
        with suppress(InputError):
            return (page_label(typed_subtree(query)),)
    # A query that leaves a word out is another query than the one with that word.
    if options.pins and " -" not in f" {query}":
        return options.pins.get(synonym_key(terms(query)), ())
    return ()
