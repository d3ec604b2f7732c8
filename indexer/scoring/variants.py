"""The other words that a query's word stands for (ht://Dig's fuzzy algorithms): their weights, and their terms."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from indexer.analysis import compounds
from indexer.analysis.joining import Part
from indexer.analysis.variants import sounds, stems, unaccented
from indexer.config.ranking import FuzzySettings
from indexer.errors import InputError
from indexer.index.arrays import Array, ranges
from indexer.index.segment import Segment
from indexer.index.vocabulary import MARK, Vocabulary, key
from indexer.query.tree import Match, Term
from indexer.scoring.visible_terms import VisibleTerms

MAX_VARIANTS = 25_000
"""For all the words of a query together. Only visible pages' words count, or a refusal would tell of others."""
_ASKED_FOR = 0.5
"""The least weight of a longer word when the query itself asks for such words."""
_NO_TERMS = np.zeros(0, np.int64)
_MIN_UNASKED = 3
"""Shorter words are not completed or corrected unless the query asks for it."""


class VariantWeights(NamedTuple):
    """The weight of each algorithm; 0 is off. A term that matches by several gets the greatest, times
    `whole_word` or `piece`: whether the page has it as a word, or as a piece of a name."""

    whole_word: float
    piece: float
    exact: float
    accents: float
    endings: float = 0.0
    soundex: float = 0.0
    metaphone: float = 0.0
    prefix: float = 0.0
    substring: float = 0.0
    spelling: float = 0.0
    compounds: float = 0.0


def variant_weights(word: str, match: Match, fuzzy: FuzzySettings) -> VariantWeights:
    if match in ("exact", "spaced", "stem"):
        return VariantWeights(1.0, 0.0, fuzzy.exact, fuzzy.accents, fuzzy.endings if match == "stem" else 0.0)
    if match == "pieces":
        return VariantWeights(0.0, fuzzy.pieces, fuzzy.exact, fuzzy.accents)
    prefix, substring = (fuzzy.prefix, fuzzy.substring) if len(word) >= _MIN_UNASKED else (0.0, 0.0)
    return VariantWeights(
        *(1.0, fuzzy.pieces, fuzzy.exact, fuzzy.accents, fuzzy.endings, fuzzy.soundex, fuzzy.metaphone),
        prefix=max(prefix, _ASKED_FOR) if match == "prefix" else prefix,
        substring=max(substring, _ASKED_FOR) if match == "part" else substring,
        spelling=fuzzy.spelling if len(word) > _MIN_UNASKED else 0.0,
        compounds=fuzzy.pieces,
    )


def check_variant_count(count: int, last: Term) -> None:
    if count > MAX_VARIANTS:
        raise InputError(
            f"With “{last.text}”, the query stands for more than {MAX_VARIANTS:,} words. Add a letter or two."
        )


class Variants(NamedTuple):
    """A term that matches in several ways has the greatest of their weights."""

    terms: list[int]
    weights: list[float]
    endings: list[tuple[int, int, float]]
    """Where a term is a form or a compound of the word in only some of the segment's languages: its index
    in `terms`, one such language, and its weight there."""
    lookalikes: Array = _NO_TERMS
    """Those that begin with the word, contain it or are one slip from it. Only these can be very many."""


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


