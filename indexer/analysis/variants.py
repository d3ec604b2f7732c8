"""The keys that a word shares with its variants: without accents, as a stem, and as a sound."""

import unicodedata
from collections.abc import Callable
from functools import cache
from threading import Lock

import jellyfish
import Stemmer

_WITHOUT_ACCENTS = {
    **dict.fromkeys([*range(0x300, 0x370), *range(0x653, 0x656)]),  # accents, and Arabic hamza and madda
    **str.maketrans(
        {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
    ),
    **str.maketrans("ىیکة", "ييكه"),  # Arabic and Persian letters that are typed for each other
}
_SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})
"""As German and Danish are written where the keyboard lacks these letters: Mueller for Müller."""
_HEBREW_PREFIXES = frozenset(
    conjunction + relative + rest
    for conjunction in ("", "ו")
    for relative in ("", "ש", "כש")
    for rest in ("", "ה", "ב", "כ", "ל", "מ", "מה")
)
_HEBREW_FINALS = str.maketrans("ךםןףץ", "כמנפצ")
_STEMMING = Lock()  # a Stemmer holds the word that it works on


def unaccented(term: str) -> str:
    if term.isascii():
        return term
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", term).translate(_WITHOUT_ACCENTS))


def stems(term: str, language: str) -> set[str]:
    """A term's stems in a language; words that share one are forms of each other. Names and numbers have none.

    A page whose language is unknown is taken for English.
    """
    if term.isascii() and not term.isalpha():
        return set()
    if language == "he":
        return _hebrew_stems(term)
    stem = _stemmer(language or "en")
    if stem is None:
        return set()
    with _STEMMING:
        if term.isascii():
            return {unaccented(stem(term))}
        return {
            unaccented(stem(spelling)) for spelling in {term, unaccented(term), term.translate(_SPELLED_OUT)}
        }


def _hebrew_stems(term: str) -> set[str]:
    """Strips prefixes and plural endings. Hebrew writes "and", "the" and "in" as part of the next word, and
    many words begin with the same letters, so each form that leaves three letters is kept."""
    forms = {term} | {term[n:] for n in range(min(5, len(term) - 3) + 1) if term[:n] in _HEBREW_PREFIXES}
    singulars = {word[:-2] for word in forms if len(word) > 4 and word.endswith(("ים", "ות"))}
    return {word.translate(_HEBREW_FINALS) for word in forms | singulars}


@cache
def _stemmer(language: str) -> Callable[[str], str] | None:
    algorithm = "no" if language in ("nb", "nn") else language
    try:
        stem: Callable[[str], str] = Stemmer.Stemmer(algorithm, 0).stemWord
    except KeyError:
        return None
    return stem


def sounds(term: str) -> dict[str, str]:
    """The word's code under each phonetic algorithm. They are defined for Latin letters only."""
    plain = unaccented(term)
    if not (plain.isascii() and plain.isalpha()):
        return {}
    return {"soundex": jellyfish.soundex(plain), "metaphone": jellyfish.metaphone(plain) or plain}
