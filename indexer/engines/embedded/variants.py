"""Finds the terms of a segment that a query's word stands for: ht://Dig's fuzzy algorithms, by look-up."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from indexer.analysis.variants import sounds, stems, unaccented
from indexer.config.ranking import FuzzySettings
from indexer.errors import InputError
from indexer.index.arrays import Array
from indexer.index.segment import Segment
from indexer.index.vocabulary import Vocabulary, key
from indexer.query.tree import Match, Term

MAX_VARIANTS = 25_000
"""In one segment, for all the words of a query together."""
_ASKED_FOR = 0.5
"""The least weight of a longer word when the query itself asks for such words."""
_MIN_UNASKED = 3
"""Shorter words are not completed or corrected unless the query asks for it."""


class Variants(NamedTuple):
    """A term that matches in several ways has the greatest of their weights."""

    terms: list[int]
    weights: list[float]
    endings: list[tuple[int, int, float]]
    """Where a term is a form of the word in only some of the segment's languages: its index in `terms`, one
    such language, and its weight there."""


@lru_cache(maxsize=1 << 14)
def word_keys(word: str, languages: tuple[str, ...], with_sounds: bool) -> tuple[list[int], list[str | int]]:
    """The keys to look a word up by; and for each, its algorithm or the number of its language."""
    plain = unaccented(word)
    keys: list[tuple[int, str | int]] = [(key("word", word), "exact"), (key("accents", plain), "accents")]
    if plain != word:
        keys.append((key("word", plain), "accents"))
    keys += [
        (key(language, stem), n) for n, language in enumerate(languages) for stem in stems(word, language)
    ]
    if with_sounds:
        keys += [(key(algorithm, code), algorithm) for algorithm, code in sounds(word).items()]
    return [each for each, _ in keys], [kind for _, kind in keys]


def check_variant_count(count: int, last: Term) -> None:
    if count > MAX_VARIANTS:
        words = " ".join(last.forms[0].words)
        raise InputError(
            f"With “{words}”, the query stands for more than {MAX_VARIANTS:,} words. Add a letter or two."
        )


def variants(segment: Segment, word: str, match: Match, fuzzy: FuzzySettings) -> Variants:
    vocabulary, is_loose = segment.vocabulary, match not in ("exact", "pieces")
    languages = segment.languages[0] if is_loose and fuzzy.endings else ()
    keys, kinds = word_keys(word, languages, is_loose and bool(fuzzy.soundex or fuzzy.metaphone))
    keyed = vocabulary.with_keys(keys)
    word_share, piece_share = float(match != "pieces"), fuzzy.pieces * (match != "exact")
    found, weights = Variants([], [], []), dict[int, float]()
    if is_loose and (alike := _lookalikes(vocabulary, word, match, fuzzy)):
        # There may be thousands, of which only the few that also match by a key need a closer look.
        others, likeness = alike
        is_keyed = np.isin(others, [term for terms in keyed for term in terms], kind="sort")
        weights.update(zip(others[is_keyed].tolist(), likeness[is_keyed].tolist(), strict=True))
        likeness *= np.where(vocabulary.word_lengths[others] > 0, word_share, piece_share) * ~is_keyed
        found = Variants(others[likeness > 0].tolist(), likeness[likeness > 0].tolist(), [])
    stemmed: dict[int, set[int]] = {}
    for kind, terms in zip(kinds, keyed, strict=True):
        for term in terms:
            if isinstance(kind, int):
                stemmed.setdefault(term, set()).add(kind)
            elif getattr(fuzzy, kind) > weights.get(term, 0.0):
                weights[term] = getattr(fuzzy, kind)
    confined = {}
    for term, numbers in stemmed.items():
        if fuzzy.endings > weights.setdefault(term, 0.0):
            if len(numbers) == len(languages):
                weights[term] = fuzzy.endings
            else:
                confined[term] = numbers

    word_lengths = vocabulary.word_lengths.data
    for term, weight in weights.items():
        if share := word_share if word_lengths[term] else piece_share:
            if term in confined:
                found.endings.extend((len(found.terms), n, fuzzy.endings * share) for n in confined[term])
            found.terms.append(term)
            found.weights.append(weight * share)
    return found


def lookalike_weights(word: str, match: Match, fuzzy: FuzzySettings) -> tuple[float, float, float]:
    """Of the words that begin with it, that hold it, and that are one slip from it; 0 where they do not count."""
    unasked = len(word) >= _MIN_UNASKED
    return (
        max(fuzzy.prefix * unasked, _ASKED_FOR * (match == "prefix")),
        max(fuzzy.substring * unasked, _ASKED_FOR * (match == "part")),
        fuzzy.spelling * (len(word) > _MIN_UNASKED),
    )


def _lookalikes(
    vocabulary: Vocabulary, word: str, match: Match, fuzzy: FuzzySettings
) -> tuple[Array, Array] | None:
    """The terms, each once, and their weights."""
    prefix, substring, spelling = lookalike_weights(word, match, fuzzy)
    found: list[tuple[float, Array]] = []
    if prefix:
        found.append((prefix, vocabulary.starting_with(word, bool(fuzzy.accents))))
    if substring:
        found.append((substring, vocabulary.containing(word, bool(fuzzy.accents))))
    if spelling:
        found.append((spelling, np.array(list(vocabulary.within(word, 1)), np.int64)))
    if not found:
        return None
    weights, terms = zip(*sorted(found, key=lambda pair: -pair[0]), strict=True)
    distinct, firsts = np.unique(np.concatenate(terms), return_index=True)
    return distinct, np.repeat(weights, [len(each) for each in terms]).astype(float)[firsts]
