"""Detects the language of a page that declares none, from its prose. Code and lists of names would mislead."""

import re
from collections.abc import Iterator

from msgspec.structs import replace
from turbohtml.detect import detect_language

from indexer.extract.metadata import declared_language
from indexer.model.content import Content

_SAMPLE = 500
"""In characters."""
_LINES = 40
_PROSE_SHARE = 0.7
"""Of a line's words, at least so many are plain ones."""
_PLAIN_WORD = re.compile(r" ([(\"']?+[A-Za-z][a-z]*+(?:['-][A-Za-z]?[a-z]++)?+[)\"']?+[.,;:!?]?+)(?= )")
"""Between spaces."""
_LATIN_WORD = re.compile(r"[A-Za-z]+")
_ENGLISH = frozenset(("the", "and", "that", "this", "with", "which", "from", "when", "you"))
"""Words that are frequent in English, and exist in hardly any other language."""


def with_detected_language(content: Content) -> Content:
    """Leaves the language empty if in doubt."""
    lines = [line for passage in content.passages[:20] for line in _middle(passage.text).split("\n")]
    lines += _middle(content.unquoted).splitlines()
    sample = _sample([*_of_main_script(sorted(lines, key=len, reverse=True)[:_LINES]), content.title])
    words = sample.lower().split()
    # The detector takes as long as parsing the page, and most pages that declare nothing are plainly English.
    english = sum(map(_ENGLISH.__contains__, words))
    if english >= max(2, len(words) / 12):
        return replace(content, language="en")
    match = detect_language(sample)
    # It is confident of nonsense too, such as a list of class names; prose has short words.
    short = [word for word in sample.split() if len(word) < 4 and word.isalpha() and word.islower()]
    is_prose = match.script != "Latin" or (len(set(short)) >= 3 and len(short) >= len(words) / 8)
    has_sentences = is_prose or (sample.count(". ") > 1 and not english)
    if (english > 1 or not has_sentences) and sample.isascii() and match.language != "eng":
        # Technical English is full of words that look Latin or French.
        return replace(content, language="", language_guessed=True)
    language = declared_language(match.language) if match.confidence >= (0.4 if is_prose else 0.9) else ""
    is_certain = is_prose and match.confidence >= 0.9 and (english < 2 or match.language == "eng")
    # What looks like Latin is mostly "lorem ipsum" in an example.
    return replace(content, language=language, language_guessed=not is_certain or language == "la")


def _middle(text: str) -> str:
    start = max(0, len(text) // 2 - 4 * _SAMPLE)
    return text[start : start + 8 * _SAMPLE]


def _of_main_script(lines: list[str]) -> list[str]:
    """If most text is in another script than Latin, only that. An English quotation may be the longest line."""
    if all(map(str.isascii, lines)):
        return lines
    # A Chinese character has two bytes more than a Latin letter, and says at least twice as much.
    extra = [len(line.encode()) - len(line) for line in lines]
    other = {line: more for line, more in zip(lines, extra, strict=True) if 2 * more > len(line)}
    if sum(other.values()) <= sum(len(line) for line in lines if line not in other):
        return lines
    return [_LATIN_WORD.sub(" ", line) for line in other]


def _sample(lines: list[str]) -> str:
    """The plain words of the first lines that are prose."""
    sample = ""
    for line in _prose(lines):
        if len(sample := f"{sample} {line}") >= _SAMPLE:
            break
    return sample[:_SAMPLE]


def _prose(lines: list[str]) -> Iterator[str]:
    for line in dict.fromkeys(lines):
        words = line[:_SAMPLE].split()
        plain = _PLAIN_WORD.findall(f" {' '.join(words)} ") if line.isascii() else [*filter(_is_plain, words)]
        if len(plain) >= _PROSE_SHARE * len(words):
            yield " ".join(plain)


def _is_plain(word: str) -> bool:
    if word.isascii():
        return _PLAIN_WORD.match(f" {word} ") is not None
    return any(letter.isalpha() and not letter.isascii() for letter in word)
