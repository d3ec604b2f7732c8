"""BM25F and the boosts, spelled for the server: the first stage of ranking.

The index's similarity gives a plain count of occurrences, and scripts make the score from that, from exact
lengths and from statistics that are handed to them. So every shard and replica scores a page alike.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import prod
from typing import NamedTuple

from msgspec.structs import replace

from indexer.analysis.gaps import marks_unless_spaced
from indexer.config.ranking import MAX_BOOST
from indexer.engines.opensearch.clauses import (
    TokenWeights,
    any_of,
    clause_count,
    constant,
    in_turn,
    labelled,
    occurring,
    passing,
    stacked,
    with_ids,
)
from indexer.engines.opensearch.client import Json
from indexer.engines.opensearch.mapping import length_field, text_field
from indexer.engines.opensearch.tokens import Token, mark_token
from indexer.model.document import midnight
from indexer.query.tree import Form, Term
from indexer.schema import LISTED_FIELDS
from indexer.scoring.context import HALF_LIFE, HALF_POPULAR, PREFERENCE, Statistics

_MAX_CLAUSES = 1000
"""A server takes 1,024 by default, and a few go to collapsing and preferences."""
_MAX_STACKED = 1000
"""Among more tokens than this, occurrences are not counted: a field has one or none."""
_MAX_PHRASE_TOKENS = 40
"""The same for a phrase, in which each token is a clause."""
_TIERS = (8, 4, 2, 1)
_ABOVE_ALL = 1e6

_COUNTED = "params.weight * _score / Math.max(1 - _score, 1e-6)"
"""An intervals query scores f / (f + 1) for f occurrences. A phrase query's score grows with its tokens."""
_DILUTED = """
double weight = doc['is_listing'].value ? params.weight * params.listed : params.weight;
return _score * weight / (1 - params.b + params.b * doc[params.length].value / params.average);
"""
_SATURATED = "params.weight * (params.k1 + 1) * _score / (_score + params.k1)"
_RESCORED = "params.scores.getOrDefault(Long.toString(doc['id'].value), _score)"
_LOOKED_UP = "params.scores[Long.toString(doc['id'].value)]"
_BOOSTED = """
double links = doc['backlinks'].value;
double recency = doc['date'].size() == 0 ? 0
    : Math.pow(0.5, Math.abs(params.today - doc['date'].value) / params.half_life);
double kept = doc['is_archive'].value ? params.archives : 1;
if (doc['is_side_page'].value) { kept *= params.side_pages; }
long end = doc['event_end'].value;
if (end != 0 && end < params.today) { kept *= params.past_events; }
return _score * kept * (1 + params.backlinks * links / (links + params.half_popular) + params.date * recency);
"""


class ExpandedTerm(NamedTuple):
    term: Term
    forms: Sequence[tuple[Form, Sequence[TokenWeights]]]
    """Those whose every word is in the vocabulary."""
    fields: Sequence[int]

    def unsplittable(self) -> Term:
        """The term with its split forms spelled out, so that no others are tried."""
        return replace(self.term, forms=tuple(replace(form, splits=False) for form, _ in self.forms))

    def texts(self) -> Iterator[str]:
        """The terms, as the embedded index writes them, that tell where it occurs in a page."""
        for form, words in self.forms:
            yield from (Token.read(token).text for tokens in words for token in tokens)
            for n, match in enumerate(form.matches):
                if match == "spaced":
                    yield from (mark_token(mark).text for mark in marks_unless_spaced(*form.words[n : n + 2]))

    def holding(self) -> Json:
        return any_of(
            clause
            for form, words in self.forms
            for clause in _within(form, (occurring(text_field(n), form, words) for n in self.fields))
        )


def _within(form: Form, clauses: Iterable[Json]) -> Iterable[Json]:
    """Keeps a form's clauses, and their scores, to the pages on which it counts."""
    return [{"bool": {"must": any_of(clauses), "filter": labelled(form.within)}}] if form.within else clauses


def term_scores(
    statistics: Statistics, terms: Iterable[tuple[ExpandedTerm, int]], is_sentence: bool, spent: int
) -> list[Json]:
    """The clauses that score terms, given with their doc_freq, when `spent` clauses have gone into matching.

    A long query has room for fewer distinct weights of variants, and a very long one for its rarest terms only.
    """
    held = sorted((pair for pair in terms if pair[1]), key=lambda pair: pair[1])
    for tiers in _TIERS:
        scores, room = [], _MAX_CLAUSES - spent - sum(len(boost.pages) for boost in statistics.boosts)
        for expanded, doc_freq in held:
            score = _term_score(statistics, expanded, doc_freq, tiers, is_sentence)
            if (room := room - clause_count(score)) < 0:
                break
            scores.append(score)
        else:
            break
    return scores


