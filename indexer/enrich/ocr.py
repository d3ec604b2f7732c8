"""Reads one scanned page in its own language, which a first reading shows.

English data alone loses every German word with an umlaut. Many languages at once take twice the time, and lose accents.
"""

from typing import NamedTuple

from indexer.enrich.tesseract import Reading, Tesseract
from indexer.errors import UnreadableError
from indexer.extract.formats.hyphens import BREAK
from indexer.extract.language import with_detected_language
from indexer.extract.metadata import three_letters
from indexer.model.content import Content, Passage

_SURE = 85
"""A reading with less confidence may have taken the page for another script."""
_ENGLISH = "eng"
_OTHER_NAMES = {"cmn": "chi_sim", "nob": "nor", "pes": "fas"}
"""Tesseract's names, where they are not those of ISO 639-3."""
_BY_SCRIPT = {
    "Cyrillic": ("rus", "ukr", "bul", "srp", "bel", "mkd", "kaz"),
    "Han": ("chi_sim", "chi_tra", "jpn"),
    **dict.fromkeys(("Japanese", "Katakana", "Hiragana"), ("jpn",)),
    **dict.fromkeys(("Korean", "Hangul"), ("kor",)),
    "Arabic": ("ara", "fas", "urd"),
    "Hebrew": ("heb", "yid"),
    "Devanagari": ("hin", "mar", "nep"),
    "Greek": ("ell",),
    "Thai": ("tha",),
    "Bengali": ("ben",),
    "Tamil": ("tam",),
    "Telugu": ("tel",),
    "Kannada": ("kan",),
    "Malayalam": ("mal",),
}
"""The languages of each script but Latin, the commonest first."""
_NOT_LATIN = frozenset(language for languages in _BY_SCRIPT.values() for language in languages)


class Recognized(NamedTuple):
    text: str
    language: str
    """The one that it was read in."""
    lacking: str
    """The one that it seems to be in, if its data is not installed."""


def tesseract_name(language: str) -> str:
    """Takes a code such as `de`."""
    code = three_letters(language)
    return _OTHER_NAMES.get(code, code)


def recognize(tesseract: Tesseract, picture: bytes, guess: str) -> Recognized:
    """A right guess at the language saves a reading. It runs in a worker process."""
    has = tesseract.languages
    latin = next((each for each in (guess, _ENGLISH, *has) if each in has and each not in _NOT_LATIN), has[0])
    language = guess if guess in has else latin
    reading = _read(tesseract, picture, language)
    if reading.confidence < _SURE and tesseract.turns_pages and (script := tesseract.script(picture)):
        wanted = _BY_SCRIPT.get(script, (latin,))
        if not (usable := [each for each in wanted if each in has]):
            return Recognized(reading.text, language, wanted[0])
        if (
            language not in usable
            and (other := _read(tesseract, picture, usable[0])).confidence > reading.confidence
        ):
            language, reading = usable[0], other
    found = _language_of(reading.text)
    if not found or found[:3] == language[:3]:
        return Recognized(reading.text, language, "")
    if not (usable := [each for each in has if each[:3] == found[:3]]):
        return Recognized(reading.text, language, found)
    other = _read(tesseract, picture, usable[0])
    # It is about as confident of `fur` as of `für`, so only a clear loss shows that the language was mistaken.
    is_worse = other.confidence < reading.confidence - 5
    return Recognized(reading.text, language, "") if is_worse else Recognized(other.text, usable[0], "")


def _read(tesseract: Tesseract, picture: bytes, language: str) -> Reading:
    """Texts in other scripts have names in Latin letters. Only reading tells the two kinds of Chinese apart."""
    others = [each for each in tesseract.languages if each[:3] == language[:3] == "chi"]
    if language in _NOT_LATIN and _ENGLISH in tesseract.languages:
        others.append(_ENGLISH)
    languages = "+".join(dict.fromkeys([language, *others]))
    try:
        return tesseract.read(picture, languages)
    except UnreadableError:
        tesseract.check(languages)
        raise


def _language_of(text: str) -> str:
    """Empty if in doubt."""
    content = with_detected_language(Content("", passages=(Passage("", text.replace(BREAK, "")),)))
    return "" if content.language == "la" else tesseract_name(content.language)
