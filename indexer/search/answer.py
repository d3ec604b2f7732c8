"""Answers one request: the part that is the same whichever engine matches and counts."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress

from msgspec.structs import replace

from indexer.analysis.words import terms
from indexer.engines.protocol import FilteredReader
from indexer.errors import InputError
from indexer.model.filters import page_label
from indexer.query.parse import QueryOptions, parse
from indexer.query.tree import All, Either, Label, Not, Term, sought
from indexer.query.wordlists import synonym_key
from indexer.search.request import Request
from indexer.search.results import Hit, RankExplanation, Results
from indexer.search.spelling import corrected
from indexer.urls.subtrees import typed_subtree

SENTENCE = 6
"""So many terms, common words aside, make a query a sentence."""


class Answer(ABC):
    """An engine matches `tree`, within the request's dates and URL texts. It works out only what it is asked."""

    def __init__(self, audience: FilteredReader, wording: QueryOptions, request: Request) -> None:
        tree = parse(request.q, request.mode, request.match, wording)
        self._audience, self._wording, self._request = audience, wording, request
        self._is_sentence = sum(not term.common for term in sought(tree)) >= SENTENCE
        self._pins = _pins(wording, request.q)
        if self._pins:
            tree = Either((tree, Label(self._pins)))
        if request.filters or request.excluded:
            tree = All((tree, *map(Label, request.filters), Not(Label(request.excluded))))
        self._tree = tree

    @abstractmethod
    def finds_any(self) -> bool: ...

    @abstractmethod
    def terms_found(self) -> list[tuple[Term, bool]]:
        """The sought terms, and whether any of the audience's pages has each."""

    @abstractmethod
    def totals(self) -> tuple[int, int]:
        """The number of results, and of the matches that are folded into them."""

    @abstractmethod
    def page(self) -> list[Hit]: ...

    @abstractmethod
    def facets(self) -> dict[str, dict[str, int]]: ...

    @abstractmethod
    def standing(self, url: str) -> RankExplanation | None:
        """None if the audience has no such page."""

    @abstractmethod
    def words_starting(self, prefix: str, count: int) -> Mapping[str, float]:
        """Words of the matches, with how prominent each is there: at least the `count` foremost."""

    def results(self) -> Results:
        request, (total, folded) = self._request, self.totals()
        suggestion = corrected(self._audience, request.q, self.terms_found())
        if suggestion and not self._instead(q=suggestion).finds_any():
            suggestion = None
        closest = None
        if request.closest and not total and request.mode == "all":
            closest = self._instead(mode="any", page=1).page()
        return Results(
            total=total,
            suggestion=suggestion,
            hits=self.page(),
            page=request.page,
            per_page=request.per_page,
            folded=folded,
            facets=self.facets() if request.facets else None,
            closest=closest,
        )

    def _instead(self, **changes: object) -> "Answer":
        return self._audience.answer(self._wording, replace(self._request, **changes))


def _pins(wording: QueryOptions, query: str) -> tuple[str, ...]:
    """The labels of the pages that come first: the operator's choice, or the page whose address was pasted."""
    if query.startswith(("http://", "https://", "www.")) and " " not in query:
        with suppress(InputError):
            return (page_label(typed_subtree(query)),)
    # A query that leaves a word out is another query than the one with that word.
    if wording.pins and " -" not in f" {query}":
        return wording.pins.get(synonym_key(terms(query)), ())
    return ()
