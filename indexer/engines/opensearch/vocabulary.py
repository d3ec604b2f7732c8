"""Finds the tokens that a query's word stands for, among the entries of the index's vocabulary."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TypeAlias

from indexer.analysis.variants import unaccented
from indexer.config.ranking import FuzzySettings
from indexer.engines.embedded.variants import MAX_VARIANTS, lookalike_weights
from indexer.engines.opensearch.clauses import Variants, any_of
from indexer.engines.opensearch.client import Json, Reply, counts_in
from indexer.engines.opensearch.tokens import Token, sound_keys, stem_keys
from indexer.query.tree import Match
from indexer.search.recent import Recent

Search: TypeAlias = Callable[..., list[Reply]]
"""Takes the bodies of some searches."""
Word: TypeAlias = tuple[str, Match]

_REMEMBERED_TOKENS = 100_000
_MAX_EDITS = 2
"""The most that the server can look for."""


class OpenSearchVocabulary:
    def __init__(self, search: Search, fuzzy: FuzzySettings, languages: Sequence[str]) -> None:
        self._search, self._fuzzy, self._languages = search, fuzzy, languages
        self._recent: Recent[Variants] = Recent(_REMEMBERED_TOKENS)

    def variants(self, words: Collection[Word]) -> dict[Word, Variants]:
        """A token that matches in several ways has the greatest of their weights."""
        found = {word: known for word in words if (known := self._recent.get(word)) is not None}
        ways = {
            word: sorted(self._ways(*word), key=lambda way: way[0]) for word in words if word not in found
        }
        replies = self._search(*(_listing([clause for _, clause in each]) for each in ways.values()))
        for (word, own_ways), reply in zip(ways.items(), replies, strict=True):
            shares = float(word[1] != "pieces"), self._fuzzy.pieces * (word[1] != "exact")
            found[word] = {
                token: weight * share
                for (weight, _), tokens in zip(own_ways, _listed(reply), strict=False)
                for token in tokens
                if weight and (share := shares[Token.read(token).is_piece])
            }
            self._recent.put(word, found[word], 5 + len(found[word]))
        return found

    def _ways(self, word: str, match: Match) -> Iterator[tuple[float, Json]]:
        fuzzy, plain = self._fuzzy, unaccented(word)
        itself = _either_kind("term", "", word)
        yield fuzzy.exact, itself
        if fuzzy.accents:
            accented = {"filter": _either_kind("term", "plain_", plain), "must_not": itself}
            yield fuzzy.accents, {"bool": accented}
        if match in ("exact", "pieces"):
            return
        if fuzzy.endings:
            keys = [key for language in self._languages for key in stem_keys(word, language)]
            yield fuzzy.endings, {"terms": {"keys": keys}}
        for algorithm, key in sound_keys(word).items():
            if weight := getattr(fuzzy, algorithm):
                yield weight, {"term": {"keys": key}}
        prefix, substring, spelling = lookalike_weights(word, match, fuzzy)
        text, spellings = (plain or word, ("", "plain_")) if fuzzy.accents else (word, ("",))
        if prefix:
            yield prefix, any_of(_either_kind("prefix", each, text) for each in spellings)
        if substring:
            yield substring, any_of({"wildcard": {f"{each}word": f"*{text}*"}} for each in spellings)
        if spelling:
            yield spelling, _within(word, 1)

    def spellings(self, word: str) -> list[str]:
        """Its tokens with any accents, as a word or as a piece."""
        (reply,) = self._search(_listing([_either_kind("term", "plain_", unaccented(word))]))
        return [token for tokens in _listed(reply) for token in tokens]

    def near(self, word: str, edits: int) -> list[str]:
        """The tokens of words within two edits; for more, also of those that sound alike."""
        ways = [_within(word, min(edits, _MAX_EDITS))]
        if edits > _MAX_EDITS and (key := sound_keys(word).get("metaphone")):
            ways.append({"bool": {"filter": [{"term": {"keys": key}}, {"exists": {"field": "word"}}]}})
        (reply,) = self._search(_listing([any_of(ways)]))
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
    return [counts_in(way["tokens"]) for way in reply.aggregations.get("ways", {}).get("buckets", ())]
