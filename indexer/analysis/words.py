"""Finds the words of a text, and the term under which each is indexed.

A word is a run of letters, digits and underscores, with the `++` or `#` of `C++` and `C#`. Any other
character ends it, so `os.path.join` and `INF-101` are phrases. In scripts written without spaces each
character is a word, and a query looks for them in sequence.
"""

import re
import unicodedata
from functools import lru_cache

import regex

MAX_WORD_LENGTH = 100

_UNSPACED = (
    r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ーｰ]&&[\p{L}\p{N}]]"
)
_SPACED = rf"[[\p{{L}}\p{{N}}\p{{M}}_]--{_UNSPACED}--[ʼ\uFE00-\uFE0F]]"
WORD = regex.compile(rf"({_SPACED}++(?:(?:\+\+|#)(?![\w+#]))?|{_UNSPACED}[\p{{M}}ﾞﾟ]*+)", regex.V1)
UNSPACED = regex.compile(_UNSPACED, regex.V1)

_PIECE = regex.compile(
    r"\p{Lu}{2,}+s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{M}]+|\p{N}+|[\p{Lo}\p{M}]+"
)
# Soft hyphens, joiners and direction marks sit inside words; controls are no text at all.
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200d-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\ufffe]"
)
# Hebrew points, Arabic vowel marks and tatweel are optional in writing; the dot is left by folding İ.
_OPTIONAL_MARKS = regex.compile(
    r"[\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u0652\u0656-\u065f\u0670\ufe00-\ufe0f]|(?<=i)\u0307"
)
_NEVER_IN_A_WORD = bytes(b for b in range(128) if not chr(b).isalnum() and chr(b) not in "_+#")
BLANK_OUT = bytes.maketrans(_NEVER_IN_A_WORD, b" " * len(_NEVER_IN_A_WORD))
"""Translates UTF-8 so that `split` yields chunks of whole words, at their original byte offsets."""


def clean(text: str) -> str:
    """Text as it is stored, shown and searched: composed, and without invisible characters."""
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text.replace("\xa0", " ")))


def fold(word: str) -> str:
    """The term for a word: no letter case, no optional marks. Accents stay, so the exact word can win."""
    if word.isascii():
        return word[:MAX_WORD_LENGTH].lower()
    folded = unicodedata.normalize("NFKC", word[: 2 * MAX_WORD_LENGTH]).casefold()
    return unicodedata.normalize("NFC", _OPTIONAL_MARKS.sub("", folded) or folded)[:MAX_WORD_LENGTH]


def terms(text: str) -> list[str]:
    """One term for each position of a clean text."""
    return [fold(word) for word in WORD.findall(text)]


def pieces(word: str) -> set[str]:
    """The terms inside a name such as `snake_case`, `camelCase`, `INF101` or `C++`."""
    if word.isdigit() or (word.isalpha() and (word.islower() or word.istitle() or word.isupper())):
        return set()
    word = word[:MAX_WORD_LENGTH]
    found = word.rstrip("+#").split("_") + [piece for piece in _PIECE.findall(word) if len(piece) > 1]
    return {fold(piece) for piece in found if piece} - {fold(word)}


@lru_cache(maxsize=1 << 16)
def analyse(word: str) -> tuple[str, frozenset[str]]:
    """A word's term and its pieces, remembered."""
    return fold(word), frozenset(pieces(word))