def variants(segment: Segment, visible: VisibleTerms, word: str, fuzzy: VariantWeights) -> Variants:
    vocabulary = segment.vocabulary
    languages = segment.languages[0] if fuzzy.endings else ()
    keys, kinds = word_keys(word, languages, bool(fuzzy.soundex or fuzzy.metaphone))
    keyed = vocabulary.with_keys(keys)
    found = Variants([], [], [])
    weights: dict[int, float] = {}
    by_language: defaultdict[int, dict[int, float]] = defaultdict(dict)
    if fuzzy.compounds and not compounds.LANGUAGES.isdisjoint(segment.languages[0]):
        for term, number in _compounds(segment, word):
            by_language[term][number] = fuzzy.compounds
    if alike := _lookalikes(vocabulary, word, fuzzy):
        # There may be thousands, of which only the few that also match by a key need a closer look.
        is_visible = visible.mask(alike[0])
        others, other_weights = (each[is_visible] for each in alike)
        is_keyed = np.isin(others, [*by_language, *chain.from_iterable(keyed)], kind="sort")
        weights.update(zip(others[is_keyed].tolist(), other_weights[is_keyed].tolist(), strict=True))
        other_weights *= np.where(vocabulary.word_lengths[others] > 0, fuzzy.whole_word, fuzzy.piece)
        other_weights[is_keyed] = 0
        counts = other_weights > 0
        found = Variants(others[counts].tolist(), other_weights[counts].tolist(), [], others)
    for kind, terms in zip(kinds, keyed, strict=True):
        for term in terms:
            if isinstance(kind, int):
                by_language[term][kind] = max(fuzzy.endings, by_language[term].get(kind, 0.0))
            elif getattr(fuzzy, kind) > weights.get(term, 0.0):
                weights[term] = getattr(fuzzy, kind)
    confined = {}
    for term, own in by_language.items():
        if len(own) == len(segment.languages[0]):
            weights[term] = max(weights.get(term, 0.0), min(own.values()))
        least = weights.setdefault(term, 0.0)
        confined[term] = [(number, weight) for number, weight in own.items() if weight > least]

    word_lengths = vocabulary.word_lengths.data
    for term, weight in weights.items():
        if share := fuzzy.whole_word if word_lengths[term] else fuzzy.piece:
            if term in confined:
                found.endings.extend((len(found.terms), n, own * share) for n, own in confined[term])
            found.terms.append(term)
            found.weights.append(weight * share)
    return found


def word_variants(
    segment: Segment, visible: VisibleTerms, word: str, match: Match, fuzzy: FuzzySettings
) -> Variants:
    if match == "tied":
        return mark_variants(segment, word)
    return variants(segment, visible, word, variant_weights(word, match, fuzzy))


def mark_variants(segment: Segment, mark: str) -> Variants:
    """The term of a mark from `indexer.analysis.gaps`, if the segment has it."""
    (terms,) = segment.vocabulary.with_keys([key("label", MARK + mark)])
    return Variants(terms, [1.0] * len(terms), [])


def has_part(segment: Segment, part: Part) -> bool:
    """False if the segment has no word or mark that could be this part of a split word."""
    word, match = part
    if match == "tied":
        return segment.vocabulary.has_key(key("label", MARK + word))
    keys, _ = word_keys(word, segment.languages[0] if match == "stem" else (), False)
    return any(map(segment.vocabulary.has_key, keys))


def _compounds(segment: Segment, word: str) -> Iterator[tuple[int, int]]:
    """The terms that are compounds with the word, each with the number of a language in which it is one."""
    languages, numbers = segment.languages
    cores = [compounds.core(word, language) for language in languages]
    if not any(cores):
        return
    vocabulary, postings = segment.vocabulary, segment.postings
    terms = vocabulary.containing(min(filter(None, cores), key=len), any_accents=True)
    # Only the languages of the pages that have a term need to be tried.
    starts = postings.starts[terms].astype(np.int64)
    sizes = postings.starts[terms + 1].astype(np.int64) - starts
    used = np.zeros((len(terms), len(languages)), bool)
    owners = postings.slots[ranges(starts, sizes)] // segment.layout.slots
    used[np.arange(len(terms)).repeat(sizes), numbers[owners]] = True
    rows, columns = (used & np.array(list(map(bool, cores)))).nonzero()
    texts = vocabulary.lines(terms[rows])
    for term, text, number in zip(terms[rows].tolist(), texts, columns.tolist(), strict=True):
        if compounds.is_part(word, text, languages[number]):
            yield term, number


def _lookalikes(vocabulary: Vocabulary, word: str, fuzzy: VariantWeights) -> tuple[Array, Array] | None:
    """The terms that begin with the word, contain it or are one slip from it, each once; and their weights."""
    found: list[tuple[float, Array]] = []
    if fuzzy.prefix:
        found.append((fuzzy.prefix, vocabulary.starting_with(word, bool(fuzzy.accents))))
    if fuzzy.substring:
        found.append((fuzzy.substring, vocabulary.containing(word, bool(fuzzy.accents))))
    if fuzzy.spelling:
        found.append((fuzzy.spelling, np.array(list(vocabulary.within(word, 1)), np.int64)))
    if not found:
        return None
    weights, terms = zip(*sorted(found, key=lambda pair: -pair[0]), strict=True)
    distinct, firsts = np.unique(np.concatenate(terms), return_index=True)
    return distinct, np.repeat(weights, [len(each) for each in terms]).astype(float)[firsts]