def _term_score(
    statistics: Statistics, expanded: ExpandedTerm, doc_freq: int, tiers: int, is_sentence: bool
) -> Json:
    field_weights = statistics.field_weights(is_sentence)
    frequency = any_of(
        _scripted(
            any_of(
                each
                for form, words in expanded.forms
                for each in _within(form, _occurrences(text_field(n), form, words, tiers))
            ),
            _DILUTED,
            weight=field_weights[n],
            listed=statistics.ranking.listed_text
            if statistics.layout.fields[n].name in LISTED_FIELDS
            else 1.0,
            b=statistics.layout.fields[n].length_effect,
            length=length_field(n),
            average=statistics.average_lengths[n],
        )
        for n in expanded.fields
    )
    weight = statistics.term_weight(expanded.term, doc_freq)
    return _scripted(frequency, _SATURATED, weight=weight, k1=statistics.ranking.saturation)


def _occurrences(field: str, form: Form, words: Sequence[TokenWeights], most: int) -> Iterator[Json]:
    """Their scores add up to the form's weighted frequency, with up to `most` distinct weights."""
    if len(words) == 1:
        for weight, tokens in _by_weight(words[0], most):
            if len(tokens) > _MAX_STACKED:
                yield constant(occurring(field, form, [tokens]), weight * form.weight)
            else:
                yield {"match": {field: {"query": stacked([tokens]), "boost": weight * form.weight}}}
        return
    tiers = [_by_weight(word, 2) for word in words]
    best = form.weight * prod(each[0][0] for each in tiers)
    if most == 1 or form.match == "pieces" or sum(map(len, words)) > _MAX_PHRASE_TOKENS:
        weight = best ** (1 / len(words)) if form.match == "pieces" else best
        yield constant(occurring(field, form, words), weight)
        return
    # Any other way to write a phrase counts as the best of those ways does.
    other = best * max((each[1][0] / each[0][0] for each in tiers if each[1:]), default=1)
    yield _counted(in_turn(field, form, words), other)
    if other < best:
        yield _counted(in_turn(field, form, [each[0][1] for each in tiers]), best - other)


def _counted(intervals: Json, weight: float) -> Json:
    return _scripted(intervals, _COUNTED, weight=weight)


def _by_weight(variants: TokenWeights, most: int) -> list[tuple[float, list[str]]]:
    """The heaviest first. The last of `most` takes in all lighter tokens."""
    tiers: dict[float, list[str]] = {
        weight: [] for weight in sorted(set(variants.values()), reverse=True)[:most]
    }
    least = min(tiers)
    for token, weight in variants.items():
        tiers[max(weight, least)].append(token)
    return list(tiers.items())


def meaning_scores(scores: Mapping[int, float]) -> Json:
    return _scripted(with_ids(scores), _LOOKED_UP, scores={str(key): score for key, score in scores.items()})


def boosted(statistics: Statistics, query: Json, preferred: Sequence[str]) -> Json:
    query = _scripted(
        query,
        _BOOSTED,
        backlinks=statistics.ranking.backlinks,
        archives=statistics.ranking.archives,
        side_pages=statistics.ranking.side_pages,
        past_events=statistics.ranking.past_events,
        half_popular=HALF_POPULAR,
        date=statistics.ranking.date,
        half_life=float(HALF_LIFE),
        today=midnight(statistics.today),
    )
    if statistics.boosts:
        factors = [{"filter": passing(each.pages), "weight": each.factor} for each in statistics.boosts]
        query = {"function_score": {"query": query, "functions": factors, "max_boost": MAX_BOOST}}
    preference = {"filter": labelled(preferred), "weight": PREFERENCE}
    return {"function_score": {"query": query, "functions": [preference]}} if preferred else query


def rescored(query: Json, scores: Mapping[int, float]) -> Json:
    """Puts the pages with these ids above all others, in the order of these scores."""
    ranks = {score: rank for rank, score in enumerate(sorted(scores.values()))}
    lifted = {str(key): _ABOVE_ALL + ranks[score] for key, score in scores.items()}
    return _scripted(query, _RESCORED, scores=lifted)


def _scripted(query: Json, source: str, **parameters: object) -> Json:
    return {"script_score": {"query": query, "script": {"source": source, "params": parameters}}}
