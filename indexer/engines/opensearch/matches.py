"""The matches of one query on the cluster. Pages that are to be reranked or shown are fetched."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np

from indexer.engines.opensearch import clauses, scoring
from indexer.engines.opensearch.clauses import (
    all_of,
    counting,
    fetching,
    labelled,
    listing,
    none_of,
    with_ids,
)
from indexer.engines.opensearch.client import Json, Reply
from indexer.engines.opensearch.facets import counts_among, facet_counts, facet_values
from indexer.engines.opensearch.mapping import MAX_WINDOW, PACKED, STATES_LOCALE
from indexer.engines.opensearch.nearest import HAS_VECTORS, nearest_pages
from indexer.engines.opensearch.scoring import ExpandedTerm
from indexer.engines.opensearch.visible_pages import VisiblePages
from indexer.engines.protocol import (
    MAX_CANDIDATES,
    MAX_FACET_VALUES,
    UNGROUPED,
    Candidates,
    Facet,
    FacetValues,
    Grouped,
    Order,
)
from indexer.errors import InputError
from indexer.index.arrays import Array
from indexer.model.document import midnight
from indexer.model.vectors import Similar
from indexer.query.tree import Query, Term
from indexer.scoring.context import ScoringContext
from indexer.scoring.matching import Matching
from indexer.scoring.term_frequencies import TermFrequencies

MIN_CANDIDATES, CANDIDATE_WORDS = 30, 30_000
"""At least so many of the server's best are fetched for reranking, and more while their words stay within this."""
MAX_COLLAPSED = 10_000
"""Of the matches that have near-duplicates, or translations, the best so many are collapsed."""
MAX_SCANNED, _SCANNED_IF_MORE = 50_000, 5000
"""Vectors are compared one by one. Among more pages than this, only those with the best words are."""


