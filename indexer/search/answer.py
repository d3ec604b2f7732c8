"""Answers one request: hands an engine the query, and makes results of its matches."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property

from msgspec.structs import replace

from indexer.embedding.models import Model
from indexer.engines.protocol import Candidates, FilteredReader
from indexer.errors import UnavailableError
from indexer.model.filters import page_label
from indexer.query.parse import QueryOptions, parse
from indexer.query.question_words import is_question
from indexer.query.tree import All, Label, Query
from indexer.search.best import BestQuery
from indexer.search.hits import hits_of, with_lacking_words
from indexer.search.meaning import Meanings
from indexer.search.passages import with_passages
from indexer.search.promotions import Promotions
from indexer.search.queries import engine_query, with_facet_filters, with_pins
from indexer.search.quotes import quote_of
from indexer.search.ranking import Ranking
from indexer.search.request import Request
from indexer.search.results import Hit, Quote, RankExplanation, Results
from indexer.search.sections import with_sections
from indexer.search.spelling import corrected, is_real_word
from indexer.urls.subtrees import typed_subtree


class Answer:
    """Ask each for hits only once, since ranking changes its `matches`. Counts may be asked for at any time."""

    def __init__(
        self,
        reader: FilteredReader,
        options: QueryOptions,
        request: Request,
        model: Callable[[], Model | None] = lambda: None,
        meanings: Meanings | None = None,
    ) -> None:
        self._reader, self._options, self._request, self._model = reader, options, request, model
        self._meanings = {} if meanings is None else meanings
        self._promotions = Promotions(options, request)
        self._correction: str | None = None
        self._lacks_quote = False
        is_listing = request.lists and not request.q
        self._best = self._best_query() if request.mode == "best" and not is_listing else None
        if self._best:
            self._query = self._best.query(self._promotions.matching)
        elif is_listing:
            self._query = with_facet_filters(engine_query(All(()), request), request)
        else:
            tree = with_pins(
                parse(request.q, request.mode, request.match, options), self._promotions.matching
            )
            self._query = with_facet_filters(engine_query(tree, request), request)
        self.matches = reader.match(self._query)

    def _best_query(self) -> BestQuery:
        best = BestQuery(self._reader, self._options, self._request, self._model, self._meanings)
        if self._request.correct and (correction := best.correction()) and self._keeps_pins(correction):
            self._correction, self._request = correction, replace(self._request, q=correction)
            self._promotions = Promotions(self._options, self._request)
            return BestQuery(self._reader, self._options, self._request, self._model, self._meanings)
        return best

    def _keeps_pins(self, correction: str) -> bool:
        """A word that the operator has pinned something for is no slip, though no page has it."""
        if not self._promotions.pinned:
            return True
        after = Promotions(self._options, replace(self._request, q=correction))
        lost = set(self._promotions.pinned).difference(after.pinned)
        # Only visible pages count, since a private one must leave no trace.
        pages = Query(Label(tuple(each.label for each in lost)), terms=())
        return not (any(each.is_link for each in lost) or self._reader.match(pages).any())

    def is_promoted(self) -> bool:
        """Whether the results begin with something pinned."""
        promotions = self._promotions
        return bool(promotions.links or any(map(len, self.matches.keys_labelled(promotions.labels))))

    @property
    def is_degraded(self) -> bool:
        """Whether it goes by words only because the model's server was away."""
        return self._lacks_quote or bool(self._best and self._best.is_degraded)

    def results(self) -> Results:
        request, ranking = self._request, self.ranking
        total, closest = self.total, None
        if request.closest and not total and request.mode == "all":
            looser = self._instead(mode="any", page=1, facets=False)
            closest = looser._page(looser.ranking)
        hits = self._page(ranking)
        return Results(
            total=total,
            suggestion=self._correction or self._suggestion(),
            corrected=self._correction is not None,
            hits=hits,
            page=request.page,
            per_page=request.per_page,
            folded=len(ranking.collapse.hidden) - ranking.collapse.translations,
            translations=ranking.collapse.translations,
            closest=closest,
            answer=self._quote(ranking, hits) if request.answer else None,
        )

    def rank_of(self, url: str) -> RankExplanation | None:
        """Where a page stands in the order of scores. None if the reader has no such page."""
        pages, row = self._pages_at(url)
        if not len(pages.keys):
            return None
        frequencies = zip(self._query.terms, pages.matching.frequencies, strict=True)
        lacking = [term for term, each in frequencies if not (term.common or each.of(pages.documents)[row])]
        lacks = [term.text for term in lacking if not self._best or self._best.would_miss(term)]
        ranking = self.ranking
        page_id = int(pages.matching.context.snapshot.ids[pages.documents[row]])
        if self._best and self._best.rules_out(page_id):
            lacks = []
        similarity = self._best.similarity_of(page_id) if self._best else None
        link_ranks = self._promotions.link_ranks(ranking)
        found = RankExplanation(
            ranking.total + len(link_ranks), lacks, correction=self._correction, similarity=similarity
        )
        if (located := ranking.locate(int(pages.keys[row]))) is None:
            return found
        before, result = located
        for rank in link_ranks:
            before += rank <= before
        (hit,) = hits_of(result, ranking, self._query, explained=True)
        return replace(found, rank=before + 1, hit=hit, folded=bool(result.keys[0] != pages.keys[row]))

    def collapsed_with(self, url: str, translations: bool) -> tuple[int, ...]:
        """The ids of the near-duplicates, or else the translations, that this page's result stands for."""
        pages, row = self._pages_at(url)
        if not len(pages.keys):
            return ()
        keys = self.ranking.collapse.members(int(pages.keys[row]), translations)
        return tuple(self.matches.ids_of(keys).tolist())

    def _pages_at(self, url: str) -> tuple[Candidates, int]:
        """URLs that differ only in scheme or in a final slash share a label. Also gives the row of the very one."""
        pages = self.matches.visible_labelled(page_label(typed_subtree(url)))
        stored = map(pages.matching.context.snapshot.stored, pages.documents.tolist())
        return pages, next((row for row, page in enumerate(stored) if url in page.record().urls), 0)

    def _suggestion(self) -> str | None:
        doc_freqs = list(zip(self._query.terms, self.matches.doc_freqs, strict=True))
        if self._query.meaning_scores and (model := self._model()) and self.matches.any():
            # A real word has found pages by its meaning, so `dorms` is no slip for `forms`.
            languages = self._options.languages
            doc_freqs = [each for each in doc_freqs if not is_real_word(each[0].text, model, languages)]
        suggestion = corrected(self._reader, self._request.q, doc_freqs)
        if not (suggestion and self._keeps_pins(suggestion)):
            return None
        # In mode `best` nearly any words find something, so that would tell nothing of the correction.
        mode = "all" if self._request.mode == "best" else self._request.mode
        return suggestion if self._instead(q=suggestion, mode=mode).matches.any() else None

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.matches, self._request, self._promotions.labels)

    @property
    def total(self) -> int:
        return self.ranking.total + len(self._promotions.links)

    def _page(self, ranking: Ranking) -> list[Hit]:
        """The engine's matches fill the places that the promoted links leave."""
        request, link_ranks = self._request, self._promotions.link_ranks(ranking)
        first = (request.page - 1) * request.per_page
        start, stop = (place - bisect_left(link_ranks, place) for place in (first, first + request.per_page))
        hits = self._hits(ranking, start, stop) if start < min(stop, ranking.total) else []
        return self._promotions.with_links(hits, [rank - first for rank in link_ranks])

    def _hits(self, ranking: Ranking, start: int, stop: int) -> list[Hit]:
        request, shown = self._request, ranking.between(start, stop)
        hits = hits_of(shown, ranking, self._query, request.explain)
        if request.sections and request.page == 1:
            hits = with_sections(hits, shown)
        if request.passages:
            hits = with_passages(hits, shown, self._query, request.passages)
        if self._best:
            hits = with_lacking_words(hits, shown, request.q, self._best)
        return self._promotions.reworded(hits, shown.keys.tolist(), ranking) if ranking.pinned else hits

    def _quote(self, ranking: Ranking, hits: list[Hit]) -> Quote | None:
        """Only the first of the results by score is quoted, and nothing is put above what is pinned."""
        request = self._request
        is_best_first = request.page == 1 and request.sort == "score" and not request.reverse
        is_asked = is_best_first and is_question(request.q, self._options.languages)
        if not (is_asked and hits and not hits[0].pinned):
            return None
        model = self._model() if self._query.passages else None
        try:
            return quote_of(request.q, hits[0], ranking.between(0, 2), self._query, model)
        except UnavailableError:
            self._lacks_quote = True
            return None

    def _instead(self, **changes: object) -> "Answer":
        return Answer(
            self._reader, self._options, replace(self._request, **changes), self._model, self._meanings
        )
