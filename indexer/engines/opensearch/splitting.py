"""Finds the ways in which visible pages split a query's words, so that only those take clauses of the query."""

from collections.abc import Collection, Container, Iterable, Sequence
from functools import cache
from threading import Lock
from typing import TypeAlias

from cachetools import LRUCache

from indexer.analysis.joining import Part, is_number, possible_parts, splits
from indexer.engines.opensearch.clauses import TokenWeights, any_of, counting, occurring
from indexer.engines.opensearch.client import Json, Search
from indexer.engines.opensearch.mapping import text_field
from indexer.engines.opensearch.vocabulary import OpenSearchVocabulary
from indexer.query.splitting import split_forms, splittable
from indexer.query.tree import Form, Term

Splits: TypeAlias = list[tuple[Form, list[TokenWeights]]]

_REMEMBERED_TERMS = 10_000


class SplitForms:
    def __init__(
        self, search: Search, visible: Json, vocabulary: OpenSearchVocabulary, fields: Sequence[int]
    ) -> None:
        self._search, self._visible, self._vocabulary, self._fields = search, visible, vocabulary, fields
        self._cache = LRUCache[tuple[Form, ...], Splits](_REMEMBERED_TERMS)
        self._lock = Lock()

    def of(self, terms: Collection[Term]) -> dict[Term, Splits]:
        """Each term's split forms that some visible page has, with the tokens of their words."""
        with self._lock:
            found = {term: self._cache[term.forms] for term in terms if term.forms in self._cache}
        tried = self._candidates([term for term in terms if term not in found])
        tokens = self._vocabulary.of_forms({form for forms in tried.values() for form in forms})
        possible = [form for form, words in tokens.items() if all(words)]
        replies = self._search(*(self._looking_for(form, tokens[form]) for form in possible))
        held = {form for form, reply in zip(possible, replies, strict=True) if reply.total}
        for term, forms in tried.items():
            found[term] = [(form, tokens[form]) for form in forms if form in held]
            with self._lock:
                self._cache[term.forms] = found[term]
        return found

    def _candidates(self, terms: Collection[Term]) -> dict[Term, list[Form]]:
        known = self._known_parts(terms)

        @cache
        def is_in_turn(groups: tuple[Part, ...]) -> bool:
            form = Form(tuple(group for group, _ in groups), "exact")
            return self._search(self._looking_for(form, [known[group] for group in groups]))[0].total > 0

        def may_occur(parts: Sequence[Part]) -> bool:
            # Most groups of digits exist somewhere, so the vocabulary alone would leave hundreds of forms.
            return all(map(known.__contains__, parts)) and (not is_number(parts) or is_in_turn(tuple(parts)))

        return {term: list(split_forms(term, may_occur)) for term in terms}

    def _known_parts(self, terms: Collection[Term]) -> dict[Part, list[str]]:
        """The parts of the terms' words that may be on a page, with their tokens.

        A word has hundreds of possible parts. Those of its first cut nearly always rule out all the others.
        """
        words = {form.words[place] for term in terms for form, place in splittable(term)}
        first = set[Part]().union(*(_parts_tried(word, ()) for word in words))
        known = self._vocabulary.parts(first, ahead={form for term in terms for form in term.forms})
        undecided = [word for word in words if not _parts_tried(word, known) <= first]
        return known | self._vocabulary.parts(set[Part]().union(*map(possible_parts, undecided)) - first)

    def _looking_for(self, form: Form, words: Sequence[Iterable[str]]) -> Json:
        anywhere = any_of(occurring(text_field(number), form, words) for number in self._fields)
        return counting(self._visible, anywhere) | {"track_total_hits": 1}


def _parts_tried(word: str, known: Container[Part]) -> set[Part]:
    """The parts that splitting asks about, if only the known ones occur."""
    tried: set[Part] = set()

    def may_occur(parts: Sequence[Part]) -> bool:
        tried.update(parts)
        return all(map(known.__contains__, parts))

    list(splits(word, may_occur))
    return tried