class OpenSearchMatches:
    """A page's key is its id."""

    def __init__(self, pages: VisiblePages, query: Query, terms: Mapping[Term, ExpandedTerm]) -> None:
        """`terms` includes the excluded ones."""
        self._pages, self._query, self._terms = pages, query, terms
        self._search, self._statistics, self._visible = pages.search, pages.statistics, pages.clause
        self._holding = {term: expanded.holding() for term, expanded in terms.items()}
        matching = clauses.matching(query.tree, self._holding)
        self._filter = all_of(self._visible, matching, *clauses.restrictions(query))
        self._discarded: list[int] = []
        self._new_scores: dict[int, float] = {}
        self._labels: dict[int, frozenset[str]] = {}
        """Of the pages that have been fetched."""

    @cached_property
    def doc_freqs(self) -> list[int]:
        return self._with_doc_freqs()[0]

    def _with_doc_freqs(self, *bodies: Json) -> tuple[list[int], list[Reply]]:
        return self._pages.doc_freqs([(term, self._holding[term]) for term in self._query.terms], *bodies)

    @cached_property
    def _survey(self) -> Reply:
        """The number of matches, and a few of them. Most queries have no more, and need no scores from the server."""
        fields = ["id", *([self._pages.groups.field] if self._pages.groups else [])]
        if self._pages.has_translations:
            fields.append("translation_group")
        body = counting() | fetching(self._filter, MIN_CANDIDATES, *fields) | {"sort": "_doc"}
        self.doc_freqs, (reply,) = self._with_doc_freqs(body)
        return reply

    @cached_property
    def _few_ids(self) -> list[int] | None:
        """Those of all matches, if the survey has them."""
        total, hits, _ = self._survey
        return [hit["fields"]["id"][0] for hit in hits] if total == len(hits) else None

    def _may_share(self, field: str) -> bool:
        """Whether two matches may have the same value in one of the survey's fields."""
        values = [value for hit in self._survey.hits for value in hit["fields"].get(field, ())]
        return self._few_ids is None or len(set(values)) < len(values)

    @cached_property
    def _scored(self) -> Json:
        terms = zip(map(self._terms.__getitem__, self._query.terms), self.doc_freqs, strict=True)
        spent = clauses.clause_count(self._filter)
        scores = scoring.term_scores(self._statistics, terms, self._query.is_sentence, spent)
        if self._query.meaning_scores:
            scores.append(scoring.meaning_scores(self._query.meaning_scores))
        query = {"bool": {"filter": self._filter, "should": scores}}
        return scoring.boosted(self._statistics, query, self._query.preferred)

    @cached_property
    def _counted(self) -> Json:
        if self._few_ids is not None:
            return all_of(self._visible, with_ids(self._best_ids))
        return all_of(self._filter, none_of(with_ids(self._discarded)))

    @cached_property
    def _best_ids(self) -> list[int]:
        if self._few_ids is not None:
            return [key for key in self._few_ids if key not in self._discarded]
        hits = self._search(listing(self._kept(), MAX_CANDIDATES, "words"))[0].hits
        words = accumulate(hit["fields"]["words"][0] for hit in hits)
        return _ids(hits[: max(MIN_CANDIDATES, bisect_right(list(words), CANDIDATE_WORDS))])

    def any(self) -> bool:
        return self._search(counting(self._filter) | {"track_total_hits": 1})[0].total > 0

    def keys_labelled(self, labels: Sequence[str]) -> list[Array]:
        bodies = (listing(all_of(self._filter, labelled([label])), MAX_CANDIDATES) for label in labels)
        return [np.array(_ids(reply.hits), np.int64) for reply in self._search(*bodies)]

    def visible_labelled(self, label: str) -> Candidates:
        return self._candidates(self._fetched(all_of(self._visible, labelled([label]))))

    def near_duplicates(self) -> Grouped:
        groups = self._pages.groups
        if not (groups and self._may_share(groups.field)):
            return UNGROUPED
        query = {"bool": {"must": self._scored, "filter": {"exists": {"field": groups.field}}}}
        hits = self._search(listing(query, MAX_COLLAPSED, groups.field))[0].hits
        names = groups.of({hit["sort"][1]: hit["fields"][groups.field][0] for hit in hits})
        hits = [hit for hit in hits if hit["sort"][1] in names]
        return _grouped(hits, [int(names[key]) for key in _ids(hits)], [0] * len(hits))

    def translations(self) -> Grouped:
        def listed(*among: Json) -> list[Json]:
            query = {"bool": {"must": self._scored, "filter": among}}
            return list(self._search(listing(query, MAX_COLLAPSED, "translation_group", "locale"))[0].hits)

        def column(name: str) -> list[int]:
            return [hit["fields"][name][0] for hit in hits]

        if not (self._pages.has_translations and self._may_share("translation_group")):
            return UNGROUPED
        hits = listed(STATES_LOCALE)
        if hits:  # the addresses of a site's main language often have no tag
            in_groups = {"terms": {"translation_group": list(set(column("translation_group")))}}
            hits += listed(in_groups, none_of(STATES_LOCALE))
        return _grouped(hits, column("translation_group"), column("locale"))

    def ids_of(self, keys: Array) -> Array:
        return keys

    def facet_values(self, facets: Mapping[str, Facet], keys: Array) -> FacetValues:
        return facet_values(self._search, all_of(self._visible, with_ids(keys.tolist())), len(keys), facets)

    def discard(self, keys: Array) -> None:
        self._discarded += keys.tolist()

    def count(self) -> int:
        return max(0, self._survey.total - len(self._discarded))

    def facets(self, facets: Mapping[str, Facet], most: int = MAX_FACET_VALUES) -> dict[str, dict[str, int]]:
        if self._few_ids is not None and all(key in self._labels for key in self._best_ids):
            pages = [self._labels[key] for key in self._best_ids]
            return {name: counts_among(pages, facet, most) for name, facet in facets.items()}
        return facet_counts(self._search, self._counted, facets, most)

    def best_count(self, order: Order) -> int:
        """Fetching pages costs too much to do it just for breaking ties between dates."""
        return len(self._best_ids) if order[0].column == "score" else 0

    def best(self) -> Candidates:
        """They get exact scores, where the server's are rough for phrases and long queries."""
        query = all_of(self._visible, with_ids(self._best_ids))  # a page may have turned private since
        best = self._candidates(self._fetched(query, len(self._best_ids)))
        best = best._replace(scores=best.matching.scores(best.documents))
        return best.where(best.by_score())

    def rescore(self, keys: Array, scores: Array) -> None:
        self._new_scores.update(zip(keys.tolist(), scores.tolist(), strict=True))

    def between(self, order: Order, start: int, stop: int) -> Candidates:
        if stop > MAX_WINDOW:
            raise InputError(f"Only the first {MAX_WINDOW:,} results can be shown. Narrow the search.")
        sort = clauses.sorting(order, midnight(self._statistics.today))
        options = {"from": start, "sort": sort, "track_scores": True}
        return self._candidates(self._fetched(self._kept(), stop - start, options))

    def locate(self, key: int) -> tuple[int, Candidates] | None:
        hits = self._fetched(self._kept(with_ids([key])))
        if not hits:
            return None
        score = hits[0]["_score"]
        higher = float(np.nextafter(np.float32(score), np.float32(np.inf)))
        bodies = [  # equal scores go by id
            counting() | {"query": self._kept({"range": {"id": ids}}), "min_score": least}
            for ids, least in (({"lt": key}, score), ({"gt": key}, higher))
        ]
        return sum(reply.total for reply in self._search(*bodies)), self._candidates(hits)

    def similar(self, vector: Array, count: int) -> list[Similar]:
        among = self._filter
        if self._statistics.page_count > MAX_SCANNED:
            among = with_ids(_ids(self._search(listing(self._scored, _SCANNED_IF_MORE))[0].hits))
        return nearest_pages(self._search, all_of(self._visible, among), vector, count)

    def without_vectors(self, count: int) -> list[int]:
        query = {"bool": {"must": self._scored, "must_not": HAS_VECTORS}}
        return _ids(self._search(listing(query, count))[0].hits)

    def words_starting(self, prefix: str) -> Mapping[str, float]:
        """Goes by the best matches alone."""
        matching = self.best().matching
        return matching.words_starting(prefix, matching.matches)

    def _kept(self, *among: Json) -> Json:
        """The matches that have not been discarded, with their latest scores."""
        scored = scoring.rescored(self._scored, self._new_scores) if self._new_scores else self._scored
        return {"bool": {"must": scored, "filter": among, "must_not": with_ids(self._discarded)}}

    def _fetched(self, query: Json, size: int = 10, options: Json | None = None) -> Sequence[Json]:
        return self._search(fetching(query, size, PACKED) | (options or {}))[0].hits

    def _candidates(self, hits: Sequence[Json]) -> Candidates:
        snapshot = self._pages.snapshot(
            hits, {text for term in self._terms.values() for text in term.texts()}
        )
        context = ScoringContext(snapshot, snapshot.live, self._statistics, self._query.is_sentence)
        ids = snapshot.ids.tolist()
        self._labels.update(zip(ids, snapshot.labels, strict=True))
        scores = [self._new_scores.get(key, hit["_score"]) for key, hit in zip(ids, hits, strict=True)]
        matching = Matching(context, self._query, self._frequencies, self.doc_freqs)
        return Candidates(np.array(ids, np.int64), np.array(scores), np.arange(len(ids)), matching)

    def _frequencies(self, context: ScoringContext, term: Term, spent: int) -> TermFrequencies:
        """By the forms that the whole index has, since the fetched pages lack the terms of any others."""
        return TermFrequencies(context, self._terms[term].unsplittable(), spent)


def _ids(listed: Sequence[Json]) -> list[int]:
    return [hit["sort"][1] for hit in listed]


def _grouped(listed: Sequence[Json], groups: list[int], locales: list[int]) -> Grouped:
    ids, numbers, tags = (np.array(each, np.int64) for each in (_ids(listed), groups, locales))
    scores = np.array([hit["sort"][0] for hit in listed])
    return Grouped(ids, numbers, scores, tags).where(np.lexsort((ids, numbers)))
