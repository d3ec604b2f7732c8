"""Finds the words of a text, and the term under which each is indexed.

A word is a run of letters, digits and underscores, with the `++` or `#` of `C++` and `C#`. Any other
character ends it, so `os.path.join` and `INF-101` are phrases. In scripts written without spaces each
character is a word, and a query looks for them in sequence.
"""

import re
import unicodedata
from functools import cache
from itertools import chain, repeat

MAX_WORD_LENGTH = 100

# Patterns use the standard library's engine: it lacks Unicode properties, but is five times faster here.
_MARK_BLOCKS = (range(0x300, 0x2100), range(0x302A, 0x309B), range(0xA800, 0xAC00), range(0xFB1E, 0xFB1F))
_UNSPACED = (
    r"\u0e00-\u0e4f\u0e5a-\u0ecf\u0eda-\u0eff"  # Thai and Lao, but for their digits
    r"\u1000-\u103f\u104a-\u108f\u109a-\u109f\u1780-\u17df\u17ea-\u17ff"  # Myanmar and Khmer, likewise
    r"\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff\uff66-\uff9f"  # kana
    r"\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # Han
    r"\u1100-\u11ff\u3130-\u318f\uac00-\ud7af"  # Hangul: spaced, but its particles join the word
)
VOICING_MARKS = "ﾞﾟ"
SPACED_LETTER = rf"[^\Wʼ{_UNSPACED}]"
_SIGNS = r"(?:(?:\+\+|#)(?![\w+#]))?"
_ASCII_WORD = re.compile(rf"(\w++{_SIGNS})", re.ASCII)

_PIECE = re.compile(r"[A-Z]{2,}+s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
# Soft hyphens, wrap hints, joiners and direction marks sit inside words; controls are no text at all.
_CONTROLS = (range(9), range(0x0E, 0x20), range(0x7F, 0xA0), range(0x202A, 0x202F), range(0x2066, 0x206A))
_INVISIBLES = "".join(map(chr, chain(*_CONTROLS))) + "\xad\u200b\u200d\u200e\u200f\u2060\ufeff\ufffe"
_INVISIBLE = re.compile(f"[{_INVISIBLES}]")
_ASCII_INVISIBLES = _INVISIBLES.encode("ascii", "ignore")
_LONG_RUN = re.compile(r"([^\w\s\x00-\x7f]{64})")
# Hebrew points, Arabic vowel marks and tatweel are optional in writing; the dot is left by case-folding İ.
_OPTIONAL_MARKS = re.compile(
    r"[\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u0652\u0656-\u065f\u0670]|(?<=i)\u0307"
)
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_SECTION_NUMBER = re.compile(r"(\n(?:(?:[^\W\d]++ )?(?:\d++|[A-Z]|[IVX]++)(?:\.\d++)*+\.|\d++(?:\.\d++)++)) ")
"""Begins with a line break, which is much quicker to search for than `^`."""
_NEVER_IN_A_WORD = bytes(b for b in range(128) if not chr(b).isalnum() and chr(b) not in "_+#")
BLANK_OUT = bytes.maketrans(_NEVER_IN_A_WORD, b" " * len(_NEVER_IN_A_WORD))
"""Translates UTF-8 so that `split` yields chunks of whole words, at their original byte offsets."""


def word_pattern(text: str) -> re.Pattern[str]:
    """The pattern that finds this text's words. The one for ASCII is three times faster, and compiles at once."""
    return _ASCII_WORD if text.isascii() else _any_word()


@cache
def word_marks() -> str:
    """The combining marks that are part of the word before them."""
    return "".join(mark for mark in map(chr, chain(*_MARK_BLOCKS)) if unicodedata.category(mark)[0] == "M")


@cache
def _any_word() -> re.Pattern[str]:
    letter, marks = SPACED_LETTER, word_marks()
    return re.compile(rf"({letter}++(?:[{marks}]++{letter}*+)*+{_SIGNS}|[^\Wʼ][{marks}{VOICING_MARKS}]*+)")


def written_words(text: str) -> list[str]:
    return word_pattern(text).findall(text)


def is_unspaced(word: str) -> bool:
    """Whether it is a character of a script that is written without spaces."""
    return not word.isascii() and re.match(f"[{_UNSPACED}]", word) is not None


def clean(text: str) -> str:
    """Text as it is stored, shown and searched: composed, and without invisible characters."""
    text = text.replace("\xa0", " ")
    if text.isascii():
        return text.encode().translate(None, _ASCII_INVISIBLES).decode()
    if len(text) < 1000:
        text = _INVISIBLE.sub("", text)
    else:  # looking for each in turn goes at the speed of memory
        for invisible in filter(text.__contains__, _INVISIBLES):
            text = text.replace(invisible, "")
    if unicodedata.is_normalized("NFC", text):
        return text
    # In pieces, because sorting a run of combining marks takes quadratic time.
    return "".join([unicodedata.normalize("NFC", piece) for piece in _LONG_RUN.split(text)])


def tidy(text: str) -> str:
    """Clean text with single spaces, and no blank lines."""
    text = clean(text).replace("\t", " ").replace("\r", "\n").replace("\f", "\n")
    text = "\n".join(filter(None, map(str.strip, text.split("\n"), repeat(" "))))
    while "  " in text:
        text = text.replace("  ", " ")
    return text.strip()


def normalize(word: str) -> str:
    """The term for a word: no letter case, no optional marks, digits 0-9. Accents stay, so the exact word can win."""
    if word.isascii():
        return word[:MAX_WORD_LENGTH].lower()
    caseless = unicodedata.normalize("NFKC", word[: 2 * MAX_WORD_LENGTH]).casefold()
    caseless = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), caseless)
    return unicodedata.normalize("NFC", _OPTIONAL_MARKS.sub("", caseless) or caseless)[:MAX_WORD_LENGTH]


def terms(text: str) -> list[str]:
    """One term for each position of a clean text."""
    return [normalize(word) for word in written_words(text)]


def name_lines(text: str) -> str:
    """Gives a heading's or a link's section number a line of its own, so that the rest can equal a query."""
    return _SECTION_NUMBER.sub(lambda number: number[1] + "\n", "\n" + text)[1:]


def pieces(word: str) -> list[str]:
    """The terms inside a name such as `snake_case`, `camelCase`, `INF101` or `C++`, each once.

    A name of two parts is also a piece of itself without the underscore, so that `pgdump` finds `pg_dump`.
    """
    if word.isdigit() or (word.isalpha() and (word.islower() or word.istitle() or word.isupper())):
        return []
    word = word[:MAX_WORD_LENGTH]
    if word.isascii():
        cased = _PIECE.findall(word)
    else:
        cased = [word[slice(*piece.span())] for piece in _PIECE.finditer("".join(map(_ascii_stand_in, word)))]
    parts = [*word.rstrip("+#").split("_"), *(piece for piece in cased if len(piece) > 1)]
    if word.strip("_").count("_") == 1:
        parts.append(word.replace("_", ""))
    whole = normalize(word)
    return [term for term in dict.fromkeys(map(normalize, parts)) if term and term != whole]


def _ascii_stand_in(character: str) -> str:
    """An ASCII character of the same class, which _PIECE can match."""
    if character.isascii():
        return character
    if character.isupper():
        return "A"
    return "0" if character.isdigit() else "a"
