"""Reads one clause of a query: a word, a compound, a phrase or a filter, with its sign."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from indexer.analysis.words import terms
from indexer.errors import InputError
from indexer.model.filters import site_label, under_label
from indexer.query.joining import joined_forms
from indexer.query.tree import Form, Label, Match, Term
from indexer.schema import KEYWORD_FIELDS
from indexer.urls.subtrees import typed_site, typed_subtree

_OPENERS, _CLOSERS = '"“„«「”', '"”“»」'
# A quote opens only where a clause begins: inside a word it is an inch sign, or Hebrew's gershayim.
_CLAUSE = (
    r"(?P<sign>[-+{negation}](?![-+\s]))?(?:(?P<field>(?i:{operators})):(?=[^\s{stop}]))?"
    rf"(?:[{_OPENERS}](?P<quoted>.*?)(?P<closed>(?<![א-ת])[{_CLOSERS}]|[{_CLOSERS}](?![א-ת])|\Z)"
    r"|(?P<bare>[^\s{stop}]+))"
)
_ELIDED = re.compile(
    r"\W*(?:[cdjlmnstv]|(?:jus|lors|puis|quoi)?qu|un|(?:a|co|da|de|ne|que|su)ll|quest|sant|anch)['’ʼ]\w",
    re.IGNORECASE,
)
_POSSESSIVE = re.compile(r"\w['’ʼ]s\W*$", re.IGNORECASE)


class Clause(NamedTuple):
    text: str
    start: int
    sign: str
    node: Term | Label | None
    """None for a bracket, or for text that holds no word."""
    unclosed: bool = False


@lru_cache(maxsize=8)
def _pattern(operators: tuple[str, ...], brackets: bool) -> re.Pattern[str]:
    """Where there are brackets, in mode `boolean`, `!word` is `-word`."""
    stop, negation = ("()", "!") if brackets else ("", "")
    clause = _CLAUSE.format(operators="|".join(map(re.escape, operators)), stop=stop, negation=negation)
    return re.compile(rf"(?P<bracket>[-!]?\(|\))|{clause}" if brackets else clause, re.DOTALL)


def clauses(query: str, match: Match, named: tuple[str, ...], brackets: bool) -> Iterator[Clause]:
    """Splits a query. `named` are the operator's fields; an unknown word before a colon is just a word."""
    filters = (name for field in KEYWORD_FIELDS for name in field.operators)
    for found in _pattern(("title", "site", *filters, *named), brackets).finditer(query):
        if brackets and found["bracket"]:
            yield Clause(found[0], found.start(), "", None)
        else:
            sign = (found["sign"] or "").replace("!", "-")
            yield Clause(found[0], found.start(), sign, _node(found, match), found["closed"] == "")


def alternatives(found: list[Clause]) -> list[list[Clause]]:
    """Each clause alone, except those with `OR` between them."""

    def is_choice(place: int) -> bool:
        clause = found[place] if 0 <= place < len(found) else None
        return bool(clause and isinstance(clause.node, Term) and clause.sign != "-" and clause.text != "OR")

    groups: list[list[Clause]] = []
    is_joined = False
    for place, clause in enumerate(found):
        if clause.text == "OR" and is_choice(place - 1) and is_choice(place + 1):
            is_joined = True
        elif is_joined:
            groups[-1].append(clause)
            is_joined = False
        else:
            groups.append([clause])
    return groups


def _node(found: re.Match[str], match: Match) -> Term | Label | None:
    group = "bare" if found["bare"] else "quoted"
    text, field = found[group], (found["field"] or "").lower()
    for keyword in KEYWORD_FIELDS:
        if field in keyword.operators and keyword.read:
            return Label((keyword.label(keyword.read(text)),))
    if field == "site":
        try:
            return _site(text)
        except InputError:
            return Label(())
    words = tuple(terms(text))
    if not words:
        return None
    forms = (Form(words, "exact"),) if group == "quoted" else _forms(text, words, match)
    return Term((*forms, *joined_forms(text, forms[0])), field or None, span=found.span(group))


def _site(text: str) -> Label:
    from_host = text.partition("//")[2] or text
    if from_host.partition("/")[2]:
        return Label((under_label(typed_subtree(text)),))
    return Label((site_label(typed_site(text)),))


def _forms(text: str, words: tuple[str, ...], match: Match) -> tuple[Form, ...]:
    if text.startswith("*"):
        match = "part"
    elif text.endswith("*"):
        match = "prefix"
    forms = [Form(words, match)]
    if len(words) == 1:
        pieces = tuple(filter(None, words[0].split("_")))
        if len(pieces) > 1:
            forms.append(Form(pieces, "pieces"))
    elif _ELIDED.match(text):
        forms.append(Form(words[1:], match, 0.8))
    elif _POSSESSIVE.search(text):
        forms.append(Form(words[:-1], match, 0.8))
    return tuple(forms)
