"""Mode `best`: decides which pages come close enough to a query, by their words or by their meaning."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice
from math import inf, log
from statistics import fmean

import numpy as np
from msgspec.structs import replace

from indexer.analysis.words import is_unspaced
from indexer.embedding.models import Model
from indexer.engines.protocol import FilteredReader
from indexer.model.vectors import Similar
from indexer.query.loose import loose_query
from indexer.query.parse import QueryOptions, read_clauses
from indexer.query.tree import All, Either, Enough, Node, Pages, Query, Term
from indexer.search.acronyms import with_acronyms
from indexer.search.meaning import SIMILAR_PAGES, Meaning, Meanings, meaning_of
from indexer.search.queries import engine_query, with_facet_filters, with_pins
from indexer.search.request import Request
from indexer.search.spelling import corrected

WORD_SHARE = 0.4
"""A page needs so much of the weight of the query's words,"""
MOST_WORDS_NEEDED = 1.5
"""but no more than the weight of so many of them, on average."""
_MAX_WORDS = 30
"""Of a pasted text, the rarest so many words decide whether a page matches."""
ON_TOPIC = 0.22, 0.38
"""If no page is this similar, the site has nothing on the subject, and a page needs all the words. The more text
there is, the nearer some passage comes by chance, so the line rises from the one figure to the other,"""
_SMALL_AND_LARGE = log(50_000), log(3_000_000)
"""between so many words,"""
_UNKNOWN_WORDS = 0.08
"""and by up to so much for words that no page has."""
MAX_BY_MEANING = 30
"""The most pages that match by their meaning alone."""
NEAR_THE_BEST = 0.75
"""They have at least this share of the nearest page's similarity,"""
PLAINLY_SIMILAR = 0.3
"""and no less than this, unless they are the nearest."""
SIMILARITY_STEP = 0.1
"""Where filters leave nothing, the line for matching by meaning comes down in such steps."""
_MAX_WAITING = 100
"""The most pages that have no vectors yet, and are taken to be as near as the ten nearest are on average."""
IDLE_SIMILARITY = 0.15
"""Up to here, similarity earns nothing."""
MEANING_SCALES = (1.5, 3.0, 4.0)
"""What a similarity of 1 is worth, in times the weight of the query's words: with one word, two, and more.
A word or two mostly name a page, while a question describes it in other words than its own."""
MAX_WEIGHT = 20.0
"""Many rare words tell their page well enough, so past this weight of words, meaning earns no more."""
_CODE = re.compile(r"_|[^\W\d]\d")


