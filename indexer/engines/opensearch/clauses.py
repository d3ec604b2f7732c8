"""Spells what a page must have in the server's query language. Nothing here is scored."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from indexer.analysis.gaps import marks_unless_spaced
from indexer.engines.opensearch.client import Json
from indexer.engines.opensearch.mapping import IS_PAGE, STACK
from indexer.engines.opensearch.tokens import mark_token
from indexer.engines.protocol import BY_SCORE, COMING, Order, SortKey
from indexer.model.filters import PRIVATE, Access, LabelGroups
from indexer.query.tree import All, Either, Enough, Form, Label, Node, Not, Pages, Query, Term
from indexer.schema import DATE
from indexer.urls.scope import glob_of

TokenWeights: TypeAlias = Mapping[str, float]
"""The tokens that one word of a query stands for, with their weights."""

BY_ID = (SortKey("id"),)
_UPCOMING = """
if (doc[params.date].size() == 0) { return params.missing; }
long date = doc[params.date].value;
return doc['is_event'].value && doc['event_end'].value >= params.today ? date - params.coming : -date;
"""
_LEAST_KEY = """
for (String key : doc['sort_keys']) { if (key.startsWith(params.prefix)) { return key; } }
return params.missing;
"""
_WILDCARDS = {"[[]": "[", "[?]": "\\?", "\\": "\\\\"}


def all_of(*clauses: Json) -> Json:
    return {"bool": {"filter": clauses}}


def any_of(clauses: Iterable[Json]) -> Json:
    """Its score is the sum of theirs."""
    clauses = list(clauses)
    return {"bool": {"should": clauses}} if clauses else {"match_none": {}}


def none_of(*clauses: Json) -> Json:
    return {"bool": {"must_not": clauses}}


def constant(clause: Json, score: float) -> Json:
    return {"constant_score": {"filter": clause, "boost": score}}


def labelled(labels: Sequence[str]) -> Json:
    return {"terms": {"labels": labels}}


def passing(groups: LabelGroups) -> Json:
    return all_of(*map(labelled, groups))


def with_ids(ids: Iterable[int]) -> Json:
    return {"terms": {"id": list(ids)}}


def visible_to(private: Access) -> Json:
    if private is True:
        return IS_PAGE
    if not private:
        return {"bool": {"filter": IS_PAGE, "must_not": labelled([PRIVATE])}}
    return all_of(IS_PAGE, any_of([none_of(labelled([PRIVATE])), labelled(private)]))


def counting(*clauses: Json) -> Json:
    """The body of a search for the number of pages that satisfy them all."""
    return {"query": all_of(*clauses), "size": 0, "track_total_hits": True}


def listing(query: Json, size: int, *fields: str, order: Order = BY_SCORE) -> Json:
    """The body of a search for some hits' sort keys and these fields, without their text."""
    sort = sorting(order)
    return {"query": query, "size": size, "sort": sort, "stored_fields": "_none_", "docvalue_fields": fields}


def fetching(query: Json, size: int, *fields: str) -> Json:
    """The body of a search for these fields of some hits, in any order."""
    return {"query": query, "size": size, "stored_fields": "_none_", "docvalue_fields": fields}


def matching(node: Node, holding: Mapping[Term, Json]) -> Json:
    match node:
        case Term():
            return holding[node]
        case Label():
            return labelled(node.labels)
        case Enough():
            weighted = zip(node.terms, node.weights, strict=True)
            summed = any_of(constant(holding[term], weight) for term, weight in weighted)
            return {"function_score": {"query": summed, "min_score": node.least}}
        case Pages():
            return with_ids(node.ids)
        case Not():
            return none_of(matching(node.excluded, holding))
        case All():
            return all_of(*(matching(child, holding) for child in node.required))
        case Either():
            return _joined(matching(child, holding) for child in node.choices)


def _joined(choices: Iterable[Json]) -> Json:
    """As `any_of`, with one clause a field for all single words, so that a pasted paragraph stays within limits."""
    tokens: dict[str, dict[str, None]] = {}
    others = []
    for choice in choices:
        for clause in choice.get("bool", {}).get("should", [choice]):
            if "terms" in clause:
                ((field, more),) = clause["terms"].items()
                tokens.setdefault(field, {}).update(dict.fromkeys(more))
            else:
                others.append(clause)
    return any_of([*({"terms": {field: list(each)}} for field, each in tokens.items()), *others])


