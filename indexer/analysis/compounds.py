"""Tells whether a word is part of a compound, in the languages that write compounds as one word.

It goes by the shape of the two words alone. A list of the site's words would miss parts that never stand alone,
and would tell of private pages.
"""

import re
from functools import lru_cache
from os.path import commonprefix

from indexer.analysis.variants import stems, unaccented

LANGUAGES = frozenset(("da", "de", "nb", "nl", "nn", "no", "sv"))

_MIN_INNER = 4
"""Shorter words are found only at a compound's end: `Amt` in `Bürgeramt`."""
_MAX_ENDING = 3
_MIN_COMPOUND, _MAX_PART = 6, 40
_VOWEL = re.compile("[aeiouy]")
# No word ends so: `Ausweis` holds no `Eis`, nor `Passwort` an `Ort`. And none begins so.
_NO_END = re.compile(r"(?:[^aeiouy][jvw]|[bcdfgkpt][lr]|sp|[cq])$")
_NO_START = re.compile(r"(?:e?[ns]|er?)?[^aeiouy]*$|([^aeiouyns])\1")
_NO_END_BEFORE_VOWEL = re.compile(r"(?:[bcfjkpqvw]|st)$")
"""Stricter, for the shortest words: `Karten` holds no `Art`."""
_PREFIXES = re.compile("(?:un|ver|ent|ont|zer|be|er|ge|auf|aus|an|ab|zu){1,3}")
_NOUN_ENDING = re.compile("(?<=...)(?:ern|e[nrst]?|[ans]|[ao]r)$")
_DUTCH_END = re.compile(r"(?<=([aeou]))\1.$|[sf]$")
"""It changes in the plural: `straat`, `straten`; `huis`, `huizen`."""
_DOUBLES = re.compile(r"(.)\1")
# What follows a word in its own forms and derivations, which are no compounds: `Steuerungen`.
_SUFFIXES = re.compile(
    r"(?:e|en|er|s|ung|ing|ning|lich|lijk|lig|ig|isch|isk|heit|heid|heden|het|keit|schaft|schap|skap|skab|bar|baar"
    r"|sam|zaam|haft|los|loos|chen|lein|t?je|in|inn|ier|eer|end|nis|ion|it|at|iv|al|ist|em|es|ste|te|ern|de|na"
    r"|arna|orna|ene|et|ne){1,4}"
)
# Grammar words and suffixes, which end many words by chance.
_NO_PARTS = frozenset(
    """
    aber alle als auch auf aus bei das dass dem den der des die ein eine einem einen einer eines hat ich ihr ist kann
    man mehr mit nach nicht noch nur oder sein sich sie sind uber und vom von vor war was wenn wer werden wie wir wird
    zum zur aan dan dat een het hoe ook met naar niet van voor wat zijn att det ett for har med och som til till var
    the and gen ten ter ver end ende enden ung ing lich lijk heit heid keit schaft schap
    """.split()  # noqa: SIM905
)


@lru_cache(maxsize=1 << 10)
def core(word: str, language: str) -> str:
    """The letters that all compounds with a word have, without accents. Empty if it is never looked for in any."""
    plain = unaccented(word)
    if (
        language not in LANGUAGES
        or not 3 <= len(plain) <= _MAX_PART
        or not plain.isalpha()
        or plain in _NO_PARTS
    ):
        return ""
    steady = _DUTCH_END.sub("", plain) if language == "nl" else plain
    shared = commonprefix([steady, _linking_form(plain), *stems(word, language)])  # noqa: RUF071 (no paths)
    return shared if len(shared) >= 3 else plain


def may_be_compound(term: str, language: str) -> bool:
    return language in LANGUAGES and len(term) >= _MIN_COMPOUND and term.isalpha()


def is_part(word: str, compound: str, language: str) -> bool:
    """Whether a compound has the word: in any form at its end, or with or without a last `e` further in."""
    whole, letters = unaccented(compound), core(word, language)
    if not (letters and may_be_compound(whole, language)):
        return False
    plain = unaccented(word)
    inner = {each for each in (plain, _linking_form(plain)) if len(each) >= _MIN_INNER}
    if len(word) < _MIN_INNER and word not in compound:  # `Gerät` holds no `Rat`
        return False
    start = -1
    while (start := whole.find(letters, start + 1)) >= 0:
        before, rest = whole[:start], whole[start:]
        if before and not _may_precede(before, word):
            continue
        if before and _is_form(rest, word, language):
            return True
        if any(rest.startswith(each) and _may_follow(rest[len(each) :]) for each in inner):
            return True
    return False


def _is_form(text: str, word: str, language: str) -> bool:
    """Whether they differ only as a noun's forms do. A stem alone is too short: `Dienst` would be in `Medien`."""
    if len(text) > len(word) + _MAX_ENDING or stems(text, language).isdisjoint(stems(word, language)):
        return False
    return _single_letters(text).startswith(_single_letters(_NOUN_ENDING.sub("", unaccented(word))))


def _single_letters(text: str) -> str:
    """Undoes what _DUTCH_END describes."""
    return _DOUBLES.sub(r"\1", text).replace("z", "s").replace("v", "f")


def _linking_form(word: str) -> str:
    """`Schule` is `Schul` in `Schulbus`."""
    return shorter if len(shorter := re.sub("en?$", "", word)) >= _MIN_INNER else word


def _may_precede(text: str, word: str) -> bool:
    if len(word) < _MIN_INNER and _VOWEL.match(word) and _NO_END_BEFORE_VOWEL.search(text):
        return False
    return (
        len(text) >= 3
        and bool(_VOWEL.search(text))
        and not (_NO_END.search(text) or _PREFIXES.fullmatch(text))
    )


def _may_follow(text: str) -> bool:
    return len(text) >= 3 and not _NO_START.match(text) and not _SUFFIXES.fullmatch(text)
