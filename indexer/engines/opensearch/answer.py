"""Answers one request from the cluster."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from msgspec.structs import replace

from indexer.engines.embedded.occurrences import match_at
from indexer.engines.embedded.ranking import MAX_FINALISTS
from indexer.engines.embedded.reader import EmbeddedReader
from indexer.engines.embedded.variants import check_variant_count
from indexer.engines.opensearch import clauses, scoring
from indexer.engines.opensearch.clauses import all_of, counting, none_of, with_ids
from indexer.engines.opensearch.client import Json, Reply
from indexer.engines.opensearch.documents import document_of
from indexer.engines.opensearch.mapping import MAX_WINDOW, length_field
from indexer.engines.opensearch.scoring import Sought
from indexer.engines.opensearch.statistics import FinalistsView, TermKey
from indexer.engines.opensearch.tokens import Token
from indexer.errors import InputError
from indexer.model.document import Document
from indexer.model.filters import FACETS, page_label
from indexer.query.parse import QueryOptions
from indexer.query.tree import Node, Term, sought
from indexer.search.answer import Answer
from indexer.search.request import Request
from indexer.search.results import BY_POSITIONS, Hit, RankExplanation, ScorePart
from indexer.urls.subtrees import typed_subtree

if TYPE_CHECKING:
    from indexer.engines.opensearch.reader import OpenSearchReader

MIN_FINALISTS, FINALISTS_WORDS = 30, 30_000
"""The server's best are ranked again, by their words' positions too: more than the least while they are short."""
MAX_FOLDED = 10_000
"""Of the matches that have near-identical pages, the best so many are folded."""

_BY_SCORE = [{"_score": "desc"}, {"id": "asc"}]


class _Match(NamedTuple):
    document: Document
    score: float
    """The server's."""


