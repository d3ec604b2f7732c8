"""The pages on the cluster that one kind of searcher may see, and the words that they have."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from rapidfuzz.distance import OSA

from indexer.config.ranking import FuzzySettings, RankingSettings
from indexer.engines.embedded.scoring_context import main_languages
from indexer.engines.opensearch.answer import OpenSearchAnswer
from indexer.engines.opensearch.clauses import any_of, counting, visible_to
from indexer.engines.opensearch.client import Json
from indexer.engines.opensearch.mapping import length_field, text_field
from indexer.engines.opensearch.statistics import Statistics
from indexer.engines.opensearch.tokens import Token
from indexer.engines.opensearch.vocabulary import OpenSearchVocabulary, Search
from indexer.query.parse import QueryOptions
from indexer.schema import Layout
from indexer.search.request import Access, Request

_MAX_LANGUAGES = 1000
_MAX_NEIGHBOURS = 200
"""The nearest so many are counted."""


class OpenSearchReader:
    def __init__(
        self,
        search: Search,
        layout: Layout,
        private: Access,
        ranking: RankingSettings,
        fuzzy: FuzzySettings,
        today: date,
    ) -> None:
        self.search, self.layout, self.visible = search, layout, visible_to(private)
        self.family_field = "family" if private else "public_family"
        numbers = range(len(layout.fields))
        aggregations = {
            "languages": {"terms": {"field": "language", "size": _MAX_LANGUAGES, "missing": ""}},
            "related": {"filter": {"exists": {"field": self.family_field}}},
            **{str(n): {"avg": {"field": length_field(n)}} for n in numbers},
        }
        (reply,) = search(counting(self.visible) | {"aggs": aggregations})
        found, languages = reply.aggregations, reply.counts("languages")
        averages = {n: found[str(n)]["value"] for n in numbers if reply.total and found[str(n)]["value"]}
        self.page_count, self.main_languages = reply.total, main_languages(languages)
        self.has_families = bool(reply.total and found["related"]["doc_count"])
        self.statistics = Statistics(layout, ranking, fuzzy, today, reply.total, averages)
        self.vocabulary = OpenSearchVocabulary(search, fuzzy, list(languages))

    def answer(self, wording: QueryOptions, request: Request) -> OpenSearchAnswer:
        return OpenSearchAnswer(self, wording, request)

    def knows(self, word: str) -> bool:
        tokens = self.vocabulary.spellings(word)
        return bool(tokens and self.search(self._using(tokens))[0].total)

    def neighbours(self, word: str, edits: int) -> dict[str, int]:
        """The vocabulary knows nothing of privacy or deletion, so only what visible pages have is told."""
        tokens = defaultdict(list)
        for token in self.vocabulary.near(word, edits):
            tokens[Token.read(token).term].append(token)
        distances = sorted((OSA.distance(word, term), term) for term in tokens)
        nearest = [term for distance, term in distances[:_MAX_NEIGHBOURS] if distance <= edits]
        replies = self.search(*(self._using(tokens[term]) for term in nearest))
        return {term: reply.total for term, reply in zip(nearest, replies, strict=True) if reply.total}

    def _using(self, tokens: Sequence[str]) -> Json:
        fields = self.statistics.average_lengths
        return counting(self.visible, any_of({"terms": {text_field(n): tokens}} for n in fields))
