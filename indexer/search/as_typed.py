"""Searches for a query that is still being typed, whose last word may be unfinished."""

from typing import NamedTuple

from msgspec.structs import replace

from indexer.analysis.words import is_unspaced, written_words
from indexer.search.phrases import folded
from indexer.search.request import Request
from indexer.search.results import Hit, Results
from indexer.search.searcher import Searcher

_HITS_OF_EACH = 3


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

    # Every tab must be about the same words, or its count would be wrong.
    in_all = replace(request, collections=())
    is_whole = searcher.search(_strict(in_all, word)).total > 0
    longer = _longer_word(searcher, in_all, word)
    if not (longer or is_whole) and word != request.q:
        longer = _longer_word(searcher, replace(in_all, q=word), word)
    if not longer:
        return Found(request, searcher.search(request))
    completion = request.q.removesuffix(word) + longer
    as_typed, as_completed = (searcher.search(_strict(in_all, q)) for q in (request.q, completion))
    own_pins = _pinned(as_typed) - _pinned(as_completed)
    if is_whole and not searcher.search(_strict(in_all, f'"{word}"')).total:
        # No page spells it so. It is a word by a synonym, or only the stem of its completion, as `biolog` is.
        is_whole = as_typed.total > as_completed.total or _urls(as_typed).isdisjoint(_urls(as_completed))
    if not (is_whole or own_pins):
        completed = replace(request, q=completion)
        return Found(completed, searcher.search(completed))
    results = searcher.search(request)
    if as_completed.total > as_typed.total - len(own_pins):
        first = results.hits[:_HITS_OF_EACH]
        shown = {hit.url for hit in first}
        if more := [
            hit for hit in searcher.search(_strict(request, completion)).hits if hit.url not in shown
        ]:
            return Found(request, replace(results, hits=first), completion, tuple(more[:_HITS_OF_EACH]))
    return Found(request, results)


def _strict(request: Request, q: str) -> Request:
    """In mode `best` nearly any letters find something, by their meaning or as a typing mistake."""
    return replace(
        request, q=q, mode="all", per_page=2 * _HITS_OF_EACH, facets=False, sections=False, answer=False
    )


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


def _urls(results: Results) -> set[str]:
    return {hit.url for hit in results.hits}


def _pinned(results: Results) -> set[str]:
    return {hit.url for hit in results.hits if hit.pinned}
