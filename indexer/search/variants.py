"""Finds the terms of a segment that a query's word stands for: ht://Dig's fuzzy algorithms, by look-up."""

from typing import NamedTuple

import numpy as np

from indexer.analysis.variants import sounds, stems, unaccented
from indexer.config.ranking import FuzzySettings
from indexer.errors import InputError
from indexer.index.arrays import Array
from indexer.index.segment import Segment
from indexer.index.vocabulary import Vocabulary, key
from indexer.query.tree import Match

MAX_VARIANTS = 25_000
_ASKED_FOR = 0.5
"""The least weight of a longer word when the query itself asks for such words."""
_MIN_UNASKED = 3
"""Shorter words are not completed or corrected unless the query asks for it."""


class Variants(NamedTuple):
    terms: Array
    weights: Array
    """One a term; or a row of them, by the segment's languages, where endings hold in only some."""


def variants(segment: Segment, word: str, match: Match, fuzzy: FuzzySettings) -> Variants:
    vocabulary, (languages, _) = segment.vocabulary, segment.languages
    is_loose = match not in ("exact", "pieces")
    plain = unaccented(word)
    # Each look-up: its key, its weight, and the language that it is confined to.
    lookups: list[tuple[int, float, int | None]] = [(key("word", word), fuzzy.exact, None)]
    if fuzzy.accents:
        lookups += [
            (key(kind, plain), fuzzy.accents, None) for kind in ("accents", "word")[: 1 + (plain != word)]
        ]
    if is_loose and fuzzy.endings:
        lookups += [
            (key(language, stem), fuzzy.endings, number if len(languages) > 1 else None)
            for number, language in enumerate(languages)
            for stem in stems(word, language)
        ]
    if is_loose and (fuzzy.soundex or fuzzy.metaphone):
        lookups += [
            (key(*sound), w, None) for sound in sounds(word).items() if (w := getattr(fuzzy, sound[0]))
        ]

    everywhere: dict[int, float] = {}
    confined: list[tuple[int, int]] = []
    for (_, weight, language), found in zip(
        lookups, vocabulary.with_keys(k for k, _, _ in lookups), strict=True
    ):
        for term in found:
            everywhere[term] = max(weight if language is None else 0.0, everywhere.get(term, 0.0))
            if language is not None:
                confined.append((term, language))
    terms = np.array(sorted(everywhere), np.int64)
    weights = np.array([everywhere[term] for term in terms.tolist()])
    if is_loose:
        for more, weight in _lookalikes(vocabulary, word, match, fuzzy):
            terms, weights = _united(terms, weights, more, weight)
    if len(terms) > MAX_VARIANTS:
        raise InputError(f"“{word}” stands for more than {MAX_VARIANTS:,} words. Add a letter or two.")

    is_word = vocabulary.word_lengths[terms] > 0
    shares = np.where(is_word, float(match != "pieces"), fuzzy.pieces * (match != "exact"))
    if confined:
        weights = weights[:, None].repeat(len(languages), axis=1)
        stemmed, in_language = np.array(confined).T
        cells = terms.searchsorted(stemmed), in_language
        weights[cells] = np.maximum(weights[cells], fuzzy.endings)
        shares = shares[:, None]
    counts = shares.ravel() > 0
    return Variants(terms[counts], (weights * shares)[counts])


def _lookalikes(
    vocabulary: Vocabulary, word: str, match: Match, fuzzy: FuzzySettings
) -> list[tuple[Array, float]]:
    unasked = len(word) >= _MIN_UNASKED
    found = []
    if weight := max(fuzzy.prefix * unasked, _ASKED_FOR * (match == "prefix")):
        found.append((vocabulary.starting_with(word, bool(fuzzy.accents)), weight))
    if weight := max(fuzzy.substring * unasked, _ASKED_FOR * (match == "part")):
        found.append((vocabulary.containing(word, bool(fuzzy.accents)), weight))
    if fuzzy.spelling and len(word) > _MIN_UNASKED:
        found.append((np.array(list(vocabulary.within(word, 1)), np.int64), fuzzy.spelling))
    return found


def _united(terms: Array, weights: Array, more: Array, weight: float) -> tuple[Array, Array]:
    united = np.union1d(terms, more)
    greatest = np.zeros(len(united))
    greatest[united.searchsorted(more)] = weight
    places = united.searchsorted(terms)
    greatest[places] = np.maximum(greatest[places], weights)
    return united, greatest
