"""What searching asks of an index, wherever that is kept.

An engine that runs on a server raises `UnavailableError` from any of these if the server is away, or if only
part of the index answered.
"""

from collections.abc import Collection, Mapping
from datetime import date
from typing import TYPE_CHECKING, Protocol

from indexer.config.ranking import FuzzySettings, RankingSettings
from indexer.model.document import Record
from indexer.query.parse import QueryOptions
from indexer.schema import Layout
from indexer.search.request import Access, Request

if TYPE_CHECKING:
    from indexer.search.answer import Answer


class FilteredReader(Protocol):
    """The pages that one kind of searcher may see, under one set of weights. Nothing here tells of others."""

    @property
    def page_count(self) -> int: ...

    @property
    def main_languages(self) -> list[str]: ...

    @property
    def layout(self) -> Layout: ...

    def answer(self, wording: QueryOptions, request: Request) -> "Answer": ...

    def knows(self, word: str) -> bool:
        """Whether a page has the folded word, with any accents, be it as a piece of a name."""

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

    def is_latest(self) -> bool:
        """Asked before every search."""

    def audience(
        self, private: Access, ranking: RankingSettings, fuzzy: FuzzySettings, today: date
    ) -> FilteredReader: ...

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
