"""Reads a query in mode `best`: which of its parts are strict, and which are words that a page may lack."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from indexer.analysis.words import is_unspaced
from indexer.query.clauses import Clause, alternatives
from indexer.query.parse import QueryOptions, filters_of
from indexer.query.question_words import question_words
from indexer.query.tree import Either, Form, Node, Not, Term

QUESTION_WEIGHT = 0.25
"""Of a question word, on top of being a common word."""
_SHORTEST_QUESTION = 3
"""In words. In `where clause` or `it help`, both words are meant."""


class LooseQuery(NamedTuple):
    filters: tuple[Node, ...]
    """Filters, and what is excluded."""
    required: tuple[Node, ...]
    """Phrases, `+words`, words in a field, and choices joined by OR."""
    words: tuple[Term, ...]
    """The other words, common ones included."""
    text: str
    """What is sought as it was typed, without operators: what a model is asked."""


def loose_query(query: str, found: list[Clause], options: QueryOptions) -> LooseQuery:
    required: list[Node] = []
    words: list[Term] = []
    for choices in alternatives(found):
        terms = [clause.node for clause in choices if isinstance(clause.node, Term) and clause.sign != "-"]
        if len(terms) > 1:
            required.append(Either(tuple(replace(term, common=False) for term in terms)))
        elif terms and (choices[0].sign or terms[0].field or terms[0].forms[0].match == "exact"):
            required.append(replace(terms[0], common=False))
        else:
            words += terms
    excluded = [Not(clause.node) for clause in found if clause.node and clause.sign == "-"]
    spans = [c.node.span for c in found if isinstance(c.node, Term) and c.sign != "-"]
    return LooseQuery(
        filters=(*excluded, *filters_of(found)),
        required=tuple(required),
        words=_with_question_words(query, [part for term in words for part in _in_pairs(term)], options),
        text=" ".join(query[start:stop] for start, stop in spans),
    )


def _in_pairs(term: Term) -> Iterator[Term]:
    """A run of Chinese or Thai may be a whole sentence, so each pair of its characters counts as a word."""
    words, match = term.forms[0].words, term.forms[0].match
    if len(words) <= 2 or not any(map(is_unspaced, words)):
        yield term
        return
    for word in words:
        if not is_unspaced(word):
            yield replace(term, forms=(Form((word,), match),))
    for pair in pairwise(words):
        if all(map(is_unspaced, pair)):
            yield replace(term, forms=(Form(pair, match), *term.forms[1:]))


def _with_question_words(query: str, terms: list[Term], options: QueryOptions) -> tuple[Term, ...]:
    """Marks them, unless the query has no other words. In capitals among others, `IT` and `WHO` are names."""
    if len(terms) < _SHORTEST_QUESTION:
        return tuple(terms)
    listed = question_words([term.text for term in terms], options.languages)

    def asks(term: Term) -> bool:
        typed, words = query[slice(*term.span)], term.forms[0].words
        if is_unspaced(words[0]):
            return "".join(words) in listed or not listed.isdisjoint(words)
        is_name = len(typed) > 1 and typed.isupper() and not query.isupper()
        # What follows the apostrophe of what's and can't is a letter or two.
        is_short_form = len(words) == 2 and len(words[1]) <= 2 and not set(typed).isdisjoint("'’")
        return words[0] in listed and (len(words) == 1 or is_short_form) and not is_name

    marked = [replace(term, common=True, weight=QUESTION_WEIGHT) if asks(term) else term for term in terms]
    return tuple(terms if all(term.common for term in marked) else marked)
