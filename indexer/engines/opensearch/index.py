"""One state of the index on the cluster: whole, and as one kind of searcher may see it."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import date

from rapidfuzz.distance import OSA

from indexer.config.index import IndexSettings
from indexer.config.settings import Settings
from indexer.engines.opensearch.clauses import (
    all_of,
    any_of,
    counting,
    fetching,
    labelled,
    none_of,
    visible_to,
)
from indexer.engines.opensearch.client import Json, Reply, Search, server_of
from indexer.engines.opensearch.documents import step_from
from indexer.engines.opensearch.facets import facet_counts
from indexer.engines.opensearch.mapping import (
    IS_PAGE,
    PACKED,
    STATES_LOCALE,
    length_field,
    read_metadata,
    text_field,
)
from indexer.engines.opensearch.matches import OpenSearchMatches
from indexer.engines.opensearch.near_duplicates import VisibleGroups, group_field
from indexer.engines.opensearch.nearest import HAS_VECTORS
from indexer.engines.opensearch.packed_pages import page_of
from indexer.engines.opensearch.scoring import ExpandedTerm
from indexer.engines.opensearch.splitting import SplitForms
from indexer.engines.opensearch.tokens import Token
from indexer.engines.opensearch.visible_pages import VisiblePages
from indexer.engines.opensearch.vocabulary import OpenSearchVocabulary
from indexer.engines.protocol import MAX_FACET_VALUES
from indexer.model.document import Record
from indexer.model.filters import NO_SNIPPET, Access, under_label
from indexer.query.tree import Query, Term, sought
from indexer.schema import Layout
from indexer.scoring.context import Statistics
from indexer.scoring.variants import check_variant_count

_STEPS_AT_ONCE = 5000
_MAX_LANGUAGES = _MAX_ACRONYMS = 1000
_MAX_NEIGHBOURS = 200
"""The nearest so many are counted."""


class OpenSearchIndex:
    def __init__(self, settings: IndexSettings) -> None:
        self._server = server_of(settings)
        self._metadata = read_metadata(self._server)
        self.location = self._server.name
        self.model = self._metadata.model if self._metadata else ""
        self.layout = self._metadata.layout if self._metadata else None
        self.written_at = self._metadata.written_at if self._metadata else 0.0
        self.state = self._metadata.state if self._metadata else "empty"

    def is_latest(self) -> bool:
        return read_metadata(self._server) == self._metadata

    def _search(self, *bodies: Json) -> list[Reply]:
        return self._server.search(*bodies) if self._metadata else [Reply()] * len(bodies)

    def reader(self, private: Access, settings: Settings, today: date) -> "OpenSearchReader":
        return OpenSearchReader(self._search, self.layout or Layout(), private, settings, today)

    def verify(self) -> None:
        """The server checks its own files."""

    def size(self) -> int:
        if not self._metadata:
            return 0
        stats = self._server.ask("GET", f"/{self._server.alias}/_stats/store")
        return int(stats["_all"]["primaries"].get("store", {}).get("size_in_bytes", 0))

    def census(self) -> tuple[int, dict[str, int]]:
        hosts = facet_counts(self._search, IS_PAGE, {"host": "host"}, MAX_FACET_VALUES)["host"]
        return self._search(counting(IS_PAGE))[0].total, hosts

    def counts_below(self, place: str | None) -> dict[str, int]:
        counts: dict[str, int] = {}
        after = start = step_from(place)
        while True:
            # Each page's steps to other places come too, but the wanted ones are one run in their order.
            steps = {"sources": [{"step": {"terms": {"field": "steps"}}}], "size": _STEPS_AT_ONCE}
            # The place of local files is empty, so its step is just the start.
            just_before = start[:-1] + chr(ord(start[-1]) - 1) + "\U0010ffff"
            steps["after"] = {"step": after if counts else just_before}
            query = IS_PAGE if place is None else labelled([under_label(place)])
            (reply,) = self._search({"query": query, "size": 0, "aggs": {"steps": {"composite": steps}}})
            buckets = reply.aggregations.get("steps", {}).get("buckets", [])
            for bucket in buckets:
                if not (after := bucket["key"]["step"]).startswith(start):
                    return counts
                counts[after.removeprefix(start)] = bucket["doc_count"]
            if len(buckets) < _STEPS_AT_ONCE:
                return counts

    def labelled(self, label: str) -> tuple[int, Record | None]:
        (reply,) = self._search(counting() | fetching(labelled([label]), 1, PACKED))
        return reply.total, page_of(reply.hits[0]).record() if reply.hits else None

    def held(self, labels: Collection[str], private: bool) -> set[str]:
        replies = self._search(*(counting(visible_to(private), labelled([label])) for label in labels))
        return {label for label, reply in zip(labels, replies, strict=True) if reply.total}


class OpenSearchReader:
    def __init__(
        self, search: Search, layout: Layout, private: Access, settings: Settings, today: date
    ) -> None:
        self._search, self._visible = search, visible_to(private)
        numbers = range(len(layout.fields))
        aggregations = {
            "languages": {"terms": {"field": "language", "size": _MAX_LANGUAGES, "missing": ""}},
            "grouped": {"filter": {"exists": {"field": group_field(private)}}},
            "embedded": {"filter": HAS_VECTORS},
            "stated": {"filter": STATES_LOCALE},
            **{str(n): {"avg": {"field": length_field(n)}} for n in numbers},
        }
        (reply,) = search(counting(self._visible) | {"aggs": aggregations})
        found = reply.aggregations
        averages = {n: found[str(n)]["value"] for n in numbers if reply.total and found[str(n)]["value"]}
        self.statistics = Statistics(
            layout, settings.ranking, settings.fuzzy, today, reply.total, averages, settings.boosts()
        )
        self.languages: Mapping[str, int] = reply.counts("languages")
        self.is_embedded: bool = not reply.total or found["embedded"]["doc_count"] == reply.total
        self._pages = VisiblePages(
            search,
            self._visible,
            self.statistics,
            VisibleGroups(search, private) if reply.total and found["grouped"]["doc_count"] else None,
            has_translations=bool(reply.total and found["stated"]["doc_count"]),
        )
        self._vocabulary = OpenSearchVocabulary(search, private, self.statistics, list(self.languages))
        self._splits = SplitForms(search, self._visible, self._vocabulary, list(averages))

    def match(self, query: Query) -> OpenSearchMatches:
        distinct = dict.fromkeys([*sought(query.tree), *sought(query.tree, negated=True)])
        terms = self._expanded(list(distinct))
        return OpenSearchMatches(self._pages, query, terms)

    def _expanded(self, terms: list[Term]) -> dict[Term, ExpandedTerm]:
        """Looks up the tokens of all the terms' words, and the ways in which visible pages split them."""
        splits = self._splits.of(terms)
        tokens_of = self._vocabulary.of_forms({form for term in terms for form in term.forms})
        fields, weights = self.statistics.layout.fields, self.statistics.field_weights(is_sentence=False)
        searched = [n for n in self.statistics.average_lengths if weights[n]]
        expanded, count = {}, 0
        for term in terms:
            forms = [(form, tokens_of[form]) for form in term.forms]
            count += sum(len(tokens) for _, each in forms for tokens in each)
            check_variant_count(count, term)
            numbers = [n for n in searched if term.field in (None, fields[n].name)]
            expanded[term] = ExpandedTerm(
                term, [form for form in forms if all(form[1])] + splits[term], numbers
            )
        return expanded

    def acronyms(self, starts: Collection[str]) -> dict[str, int]:
        """Labels hold only words, blanks, `=` and `:`, so quoting them for the server's pattern is safe."""
        if not starts:
            return {}
        pattern = "|".join(f'"{start}".*' for start in starts)
        counted = {"terms": {"field": "acronyms", "include": pattern, "size": _MAX_ACRONYMS}}
        having = any_of({"prefix": {"labels": start}} for start in starts)
        (reply,) = self._search(counting(self._visible, having) | {"aggs": {"acronyms": counted}})
        return reply.counts("acronyms")

    def knows(self, word: str) -> bool:
        if self._pages.were_seen_with(word):
            return True
        tokens = self._vocabulary.spellings(word)
        return bool(tokens and self._search(self._using(tokens))[0].total)

    def neighbours(self, word: str, edits: int) -> dict[str, int]:
        """The vocabulary knows nothing of deletion, so only what visible pages have is told."""
        tokens = defaultdict(list)
        for token in self._vocabulary.near(word, edits):
            tokens[Token.read(token).term].append(token)
        distances = sorted((OSA.distance(word, term), term) for term in tokens)
        nearest = [term for distance, term in distances[:_MAX_NEIGHBOURS] if distance <= edits]
        replies = self._search(*(self._quoting(tokens[term]) for term in nearest))
        return {term: reply.total for term, reply in zip(nearest, replies, strict=True) if reply.total}

    def _quoting(self, tokens: Sequence[str]) -> Json:
        """Counts the visible pages that have the tokens in text which may be shown."""
        in_text, in_names = (
            any_of({"terms": {text_field(n): tokens}} for n in self.statistics.layout.quoted(allows_snippets))
            for allows_snippets in (True, False)
        )
        return counting(self._visible, any_of([all_of(in_text, none_of(labelled([NO_SNIPPET]))), in_names]))

    def _using(self, tokens: Sequence[str]) -> Json:
        fields = self.statistics.average_lengths
        return counting(self._visible, any_of({"terms": {text_field(n): tokens}} for n in fields))
