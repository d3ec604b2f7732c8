"""Answers one request from one view of the index."""

from collections import defaultdict
from datetime import date
from functools import cached_property, lru_cache

import numpy as np

from indexer.engines.embedded.facets import facets
from indexer.engines.embedded.matching import Matching
from indexer.engines.embedded.ranking import Ranking
from indexer.engines.embedded.scoring_context import ScoringContext, midnight
from indexer.engines.embedded.url_filters import containing, shown_address
from indexer.engines.protocol import FilteredReader
from indexer.index.arrays import Array, ranges
from indexer.model.document import UNDATED
from indexer.model.filters import page_label
from indexer.query.parse import QueryOptions
from indexer.query.tree import Term
from indexer.search.answer import Answer
from indexer.search.request import Request
from indexer.search.results import Hit, RankExplanation
from indexer.search.snippets import snippets
from indexer.urls.subtrees import typed_subtree

_DAY = 86400


class EmbeddedAnswer(Answer):
    """Making one finds the matches."""

    def __init__(
        self, audience: FilteredReader, view: ScoringContext, wording: QueryOptions, request: Request
    ) -> None:
        super().__init__(audience, wording, request)
        self._view = view.for_sentences if self._is_sentence else view
        self.matching = Matching(self._view, self._tree)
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
            matches = matches & containing(self._view, request.restrict)
        if request.exclude:
            matches = matches & ~containing(self._view, request.exclude)
        return matches

    @cached_property
    def ranking(self) -> Ranking:
        request = self._request
        pins = self._pins if request.sort == "score" else ()
        return Ranking(self._view, self.matching, self.matches, request.fold, request.preferred, pins)

    def finds_any(self) -> bool:
        return bool(self.matches.any())

    def terms_found(self) -> list[tuple[Term, bool]]:
        terms = zip(self.matching.terms, self.matching.evidence, strict=True)
        return [(term, evidence.holder_count > 0) for term, evidence in terms]

    def totals(self) -> tuple[int, int]:
        return len(self.ranking.documents), self.ranking.folded

    def facets(self) -> dict[str, dict[str, int]]:
        return facets(self._view.snapshot, self.ranking.documents)

    def page(self) -> list[Hit]:
        request = self._request
        stop = request.page * request.per_page
        return self.hits(self.ranking.rows(request.sort, request.reverse, stop - request.per_page, stop))

    def hits(self, rows: Array) -> list[Hit]:
        view, request, ranking = self._view, self._request, self.ranking
        documents = ranking.documents[rows]
        numbers = documents.tolist()
        pages = [(page, page.record()) for page in map(view.snapshot.stored, numbers)]
        places = (
            ranking.places if ranking.has_places_of(numbers) else self.matching.places(np.sort(documents))
        )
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

    def standing(self, url: str) -> RankExplanation | None:
        view, request = self._view, self._request
        candidates = (view.snapshot.labelled([page_label(typed_subtree(url))]) & view.visible).nonzero()[0]
        if not len(candidates):
            return None
        # Addresses that differ only in scheme or in a final slash share a label.
        document = max(candidates.tolist(), key=lambda each: url in view.snapshot.stored(each).record().urls)
        ranking, terms = self.ranking, zip(self.matching.terms, self.matching.evidence, strict=True)
        lacks = [" ".join(term.forms[0].words) for term, evidence in terms if not evidence.held()[document]]
        total = len(ranking.documents)
        if not self.matches[document]:
            return RankExplanation(total, lacks)
        rows = ranking.rows(request.sort, request.reverse, 0, total)
        shown_as = ranking.stands_for(document)
        place = int(np.argmax(ranking.documents[rows] == shown_as))
        return RankExplanation(
            total, lacks, place + 1, self.hits(rows[place : place + 1])[0], shown_as != document
        )

    def words_starting(self, prefix: str, count: int) -> dict[str, float]:
        view, matches = self._view, self.matches
        counts: defaultdict[str, float] = defaultdict(float)
        for segment, base in zip(view.snapshot.segments, view.snapshot.bases, strict=False):
            vocabulary, postings = segment.vocabulary, segment.postings
            terms = vocabulary.starting_with(prefix, bool(view.fuzzy.accents))
            terms = terms[vocabulary.word_lengths[terms] > 0]
            starts = postings.starts[terms].astype(np.int64)
            sizes = postings.starts[terms + 1].astype(np.int64) - starts
            slots = postings.slots[ranges(starts, sizes)].astype(np.int64) + base * view.layout.slots
            # A word that titles and headings use is what people look for.
            worth = view.field_weights[slots % view.layout.slots] * matches[slots // view.layout.slots]
            totals = np.bincount(np.arange(len(terms)).repeat(sizes), worth, len(terms))
            for n in totals.argsort(kind="stable")[-count:].tolist():
                if totals[n]:
                    counts[vocabulary[terms[n]].decode()] += float(totals[n])
        return counts


@lru_cache(maxsize=4096)
def _iso_date(days_since_1970: int) -> str:
    return date.fromordinal(date(1970, 1, 1).toordinal() + days_since_1970).isoformat()
