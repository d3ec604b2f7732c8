"""Searches for a query that is still being typed, whose last word may be unfinished."""

from typing import NamedTuple

from msgspec.structs import replace

from indexer.analysis.words import is_unspaced, written_words
from indexer.search.phrases import folded
from indexer.search.request import Request
from indexer.search.results import Hit, Results
from indexer.search.searcher import Searcher

_COMPLETION_HITS = 3


class Found(NamedTuple):
    request: Request
    """What was searched: the query as typed, or with its last word completed."""
    results: Results
    completion: str = ""
    """A longer query that more pages match, when what was typed is a whole word too: `library` for `lib`."""
    completion_hits: tuple[Hit, ...] = ()


def search_as_typed(searcher: Searcher, request: Request) -> Found:
    """Searches for the last word as it is if that finds pages or a promotion, and else for its completion."""
    word = _last_word(request.q)
    if not word:
        return Found(request, searcher.search(request))

    def strictly(q: str) -> Results:
        # In mode `best` nearly any letters find something, by their meaning or as a typing mistake.
        return searcher.search(replace(request, q=q, mode="all", page=1, per_page=5, facets=False, sections=False, answer=False))

    is_whole = strictly(word).total > 0
    longer = _longer_word(searcher, request, word)
    if not (longer or is_whole) and word != request.q:
        longer = _longer_word(searcher, replace(request, q=word), word)
    if not longer:
        return Found(request, searcher.search(request))
    completed = replace(request, q=request.q.removesuffix(word) + longer)
    as_typed, as_completed = strictly(request.q), strictly(completed.q)
    if not is_whole and _pinned(as_typed) <= _pinned(as_completed):
        return Found(completed, searcher.search(completed))
    results = searcher.search(request)
    if as_completed.total <= as_typed.total - len(_pinned(as_typed) - _pinned(as_completed)):
        return Found(request, results)
    shown = {hit.url for hit in results.hits[:_COMPLETION_HITS]}
    more = tuple(hit for hit in as_completed.hits if hit.url not in shown)[:_COMPLETION_HITS]
    if not more:
        return Found(request, results)
    return Found(request, replace(results, hits=results.hits[:_COMPLETION_HITS]), completed.q, more)


def _last_word(q: str) -> str:
    """The word at the very end. There is none in a filter, in a word left out, or in a script without spaces."""
    clause = q.rpartition(" ")[2]
    word = "".join(written_words(clause)[-1:])
    is_plain = ":" not in clause and not clause.startswith("-")
    return word if is_plain and clause.endswith(word) and not is_unspaced(word) else ""


def _longer_word(searcher: Searcher, request: Request, word: str) -> str:
    """The likeliest word that begins with this one, after the rest of the query."""
    start, before = folded(word), len(written_words(request.q)) - 1
    for completion in searcher.complete(request):
        for candidate in written_words(completion)[before:]:
            if folded(candidate).startswith(start) and folded(candidate) != start:
                return candidate.lower()
    return ""


def _pinned(results: Results) -> set[str]:
    return {hit.url for hit in results.hits if hit.pinned}
