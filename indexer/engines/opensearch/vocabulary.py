"""Finds the tokens that a query's word stands for, among the entries of the index's vocabulary.

Tokens that only hidden pages have are left out. Their number and weights would shape the query, and so its scores.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from threading import Lock
from typing import NamedTuple, TypeAlias

from cachetools import LRUCache

from indexer.analysis import compounds
from indexer.analysis.joining import Part
from indexer.analysis.variants import unaccented
from indexer.batching import batches
from indexer.engines.opensearch.clauses import TokenWeights, all_of, any_of, labelled
from indexer.engines.opensearch.client import Json, Reply, Search
from indexer.engines.opensearch.mapping import text_field
from indexer.engines.opensearch.tokens import Token, mark_token, sound_keys, stem_keys, trigram_keys
from indexer.model.filters import PRIVATE, Access
from indexer.query.tree import Form, Match
from indexer.scoring.context import Statistics
from indexer.scoring.variants import MAX_VARIANTS, VariantWeights, variant_weights

Word: TypeAlias = tuple[str, Match]

_REMEMBERED_TOKENS = 100_000
_MAX_EDITS = 2
"""The most that the server can look for."""
_CHECKED_AT_ONCE = 500
_IS_PUBLIC: Json = {"term": {"private": False}}


class _Way(NamedTuple):
    weight: float
    clause: Json
    compounds: bool = False
    """Whether only those of its entries count that are compounds with the word."""


class OpenSearchVocabulary:
    def __init__(
        self, search: Search, private: Access, statistics: Statistics, languages: Sequence[str]
    ) -> None:
        self._search, self._private, self._languages = search, private, languages
        self._fuzzy = statistics.fuzzy
        self._fields = [text_field(number) for number in statistics.average_lengths]
        self._cache = LRUCache[Word, TokenWeights](_REMEMBERED_TOKENS, lambda tokens: 5 + len(tokens))
        self._lock = Lock()

    def of_forms(self, forms: Collection[Form]) -> dict[Form, list[TokenWeights]]:
        """The tokens of each word of each form, in one round trip."""
        variants, _ = self._variants(forms)
        return {form: [variants[word] for word in _words_of(form)] for form in forms}

    def _variants(self, forms: Collection[Form], *more: Json) -> tuple[dict[Word, TokenWeights], list[str]]:
        """The tokens of each word of the forms, and those that `more` clauses find in the same round trip.

        A token that matches a word in several ways has the greatest of their weights.
        """
        words = {word for form in forms for word in _words_of(form)}
        with self._lock:
            found = {word: self._cache[word] for word in words if word in self._cache}
        found |= {word: {str(mark_token(word[0])): 1.0} for word in words if word[1] == "tied"}
        weights = {word: variant_weights(*word, self._fuzzy) for word in words if word not in found}
        ways = [
            sorted(self._ways(word[0], fuzzy), key=lambda way: way.weight) for word, fuzzy in weights.items()
        ]
        *listings, others = self._visible_listings([*([way.clause for way in each] for each in ways), more])
        for (word, fuzzy), own_ways, listed in zip(weights.items(), ways, listings, strict=True):
            found[word] = {
                token: way.weight * share
                for way, tokens in zip(own_ways, listed, strict=False)
                for token in tokens
                if not way.compounds or _is_compound(Token.read(token), word[0])
                if (share := fuzzy.piece if Token.read(token).is_piece else fuzzy.whole_word)
            }
            with self._lock, suppress(ValueError):  # which says that it is larger than the whole cache
                self._cache[word] = found[word]
        return found, [token for tokens in others for token in tokens]

    def _ways(self, word: str, fuzzy: VariantWeights) -> Iterator[_Way]:
        """The weight of each algorithm that is on, and the clause that finds its entries."""
        plain, itself = unaccented(word), _either_kind("term", "", word)
        yield _Way(fuzzy.exact, itself)
        if fuzzy.accents:
            accented = {"filter": _either_kind("term", "plain_", plain), "must_not": itself}
            yield _Way(fuzzy.accents, {"bool": accented})
        if fuzzy.endings:
            keys = [key for language in self._languages for key in stem_keys(word, language)]
            yield _Way(fuzzy.endings, {"terms": {"keys": keys}})
        for algorithm, key in sound_keys(word).items():
            if weight := getattr(fuzzy, algorithm):
                yield _Way(weight, {"term": {"keys": key}})
        text, spellings = (plain or word, ("", "plain_")) if fuzzy.accents else (word, ("",))
        if fuzzy.prefix:
            yield _Way(fuzzy.prefix, any_of(_either_kind("prefix", each, text) for each in spellings))
        if fuzzy.substring:
            yield _Way(
                fuzzy.substring, any_of({"wildcard": {f"{each}word": f"*{text}*"}} for each in spellings)
            )
        if fuzzy.spelling:
            yield _Way(fuzzy.spelling, _within(word, 1))
        trigrams = [trigram_keys(compounds.core(word, language), language) for language in self._languages]
        if fuzzy.compounds and any(trigrams):
            holding = (
                all_of(*({"term": {"keys": key}} for key in sorted(keys))) for keys in trigrams if keys
            )
            yield _Way(fuzzy.compounds, any_of(holding), compounds=True)

    def parts(self, parts: Collection[Part], ahead: Collection[Form] = ()) -> dict[Part, list[str]]:
        """Those of many parts that may be on a page, in one look-up; each with its tokens, other endings aside.

        The forms `ahead` are looked up with them, which saves `of_forms` a round trip.
        """
        if not parts:
            return {}
        keys = {part: self._keys_of(part) for part in parts}
        plain = {unaccented(text) for text, match in parts if match != "tied"}
        ways = [
            {"terms": {"plain_word": sorted(plain)}},
            {"terms": {"keys": sorted(set().union(*keys.values()))}},
        ]
        by_spelling, held = defaultdict(list), set()
        for text in self._variants(ahead, any_of(ways))[1]:
            token = Token.read(text)
            if not token.is_piece:
                by_spelling[unaccented(token.term)].append(text)
                held.update([text, *stem_keys(token.term, token.language)])
        return {
            part: tokens
            for part in parts
            if (tokens := by_spelling[unaccented(part[0])]) or not held.isdisjoint(keys[part])
        }

    def _keys_of(self, part: Part) -> list[str]:
        text, match = part
        if match == "tied":
            return [str(mark_token(text))]
        if match != "stem":
            return []
        return [key for language in self._languages for key in stem_keys(text, language)]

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
        (listed,) = self._visible_listings([[way]])
        return [token for tokens in listed for token in tokens]

    def _visible_listings(self, ways: Sequence[Sequence[Json]]) -> list[list[Collection[str]]]:
        """For each word's ways, the tokens of each way."""
        if self._private is True:
            return self._listings(ways)
        public = self._listings(ways, _IS_PUBLIC)
        if not self._private:
            return public
        # Entries do not say where their pages are. A list that is cut off stays, so that its query is refused.
        whole = self._listings(ways)
        checked = {t for word in whole for way in word if len(way) <= MAX_VARIANTS for t in way}
        checked -= {t for word in public for way in word for t in way}
        hidden = checked - self._on_private_pages(checked, self._private)
        return [
            [[t for t in way if t not in hidden or len(way) > MAX_VARIANTS] for way in word] for word in whole
        ]

    def _listings(self, ways: Sequence[Sequence[Json]], *among: Json) -> list[list[Collection[str]]]:
        replies = iter(self._search(*(_listing(each, *among) for each in ways if each)))
        return [_listed(next(replies)) if each else [] for each in ways]

    def _on_private_pages(self, tokens: Collection[str], labels: Sequence[str]) -> set[str]:
        """Those of the tokens that some private page with one of the labels has."""
        query = all_of(labelled([PRIVATE]), labelled(labels))
        filters = (
            {token: any_of({"term": {field: token}} for field in self._fields) for token in some}
            for some in batches(tokens, _CHECKED_AT_ONCE)
        )
        bodies = (
            {"query": query, "size": 0, "aggs": {"held": {"filters": {"filters": each}}}} for each in filters
        )
        return {
            token
            for reply in self._search(*bodies)
            for token, bucket in reply.aggregations["held"]["buckets"].items()
            if bucket["doc_count"]
        }


