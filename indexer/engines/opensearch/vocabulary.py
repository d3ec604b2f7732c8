"""Finds the tokens that a query's word stands for, among the entries of the index's vocabulary."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from threading import Lock
from typing import TypeAlias

from cachetools import LRUCache

from indexer.analysis.variants import unaccented
from indexer.config.ranking import FuzzySettings
from indexer.engines.opensearch.clauses import TokenWeights, any_of
from indexer.engines.opensearch.client import Json, Reply, Search
from indexer.engines.opensearch.tokens import Token, sound_keys, stem_keys
from indexer.query.tree import Match
from indexer.scoring.variants import MAX_VARIANTS, VariantWeights, variant_weights

Word: TypeAlias = tuple[str, Match]

_REMEMBERED_TOKENS = 100_000
_MAX_EDITS = 2
"""The most that the server can look for."""


class OpenSearchVocabulary:
    def __init__(self, search: Search, fuzzy: FuzzySettings, languages: Sequence[str]) -> None:
        self._search, self._fuzzy, self._languages = search, fuzzy, languages
        self._cache = LRUCache[Word, TokenWeights](_REMEMBERED_TOKENS, lambda tokens: 5 + len(tokens))
        self._lock = Lock()

    def variants(self, words: Collection[Word]) -> dict[Word, TokenWeights]:
        """The tokens of each word. One that matches in several ways has the greatest of their weights."""
        with self._lock:
            found = {word: self._cache[word] for word in words if word in self._cache}
        weights = {word: variant_weights(*word, self._fuzzy) for word in words if word not in found}
        ways = [sorted(self._ways(word[0], fuzzy), key=lambda way: way[0]) for word, fuzzy in weights.items()]
        replies = self._search(*(_listing([clause for _, clause in each]) for each in ways))
        for (word, fuzzy), own_ways, reply in zip(weights.items(), ways, replies, strict=True):
            found[word] = {
                token: weight * share
                for (weight, _), tokens in zip(own_ways, _listed(reply), strict=False)
                for token in tokens
                if (share := fuzzy.piece if Token.read(token).is_piece else fuzzy.whole_word)
            }
            with self._lock, suppress(ValueError):  # which says that it is larger than the whole cache
                self._cache[word] = found[word]
        return found

    def _ways(self, word: str, fuzzy: VariantWeights) -> Iterator[tuple[float, Json]]:
        """The weight of each algorithm that is on, and the clause that finds its entries."""
        plain, itself = unaccented(word), _either_kind("term", "", word)
        yield fuzzy.exact, itself
        if fuzzy.accents:
            accented = {"filter": _either_kind("term", "plain_", plain), "must_not": itself}
            yield fuzzy.accents, {"bool": accented}
        if fuzzy.endings:
            keys = [key for language in self._languages for key in stem_keys(word, language)]
            yield fuzzy.endings, {"terms": {"keys": keys}}
        for algorithm, key in sound_keys(word).items():
            if weight := getattr(fuzzy, algorithm):
                yield weight, {"term": {"keys": key}}
        text, spellings = (plain or word, ("", "plain_")) if fuzzy.accents else (word, ("",))
        if fuzzy.prefix:
            yield fuzzy.prefix, any_of(_either_kind("prefix", each, text) for each in spellings)
        if fuzzy.substring:
            yield fuzzy.substring, any_of({"wildcard": {f"{each}word": f"*{text}*"}} for each in spellings)
        if fuzzy.spelling:
            yield fuzzy.spelling, _within(word, 1)

    def spellings(self, word: str) -> list[str]:
        """Its tokens with any accents, as a word or as a piece."""
        return self._tokens(_either_kind("term", "plain_", unaccented(word)))

    def near(self, word: str, edits: int) -> list[str]:
        """The tokens of words within two edits; for more, also of those that sound alike."""
        ways = [_within(word, min(edits, _MAX_EDITS))]
        if edits > _MAX_EDITS and (key := sound_keys(word).get("metaphone")):
            ways.append({"bool": {"filter": [{"term": {"keys": key}}, {"exists": {"field": "word"}}]}})
        return self._tokens(any_of(ways))

    def _tokens(self, way: Json) -> list[str]:
        (reply,) = self._search(_listing([way]))
        return [token for tokens in _listed(reply) for token in tokens]


def _either_kind(query: str, spelling: str, text: str) -> Json:
    return any_of({query: {spelling + kind: text}} for kind in ("word", "piece"))


def _within(word: str, edits: int) -> Json:
    # Rewritten in any other way, it would stop at fifty words.
    return {"fuzzy": {"word": {"value": word, "fuzziness": edits, "rewrite": "constant_score"}}}


def _listing(ways: list[Json]) -> Json:
    """One more than a query may stand for, so that it is known when there are too many."""
    size = MAX_VARIANTS + 1
    tokens = {"terms": {"field": "token", "size": size, "shard_size": size, "execution_hint": "map"}}
    return {
        "query": any_of(ways),
        "size": 0,
        "aggs": {"ways": {"filters": {"filters": ways}, "aggs": {"tokens": tokens}}},
    }


def _listed(reply: Reply) -> list[Collection[str]]:
    """The tokens of each way."""
    ways = reply.aggregations.get("ways", {}).get("buckets", ())
    return [Reply(aggregations=way).counts("tokens") for way in ways]
