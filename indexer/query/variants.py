"""Decides which other words a query's word stands for, and their weights: ht://Dig's fuzzy algorithms."""

from typing import NamedTuple

from indexer.config.ranking import FuzzySettings
from indexer.errors import InputError
from indexer.query.tree import Match, Term

MAX_VARIANTS = 25_000
"""For all the words of a query together; in the embedded index, in one segment."""
_ASKED_FOR = 0.5
"""The least weight of a longer word when the query itself asks for such words."""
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


def variant_weights(word: str, match: Match, fuzzy: FuzzySettings) -> VariantWeights:
    if match == "exact":
        return VariantWeights(1.0, 0.0, fuzzy.exact, fuzzy.accents)
    if match == "pieces":
        return VariantWeights(0.0, fuzzy.pieces, fuzzy.exact, fuzzy.accents)
    prefix, substring = (fuzzy.prefix, fuzzy.substring) if len(word) >= _MIN_UNASKED else (0.0, 0.0)
    return VariantWeights(
        *(1.0, fuzzy.pieces, fuzzy.exact, fuzzy.accents, fuzzy.endings, fuzzy.soundex, fuzzy.metaphone),
        prefix=max(prefix, _ASKED_FOR) if match == "prefix" else prefix,
        substring=max(substring, _ASKED_FOR) if match == "part" else substring,
        spelling=fuzzy.spelling if len(word) > _MIN_UNASKED else 0.0,
    )


def check_variant_count(count: int, last: Term) -> None:
    if count > MAX_VARIANTS:
        raise InputError(
            f"With “{last.text}”, the query stands for more than {MAX_VARIANTS:,} words. Add a letter or two."
        )