class BestQuery:
    def __init__(
        self,
        reader: FilteredReader,
        options: QueryOptions,
        request: Request,
        model: Callable[[], Model | None],
        meanings: Meanings,
    ) -> None:
        self._reader, self._request, self._model, self._meanings = reader, request, model, meanings
        self.is_degraded = False
        options = with_acronyms(reader, options, request.q)
        found = read_clauses(request.q, "best", request.match, options)
        self._loose = loose = loose_query(request.q, found, options)
        self._strict = All((*loose.required, *loose.filters), optional=loose.words)
        self._strict_query = engine_query(self._strict, request)
        self._strict_matches = reader.match(self._strict_query)
        self._doc_freqs = dict(zip(self._strict_query.terms, self._strict_matches.doc_freqs, strict=True))
        words = [term for term in self._doc_freqs if term in loose.words and not term.common]
        self._words = sorted(words, key=lambda term: self._doc_freqs[term] or inf)[:_MAX_WORDS]

    def correction(self) -> str | None:
        """The query with its plain slips mended, if it has any. Its strict parts stay as they are."""
        unknown = [(term, 0) for term in self._words if not self._doc_freqs[term]]
        if unknown and (model := self._model()):  # a real word is meant, though the site lacks it
            unknown = [(term, 0) for term, _ in unknown if not model.knows(term.text)]
        return corrected(self._reader, self._request.q, unknown, only_sure=True)

    def query(self, pins: tuple[str, ...]) -> Query:
        """Which pages match is decided before a facet's filter applies, so that its count is its link's total."""
        if not (meaning := self._meaning):
            return self._query(pins, (), ())
        similar = meaning.similar(self._strict_matches)
        if (narrowed := with_facet_filters(self._strict_query, self._request)) is self._strict_query:
            return self._query(pins, similar, similar)
        within = meaning.similar(self._reader.match(narrowed))
        query = self._query(pins, similar, within)
        # No facet links to a filter that leaves nothing, so there pages that are less near can be taken.
        if self._words and (nearest := self._down_to_a_step(within)) and not self._reader.match(query).any():
            return replace(query, tree=All((narrowed.tree, Pages(nearest))))
        return query

    def _down_to_a_step(self, similar: Sequence[Similar]) -> tuple[int, ...]:
        """The pages on the highest step that any reaches. No filter moves the steps, so a further one keeps those
        that pass it. If they are too many to know them all, none stands out."""
        if not similar or similar[0].similarity < self._topic_line:
            return ()
        least = similar[0].similarity - (similar[0].similarity - self._topic_line) % SIMILARITY_STEP
        nearest = tuple(each.id for each in similar if each.similarity >= least)
        return nearest if len(nearest) < SIMILAR_PAGES else ()

    def would_miss(self, term: Term) -> bool:
        """Whether to tell the searcher that a result lacks it. Not so a common word, or one choice of `a OR b`."""
        groups = (node.choices for node in self._loose.required if isinstance(node, Either))
        return not (term.common or any(term in choices for choices in groups))

    def rules_out(self, page_id: int) -> bool:
        """Whether the query's strict parts do, whatever the page's other words and its meaning."""
        query = with_facet_filters(self._strict_query, self._request)
        return not self._reader.match(replace(query, tree=All((query.tree, Pages((page_id,)))))).any()

    def similarity_of(self, page_id: int) -> float | None:
        """None if the search goes by words alone, or the page has no vectors."""
        if not self._meaning:
            return None
        similar = self._meaning.similar(self._reader.match(Query(Pages((page_id,)), terms=())))
        return similar[0].similarity if similar else None

    @cached_property
    def _meaning(self) -> Meaning | None:
        """None where a model cannot help: it reads neither parts of words nor codes."""
        typed = [term.forms[0] for term in self._doc_freqs if not term.common]
        words = [word for form in typed if form.match not in ("prefix", "part") for word in form.words]
        can_help = any(not (word.isdigit() or _CODE.search(word)) for word in words)
        if not (can_help and self._reader.statistics.ranking.meaning and (loaded := self._model())):
            return None
        if (text := self._loose.text) not in self._meanings:
            self._meanings[text] = meaning_of(text, loaded)
        meaning = self._meanings[text]
        self.is_degraded = meaning is None
        return meaning

    def _query(self, pins: tuple[str, ...], matching: Sequence[Similar], scored: Sequence[Similar]) -> Query:
        tree: Node = self._strict
        if self._words and not self._loose.required:
            tree = All((self._strict, self._close_enough(matching)))
        elif not (self._loose.required or self._loose.filters):
            tree = Either(())
        worth = self._meaning_worth()
        earning = [each for each in scored if each.similarity > IDLE_SIMILARITY]
        scores = {each.id: worth * (each.similarity - IDLE_SIMILARITY) for each in earning}
        if scores:
            scores |= dict.fromkeys(self._waiting, fmean(islice(scores.values(), 10)))
        query = replace(
            self._strict_query,
            tree=engine_query(with_pins(tree, pins), self._request).tree,
            meaning_scores=scores,
            passages={each.id: each.passage for each in earning},
        )
        return with_facet_filters(query, self._request)

    def _meaning_worth(self) -> float:
        """The score that a similarity of 1 adds. A code such as `CS101` or `work_mem` makes any query a lookup."""
        statistics = self._reader.statistics
        weight = sum(statistics.term_weight(term, doc_freq) for term, doc_freq in self._doc_freqs.items())
        has_code = any(doc_freq and _CODE.search(term.text) for term, doc_freq in self._doc_freqs.items())
        scale = MEANING_SCALES[0 if has_code else min(len(self._doc_freqs), len(MEANING_SCALES)) - 1]
        return statistics.ranking.meaning * scale * min(weight, MAX_WEIGHT)

    def _close_enough(self, similar: Sequence[Similar]) -> Node:
        if not similar:
            return self._enough_words
        if similar[0].similarity < self._topic_line:
            return Either((self._with_words(1.0), Pages(self._waiting)))
        least = min(similar[0].similarity, max(PLAINLY_SIMILAR, NEAR_THE_BEST * similar[0].similarity))
        nearest = Pages(tuple(each.id for each in similar[:MAX_BY_MEANING] if each.similarity >= least))
        return Either((self._enough_words, nearest))

    @cached_property
    def _topic_line(self) -> float:
        word_count = self._reader.statistics.word_count
        # A pair of Chinese characters may be no word at all, so it tells nothing that no page has it.
        spaced = [term for term in self._words if not is_unspaced(term.forms[0].words[0])]
        unknown = sum(not self._doc_freqs[term] for term in spaced) / len(self._words)
        return float(np.interp(log(word_count + 1), _SMALL_AND_LARGE, ON_TOPIC)) + _UNKNOWN_WORDS * unknown

    @cached_property
    def _enough_words(self) -> Enough:
        return self._with_words(min(WORD_SHARE, MOST_WORDS_NEEDED / len(self._words)))

    @cached_property
    def _waiting(self) -> tuple[int, ...]:
        """The best matches by words that have no vectors yet. That must neither hide them nor rank them low."""
        if self._reader.is_embedded:
            return ()
        query = self._strict_query
        if self._words and not self._loose.required:
            query = replace(query, tree=All((query.tree, self._enough_words)))
        return tuple(self._reader.match(query).without_vectors(_MAX_WAITING))

    def _with_words(self, share: float) -> Enough:
        """A word that no page has would outweigh all others, so it counts as the rarest of them does."""
        term_weight = self._reader.statistics.term_weight
        known = {
            term: term_weight(term, self._doc_freqs[term]) for term in self._words if self._doc_freqs[term]
        }
        weights = [known.get(term) or max(known.values(), default=1.0) for term in self._words]
        least = share * sum(weights) * (1 - 1e-4)  # so that rounding loses no page that has every word
        return Enough(tuple(self._words), tuple(weights), least)
