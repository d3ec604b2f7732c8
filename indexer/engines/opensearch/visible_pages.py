"""The pages that one kind of searcher may see, and what earlier queries have learned of them."""

from collections.abc import Collection, Sequence
from threading import Lock

from cachetools import LRUCache

from indexer.analysis.variants import unaccented
from indexer.engines.opensearch.clauses import counting
from indexer.engines.opensearch.client import Json, Reply, Search
from indexer.engines.opensearch.near_duplicates import VisibleGroups
from indexer.engines.opensearch.packed_pages import FetchedPages, page_of
from indexer.index.vocabulary import PIECE
from indexer.query.tree import Form, Term
from indexer.scoring.context import Statistics

_REMEMBERED = 20_000


class VisiblePages:
    """It lasts for one state of the index. Threads may share it."""

    def __init__(
        self,
        search: Search,
        clause: Json,
        statistics: Statistics,
        groups: VisibleGroups | None,
        has_translations: bool,
    ) -> None:
        """`clause` finds the pages. `groups` is None if none has near-duplicates."""
        self.search, self.clause, self.statistics = search, clause, statistics
        self.groups, self.has_translations = groups, has_translations
        self._doc_freqs = LRUCache[tuple[tuple[Form, ...], str | None], int](_REMEMBERED)
        self._seen_words = LRUCache[str, None](_REMEMBERED)
        self._lock = Lock()

    def doc_freqs(self, terms: Sequence[tuple[Term, Json]], *bodies: Json) -> tuple[list[int], list[Reply]]:
        """How many pages have each term, given with its clause; and the replies to more searches in that round trip."""
        keys = [(term.forms, term.field) for term, _ in terms]
        with self._lock:
            known = {key: self._doc_freqs[key] for key in keys if key in self._doc_freqs}
        unknown = {key: holding for key, (_, holding) in zip(keys, terms, strict=True) if key not in known}
        replies = self.search(*(counting(self.clause, holding) for holding in unknown.values()), *bodies)
        known |= {key: reply.total for key, reply in zip(unknown, replies, strict=False)}
        with self._lock:
            self._doc_freqs.update(known)
        return [known[key] for key in keys], replies[len(unknown) :]

    def snapshot(self, hits: Sequence[Json], wanted: Collection[str]) -> FetchedPages:
        """Of some visible pages that were fetched, with only the wanted terms."""
        snapshot = FetchedPages(self.statistics.layout, list(map(page_of, hits)), wanted)
        words = dict.fromkeys(unaccented(term.removesuffix(PIECE)) for term in snapshot.terms)
        with self._lock:
            self._seen_words.update(words)
        return snapshot

    def were_seen_with(self, word: str) -> bool:
        """Whether a page that was fetched had the word, with any accents, whole or as a piece of a name."""
        with self._lock:
            return unaccented(word) in self._seen_words