class OpenSearchAnswer(Answer):
    """Making one looks up the query's words."""

    def __init__(self, audience: "OpenSearchReader", wording: QueryOptions, request: Request) -> None:
        super().__init__(audience, wording, request)
        self._pages, self._search, self._whole = audience, audience.search, audience.statistics
        self._terms = self._looked_up(list(_terms_of(self._tree)))
        in_order = sorted(sought(self._tree), key=lambda term: term.span)
        self._sought = {(term.forms, term.field): self._terms[term] for term in in_order}
        holding = {term: each.holding() for term, each in self._terms.items()}
        self._matching = all_of(
            audience.visible, clauses.matching(self._tree, holding), *clauses.restrictions(request)
        )

    def _looked_up(self, terms: list[Term]) -> dict[Term, Sought]:
        words = {
            form: [(word, match_at(form, place)) for place, word in enumerate(form.words)]
            for term in terms
            for form in term.forms
        }
        variants = self._pages.vocabulary.variants({word for each in words.values() for word in each})
        found, count = {}, 0
        for term in terms:
            forms = [(form, [variants[word] for word in words[form]]) for form in term.forms]
            count += sum(len(tokens) for _, each in forms for tokens in each)
            check_variant_count(count, term)
            found[term] = Sought(term, [form for form in forms if all(form[1])], self._whole.searched(term))
        return found

    @cached_property
    def _holders(self) -> dict[TermKey, int]:
        replies = self._search(
            *(counting(self._pages.visible, each.holding()) for each in self._sought.values())
        )
        return {key: reply.total for key, reply in zip(self._sought, replies, strict=True)}

    @cached_property
    def _scored(self) -> Json:
        """The matches, before any is folded or pinned."""
        request, terms = self._request, [(each, self._holders[key]) for key, each in self._sought.items()]
        spent = clauses.clause_count(self._matching) + len(self._pins)
        scores = scoring.term_scores(self._whole, terms, self._is_sentence, spent)
        query = {"bool": {"filter": self._matching, "should": scores}}
        return scoring.boosted(self._whole, query, request.preferred)

    @cached_property
    def _folded(self) -> dict[int, int]:
        """For each match that is folded away, the better one that stands for it."""
        if not (self._request.fold and self._pages.has_families):
            return {}
        field = self._pages.family_field
        pinned = clauses.labelled(self._pins if self._request.sort == "score" else ())
        query = {"bool": {"must": self._scored, "filter": {"exists": {"field": field}}, "must_not": pinned}}
        body = {"size": MAX_FOLDED, "sort": _BY_SCORE, "stored_fields": "_none_", "docvalue_fields": [field]}
        best: dict[str, int] = {}
        shown_as = {
            hit["sort"][1]: best.setdefault(hit["fields"][field][0], hit["sort"][1])
            for hit in self._search(body | {"query": query})[0].hits
        }
        return {key: other for key, other in shown_as.items() if key != other}

    @cached_property
    def _shown(self) -> Json:
        pins = scoring.pinned(self._pins) if self._request.sort == "score" else []
        return {"bool": {"must": self._scored, "must_not": with_ids(self._folded), "should": pins}}

    @cached_property
    def _tally(self) -> Reply:
        body = counting(self._matching, none_of(with_ids(self._folded)))
        if self._request.facets:
            body["aggs"] = {name: clauses.facet(name) for name in FACETS}
        return self._search(body)[0]

    def finds_any(self) -> bool:
        return self._search(counting(self._matching) | {"track_total_hits": 1})[0].total > 0

    def terms_found(self) -> list[tuple[Term, bool]]:
        return [(each.term, self._holders[key] > 0) for key, each in self._sought.items()]

    def totals(self) -> tuple[int, int]:
        return self._tally.total, len(self._folded)

    def facets(self) -> dict[str, dict[str, int]]:
        return {name: self._tally.counts(name) for name in FACETS}

    def page(self) -> list[Hit]:
        request, total = self._request, self._tally.total
        start = (request.page - 1) * request.per_page
        stop = min(start + request.per_page, total)
        if start >= stop:
            return []
        if stop > MAX_WINDOW:
            raise InputError(f"Only the first {MAX_WINDOW:,} results can be shown. Narrow the search.")
        if request.sort != "score":
            matches = self._between(start, stop, _order(request))
            hits = self._hits([match.document for match in matches])
            return [hits[match.document.id] for match in matches if match.document.id in hits]
        best = len(self._best_ids)
        if request.reverse:
            others = max(0, total - best)
            finalists = list(self._finalists.values())[::-1] if stop > others else []
            hits = self._runners_up(self._between(start, min(stop, others), _order(request)))
            return [*hits.values(), *finalists[max(0, start - others) : stop - others]]
        finalists = list(self._finalists.values()) if start < best else []
        hits = self._runners_up(self._between(max(start, best), stop, _BY_SCORE))
        return [*finalists[start:stop], *hits.values()]

    def _between(
        self, start: int, stop: int, order: Sequence[Mapping[str, object]], *among: Json
    ) -> list[_Match]:
        if start >= stop:
            return []
        query = {"bool": {"must": self._shown, "filter": among}}
        body = {"query": query, "from": start, "size": stop - start, "sort": order, "track_scores": True}
        return [_Match(document_of(hit), hit["_score"]) for hit in self._search(body)[0].hits]

    @cached_property
    def _best_ids(self) -> list[int]:
        lengths = list(map(length_field, self._whole.average_lengths))
        body = {
            "size": MAX_FINALISTS,
            "sort": _BY_SCORE,
            "stored_fields": "_none_",
            "docvalue_fields": lengths,
        }
        hits = self._search(body | {"query": self._shown})[0].hits
        words = accumulate(sum(length for (length,) in hit.get("fields", {}).values()) for hit in hits)
        count = max(MIN_FINALISTS, bisect_right(list(words), FINALISTS_WORDS))
        return [hit["sort"][1] for hit in hits[:count]]

    def _best_documents(self) -> list[Document]:
        # A page may have turned private since it was chosen.
        query = all_of(self._pages.visible, with_ids(self._best_ids))
        return list(map(document_of, self._search({"query": query, "size": len(self._best_ids)})[0].hits))

    @cached_property
    def _finalists(self) -> dict[int, Hit]:
        return self._hits(self._best_documents())

    def _runners_up(self, matches: list[_Match]) -> dict[int, Hit]:
        """They keep the server's order, and its scores."""
        hits = self._hits([match.document for match in matches])
        return {each.id: _rescored(hits[each.id], score) for each, score in matches if each.id in hits}

    def _hits(self, documents: list[Document]) -> dict[int, Hit]:
        """By id, in the embedded engine's order."""
        if not documents:
            return {}
        ids = {url: document.id for document in documents for url in document.record.urls}
        similar = Counter(self._folded.values())
        return {
            ids[hit.url]: replace(hit, similar=similar[ids[hit.url]]) for hit in self._among(documents).page()
        }

    def _among(self, documents: list[Document]) -> Answer:
        forms = (words for each in self._terms.values() for _, words in each.forms)
        terms = {Token.read(token).term for words in forms for tokens in words for token in tokens}
        view = FinalistsView(documents, self._whole, self._holders, terms)
        request = replace(self._request, fold=False, reverse=False, page=1, per_page=len(documents))
        return EmbeddedReader(view).answer(self._wording, request)

    def words_starting(self, prefix: str, count: int) -> Mapping[str, float]:
        """Of the finalists alone."""
        documents = self._best_documents()
        return self._among(documents).words_starting(prefix, count) if documents else {}

    def standing(self, url: str) -> RankExplanation | None:
        at_url = all_of(self._pages.visible, clauses.labelled([page_label(typed_subtree(url))]))
        if not (candidates := list(map(document_of, self._search({"query": at_url})[0].hits))):
            return None
        # Addresses that differ only in scheme or in a final slash share a label.
        key = max(candidates, key=lambda each: url in each.record.urls).id
        terms = list(self._sought.values())
        replies = self._search(*(counting(with_ids([key]), each.holding()) for each in terms))
        lacks = [
            " ".join(each.term.forms[0].words)
            for each, held in zip(terms, replies, strict=True)
            if not held.total
        ]
        shown_as = self._folded.get(key, key)
        hits = self._runners_up(self._between(0, 1, _BY_SCORE, with_ids([shown_as])))
        if not hits:
            return RankExplanation(self._tally.total, lacks)
        if shown_as in self._finalists:
            above, hit = list(self._finalists).index(shown_as), self._finalists[shown_as]
        else:
            above, hit = self._count_above(shown_as, hits[shown_as].score), hits[shown_as]
        return RankExplanation(self._tally.total, lacks, above + 1, hit, shown_as != key)

    def _count_above(self, key: int, score: float) -> int:
        """Equal scores go by id."""
        higher = float(np.nextafter(np.float32(score), np.float32(np.inf)))
        bodies = [
            counting()
            | {"query": {"bool": {"must": self._shown, "filter": {"range": {"id": ids}}}}, "min_score": least}
            for ids, least in (({"lt": key}, score), ({"gt": key}, higher))
        ]
        return sum(reply.total for reply in self._search(*bodies))


def _terms_of(node: Node) -> Iterator[Term]:
    """Sought or excluded."""
    yield from sought(node)
    yield from sought(node, negated=True)


def _order(request: Request) -> Sequence[Mapping[str, object]]:
    """As `indexer.engines.embedded.ranking` has it."""
    rising, falling = ("desc", "asc") if request.reverse else ("asc", "desc")
    if request.sort == "title":
        return [{"title": rising}, {"id": rising}]
    if request.sort == "date":
        return [{"date": {"order": falling, "missing": "_last"}}, *_BY_SCORE]
    return [{"_score": falling}, {"id": rising}]


def _rescored(hit: Hit, score: float) -> Hit:
    """With the parts that the server scores by, scaled to add up."""
    if not hit.explanation:
        return replace(hit, score=score)
    kept = [part for part in hit.explanation if part.name not in BY_POSITIONS]
    scale = score / (sum(part.score for part in kept) or 1)
    parts = [
        ScorePart(part.name, part.score * scale, {name: each * scale for name, each in part.fields.items()})
        for part in kept
    ]
    return replace(hit, score=score, explanation=parts)
