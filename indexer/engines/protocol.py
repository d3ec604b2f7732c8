"""What searching asks of an engine: candidates, counts and statistics. `indexer.search` makes results of them.

An engine that runs on a server raises `UnavailableError` from any of these if the server is away, or if only
part of the index answered.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from indexer.config.settings import Settings
from indexer.index.arrays import Array
from indexer.model.document import Record
from indexer.model.filters import Access, LabelGroups
from indexer.model.vectors import Similar
from indexer.query.tree import Query
from indexer.schema import Layout
from indexer.scoring.context import Statistics
from indexer.scoring.matching import Matching

MAX_CANDIDATES = 200
MAX_FACET_VALUES = 100


class SortKey(NamedTuple):
    """Pages that have no value come last in both directions."""

    column: str
    """`score`, `date`, `title`, `id` or `upcoming`; or a kind of label, of which a page's least value counts."""
    descending: bool = False


COMING = 1 << 42
"""By `upcoming`, an event that is not over has its date less this, and any other page has minus its date."""
Facet: TypeAlias = str | Mapping[str, LabelGroups]
"""What is counted: the values of a kind of label, or some named sets of pages."""
Order = tuple[SortKey, ...]
BY_SCORE: Order = (SortKey("score", descending=True), SortKey("id"))


class Candidates(NamedTuple):
    """Some pages, with the means to read their text and the positions of the query's words."""

    keys: Array
    """The numbers by which their engine knows them."""
    scores: Array
    documents: Array
    """Their numbers in the snapshot of `matching`."""
    matching: Matching

    def where(self, rows: Array) -> "Candidates":
        return Candidates(self.keys[rows], self.scores[rows], self.documents[rows], self.matching)

    def by_score(self, count: int | None = None) -> Array:
        """The rows of the first so many of them, in the order BY_SCORE."""
        return np.lexsort((self.matching.context.snapshot.ids[self.documents[:count]], -self.scores[:count]))


class Grouped(NamedTuple):
    """Matches that may be collapsed; by group, and then by id."""

    keys: Array
    groups: Array
    scores: Array
    locales: Array
    """Of translations alone: see `indexer.model.locales`."""

    def where(self, rows: Array) -> "Grouped":
        return Grouped(*(column[rows] for column in self))


UNGROUPED = Grouped(*np.zeros((4, 0), np.int64))


class FacetValues(NamedTuple):
    """The page with the key `keys[n]` has the value `names[numbers[n]]`."""

    names: list[tuple[str, str]]
    """Each is a facet and one of its values."""
    numbers: Array
    keys: Array


def commonest(counts: Mapping[str, int], most: int = MAX_FACET_VALUES) -> dict[str, int]:
    """The values that a facet lists, in their order."""
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:most])


class Matches(Protocol):
    """The visible pages that match one query, scored without regard to positions. One thread uses it."""

    def any(self) -> bool: ...

    @property
    def doc_freqs(self) -> Sequence[int]:
        """For each of the query's terms, the number of visible pages that have it."""

    def keys_labelled(self, labels: Sequence[str]) -> list[Array]:
        """For each label, the matches that have it."""

    def visible_labelled(self, label: str) -> Candidates:
        """The visible pages with a `page_label`, whether they match or not."""

    def near_duplicates(self) -> Grouped:
        """The matches that have near-duplicates."""

    def translations(self) -> Grouped:
        """At least those matches whose `Translation.group` has another match, and a match with a stated tag."""

    def ids_of(self, keys: Array) -> Array: ...

    def facet_values(self, facets: Mapping[str, Facet], keys: Array) -> FacetValues:
        """The values that these pages have, whose keys are ascending."""

    def discard(self, keys: Array) -> None:
        """Leaves these matches out of what the methods below return. Call it before any of them."""

    def count(self) -> int: ...

    def facets(self, facets: Mapping[str, Facet], most: int = MAX_FACET_VALUES) -> dict[str, dict[str, int]]:
        """The matches with each value that some have. Of a kind of label, only the commonest, in that order."""

    def best_count(self, order: Order) -> int:
        """How many of the best matches are worth reranking for results in this order."""

    def best(self) -> Candidates:
        """The best matches by score, at most MAX_CANDIDATES."""

    def rescore(self, keys: Array, scores: Array) -> None:
        """Gives some matches the scores by which `between` and `locate` go from now on, above all others."""

    def between(self, order: Order, start: int, stop: int) -> Candidates:
        """A slice of the matches in this order."""

    def locate(self, key: int) -> tuple[int, Candidates] | None:
        """The number of matches before this one by score, and itself. None if the page is no match."""

    def similar(self, vector: Array, count: int) -> list[Similar]:
        """The matches that have the passages nearest to a vector, nearest first. Equal ones go by id."""

    def without_vectors(self, count: int) -> list[int]:
        """The ids of the best matches that have none."""

    def words_starting(self, prefix: str) -> Mapping[str, float]:
        """Words of the matches, with how prominent each is there."""


class FilteredReader(Protocol):
    """The pages that one kind of searcher may see, under one set of weights. Nothing here tells of others."""

    statistics: Statistics
    languages: Mapping[str, int]
    """The number of pages in each."""

    @property
    def is_embedded(self) -> bool:
        """Whether all its pages have vectors."""

    def match(self, query: Query) -> Matches: ...

    def acronyms(self, starts: Collection[str]) -> Mapping[str, int]:
        """The acronym labels that begin in one of these ways, and the number of pages with each."""

    def knows(self, word: str) -> bool:
        """Whether a page has the normalized word, with any accents, whole or as a piece of a name."""

    def neighbours(self, word: str, edits: int) -> Mapping[str, int]:
        """The words within so many edits, and how much each is used."""


class Index(Protocol):
    """One state of the index. Private pages count, unless a method says otherwise."""

    @property
    def state(self) -> str:
        """The same in every process, and another after each change."""

    @property
    def location(self) -> str:
        """For people to read. It holds no password."""

    @property
    def model(self) -> str:
        """The id of the model whose vectors it has; empty if it has none."""

    @property
    def layout(self) -> Layout | None:
        """The fields that it was made with. None if it is empty."""

    @property
    def written_at(self) -> float:
        """When it was last written, as Unix time; 0 if it never was."""

    def is_latest(self) -> bool:
        """Asked before every search."""

    def reader(self, private: Access, settings: Settings, today: date) -> FilteredReader: ...

    def verify(self) -> None:
        """Raises IndexUnusableError if it is damaged. It may read all of it."""

    def size(self) -> int:
        """In bytes, of one copy."""

    def census(self) -> tuple[int, dict[str, int]]:
        """The number of pages, and that of each of the largest sites."""

    def counts_below(self, place: str | None) -> Mapping[str, int]:
        """The places one step below `place`, or the hosts, with their numbers of pages."""

    def labelled(self, label: str) -> tuple[int, Record | None]:
        """How many pages have the label, and one of them."""

    def held(self, labels: Collection[str], private: bool) -> set[str]:
        """Those of the labels that some page has; some public page, unless `private`."""
