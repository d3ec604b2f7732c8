"""Completes the word being typed with words of the pages that match the rest of the query."""

from msgspec.structs import replace

from indexer.analysis.words import normalize, word_pattern
from indexer.engines.protocol import FilteredReader
from indexer.errors import InputError
from indexer.query.parse import QueryOptions
from indexer.search.request import Request


def completions(audience: FilteredReader, wording: QueryOptions, request: Request, count: int) -> list[str]:
    """Whole queries, the likeliest first. Each of them finds something."""
    words = list(word_pattern(request.q).finditer(request.q))
    if not words or words[-1].end() < len(request.q):
        return []
    head, prefix = request.q[: words[-1].start()], normalize(words[-1][0])
    starred = replace(request, q=request.q + "*", mode="all", match="word", fold=False)
    try:
        counts = audience.answer(wording, starred).words_starting(prefix, 4 * count)
    except InputError:
        return []
    found = [head + word for word in sorted(counts, key=lambda word: (-counts[word], word))]
    if (
        head and not head[-1].isspace()
    ):  # the word ends a compound or a phrase, so it must also follow its start
        found = [q for q in found[: 3 * count] if audience.answer(wording, replace(starred, q=q)).finds_any()]
    return found[:count]