def _words_of(form: Form) -> list[Word]:
    return [(word, form.match_at(place)) for place, word in enumerate(form.words)]


def _is_compound(token: Token, part: str) -> bool:
    return compounds.is_part(part, token.term, token.language)


def _either_kind(query: str, spelling: str, text: str) -> Json:
    return any_of({query: {spelling + kind: text}} for kind in ("word", "piece"))


def _within(word: str, edits: int) -> Json:
    # Rewritten in any other way, it would stop at fifty words.
    return {"fuzzy": {"word": {"value": word, "fuzziness": edits, "rewrite": "constant_score"}}}


def _listing(ways: Sequence[Json], *among: Json) -> Json:
    """One more than a query may stand for, so that it is known when there are too many."""
    size = MAX_VARIANTS + 1
    tokens = {"terms": {"field": "token", "size": size, "shard_size": size, "execution_hint": "map"}}
    return {
        "query": all_of(any_of(ways), *among),
        "size": 0,
        "aggs": {"ways": {"filters": {"filters": ways}, "aggs": {"tokens": tokens}}},
    }


def _listed(reply: Reply) -> list[Collection[str]]:
    """The tokens of each way."""
    ways = reply.aggregations.get("ways", {}).get("buckets", ())
    return [Reply(aggregations=way).counts("tokens") for way in ways]
