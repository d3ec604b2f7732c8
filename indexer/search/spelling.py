""" "Did you mean": corrects the words of a query that no visible page has, from the index's own words."""

import re
from collections import Counter
from math import log

import numpy as np
from rapidfuzz.distance import OSA

from indexer.analysis.variants import unaccented
from indexer.analysis.words import UNSPACED, WORD, fold
from indexer.index.segment import Segment
from indexer.search.matching import Matching
from indexer.search.variants import word_keys
from indexer.search.view import View

_MAX_CORRECTIONS = 6
_DOUBLES = re.compile(r"(.)\1+")
_VOWELS = re.compile("[aeiouy]")


def corrected(view: View, query: str, matching: Matching) -> str | None:
    """The query with its unknown words replaced, and all else as it was typed."""
    spans = {
        term.span for term in matching.terms if term.forms[0].match in ("word", "exact") and not term.common
    }
    words = [
        word for span in sorted(spans) for word in WORD.finditer(query, *span) if _may_be_misspelt(word[0])
    ]
    unknown = [word for word in words if not _is_known(view, fold(word[0]))]
    fixed = query
    for word in reversed(unknown if len(unknown) <= _MAX_CORRECTIONS else []):
        if correction := _correction(view, fold(word[0])):
            fixed = fixed[: word.start()] + correction + fixed[word.end() :]
    return fixed if fixed != query else None


def _may_be_misspelt(word: str) -> bool:
    return len(word) >= 3 and not word.isdigit() and not UNSPACED.match(word)


def _is_known(view: View, word: str) -> bool:
    keys, _ = word_keys(word, (), False)
    return any(
        _holders(view, segment, base, term)
        for segment, base in zip(view.snapshot.segments, view.snapshot.bases, strict=False)
        for terms in segment.vocabulary.with_keys(keys)
        for term in terms
    )


def _holders(view: View, segment: Segment, base: int, term: int) -> int:
    """In how many fields of visible documents the term occurs."""
    start, stop = segment.start_of[term], segment.start_of[term + 1]
    if view.visible_count == view.snapshot.count:
        return stop - start
    return int(np.count_nonzero(view.visible[base:][segment.postings.slots[start:stop] // view.layout.slots]))


def _correction(view: View, word: str) -> str | None:
    edits = 1 if len(word) < 4 else 2 if len(word) < 9 else 3
    frequencies: Counter[str] = Counter()
    for segment, base in zip(view.snapshot.segments, view.snapshot.bases, strict=False):
        for term, candidate in segment.vocabulary.within(word, edits).items():
            frequencies[candidate] += _holders(view, segment, base, term)
    costs = [
        (_cost(word, candidate) - 0.1 * log(count), candidate)
        for candidate, count in frequencies.items()
        if count
    ]
    return min(costs)[1] if costs else None


def _cost(typed: str, meant: str) -> float:
    """Edit distance, less for the slips that people make most."""
    typed, meant = unaccented(typed), unaccented(meant)
    return float(OSA.distance(typed, meant))