def clause_count(query: object, by_token: bool = False) -> int:
    """As the server counts them against its limit: a phrase by its words, and intervals by their tokens."""
    match query:
        case {"match_phrase": {**by_field}}:
            return sum(str(text).count(" ") + 1 for text in by_field.values())
        case {"match": {"query": str(text)}} if by_token:
            return text.count(" ") + text.count(STACK) + 1
        case {"terms": _} | {"match": _} | {"wildcard": _} | {"range": _} | {"exists": _} | {"match_none": _}:
            return 1
        case dict():
            return sum(clause_count(inner, by_token or key == "intervals") for key, inner in query.items())
        case list() | tuple():
            return sum(clause_count(inner, by_token) for inner in query)
    return 0


def occurring(field: str, form: Form, words: Sequence[Iterable[str]]) -> Json:
    """Where a field has one token of each word in turn; or, for pieces, all in one name."""
    if len(words) == 1:
        return {"terms": {field: list(words[0])}}
    if "spaced" in form.matches:
        return in_turn(field, form, words)
    if form.match != "pieces":
        return {"match_phrase": {field: stacked(words)}}
    rule: Json = {}
    for tokens in words:
        rule = {"any_of": _one_of(tokens) | ({"filter": {"containing": rule}} if rule else {})}
    return {"intervals": {field: rule}}


def in_turn(field: str, form: Form, words: Sequence[Iterable[str]]) -> Json:
    """A phrase as an intervals query, which can count it and can ask for just a space after a word."""
    in_order = {"max_gaps": 0, "mode": "ordered"}
    if "spaced" not in form.matches:
        return {"intervals": {field: {"match": {"query": stacked(words), **in_order}}}}
    rules = []
    for n, tokens in enumerate(words):
        choices = _one_of(tokens)
        if form.matches[n] == "spaced":
            marks = [str(mark_token(mark)) for mark in marks_unless_spaced(*form.words[n : n + 2])]
            choices["filter"] = {"not_containing": {"any_of": _one_of(marks)}}
        rules.append({"any_of": choices})
    return {"intervals": {field: {"all_of": {"intervals": rules, **in_order}}}}


def _one_of(tokens: Iterable[str]) -> dict[str, object]:
    return {"intervals": [{"match": {"query": token}} for token in tokens]}


def stacked(words: Sequence[Iterable[str]]) -> str:
    """A text with each word's tokens at one position."""
    return " ".join(map(STACK.join, words))


def sorting(order: Order, today: int = 0) -> list[Json]:
    """`today` is its first second, which only `upcoming` needs."""
    return [_sort_key(key, today) for key in order]


def _sort_key(key: SortKey, today: int) -> Json:
    """The server puts pages that have no value last by itself, but a script has to."""
    direction = "desc" if key.descending else "asc"
    if field := {"score": "_score", "date": DATE.name, "title": "title", "id": "id"}.get(key.column):
        return {field: direction}
    if key.column == "upcoming":
        missing = -2 * COMING if key.descending else 2 * COMING
        kind, source = "number", _UPCOMING
        parameters: Json = {"date": DATE.name, "today": today, "coming": COMING, "missing": missing}
    else:
        kind, source = "string", _LEAST_KEY
        parameters = {"prefix": f"{key.column}:", "missing": "" if key.descending else "~"}
    return {"_script": {"type": kind, "order": direction, "script": {"source": source, "params": parameters}}}


def restrictions(query: Query) -> Iterator[Json]:
    if query.dates is not None:
        yield {"range": {DATE.name: {"gte": query.dates[0], "lt": query.dates[1]}}}
    if query.restrict:
        yield any_of(map(_url_holding, query.restrict))
    if query.exclude:
        yield none_of(*map(_url_holding, query.exclude))


def _url_holding(text: str) -> Json:
    pattern = re.sub(r"\[[\[?]\]|\\", lambda found: _WILDCARDS[found[0]], glob_of(text.lower()))
    return {"wildcard": {"urls": pattern}}
