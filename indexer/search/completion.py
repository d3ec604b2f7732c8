"""Completes the word being typed with words of the pages that match the rest of the query."""

from collections import Counter

import numpy as np
from msgspec.structs import replace

from indexer.analysis.words import WORD, fold
from indexer.errors import InputError
from indexer.index.arrays import ranges
from indexer.query.parse import Wording
from indexer.search.answer import Answer
from indexer.search.request import Request
from indexer.search.view import View


def completions(view: View, wording: Wording, request: Request, count: int) -> list[str]:
    """Whole queries, the likeliest first. Each of them finds something."""
    words = list(WORD.finditer(request.q))
    if not words or words[-1].end() < len(request.q):
        return []
    head, prefix = request.q[: words[-1].start()], fold(words[-1][0])
    starred = replace(request, q=request.q + "*", mode="all", match="word")
    try:
        matches = Answer(view, wording, starred).matches
    except InputError:
        return []
    counts: Counter[str] = Counter()
    for segment, base in zip(view.snapshot.segments, view.snapshot.bases, strict=False):
        vocabulary, postings = segment.vocabulary, segment.postings
        terms = vocabulary.starting_with(prefix, bool(view.fuzzy.accents))
        terms = terms[vocabulary.word_lengths[terms] > 0]
        starts = postings.starts[terms].astype(np.int64)
        sizes = postings.starts[terms + 1].astype(np.int64) - starts
        slots = postings.slots[ranges(starts, sizes)].astype(np.int64) + base * view.layout.slots
        # A word that titles and headings use is what people look for.
        worth = view.field_weights[slots % view.layout.slots] * matches[slots // view.layout.slots]
        totals = np.bincount(np.arange(len(terms)).repeat(sizes), worth, len(terms))
        for n in totals.argsort(kind="stable")[-4 * count :].tolist():
            if totals[n]:
                counts[vocabulary[terms[n]].decode()] += totals[n]
    found = [head + word for word in sorted(counts, key=lambda word: (-counts[word], word))]
    if (
        head and not head[-1].isspace()
    ):  # the word ends a compound or a phrase, so it must also follow its start
        found = [q for q in found[: 3 * count] if Answer(view, wording, replace(starred, q=q)).matches.any()]
    return found[:count]
