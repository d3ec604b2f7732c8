"""Finds the acronyms that a page explains, such as "Human Resources (HR)", and those that its title suggests."""

import re
from collections.abc import Iterator, Sequence

from indexer.analysis.words import normalize, terms, written_words

MAX_LETTERS = 8
_MAX_DEFINITIONS = 200
_BRACKETS = re.compile(r"\(([^()\n]{2,100})\)")
_TITLE_PARTS = re.compile(r"\s[-–—|·»]\s|[:|(),]")
_CLAUSE_END = re.compile(r"[.:;!?()\n]")
_LONGEST_SKIPPED = 3
"""Words of up to so many letters, such as "of" and "and", need have no letter in the acronym."""

Acronym = tuple[str, tuple[str, ...]]
"""Its term, and the terms of what it stands for."""


def defined_acronyms(text: str) -> set[Acronym]:
    """Those that stand in brackets after their words, or the other way round."""
    found: set[Acronym] = set()
    for brackets in _BRACKETS.finditer(text):
        inside, start = brackets[1], brackets.start()
        if _is_acronym(inside):
            short, long = inside, _CLAUSE_END.split(text[max(0, start - 150) : start])[-1]
        elif " " in inside and text[start - 1 : start] == " " and text[start - 2 : start - 1].isupper():
            short, long = text[max(0, start - MAX_LETTERS - 2) : start].split()[-1], inside
        else:
            continue
        if _is_acronym(short):
            letters = normalize(short.removesuffix("s"))
            if words := _spelling(letters, terms(long)):
                found.add((letters, words))
        if len(found) == _MAX_DEFINITIONS:
            break
    return found


def _is_acronym(text: str) -> bool:
    letters = text.removesuffix("s")
    has_case = all(letter.isupper() or letter.islower() for letter in letters)
    return 2 <= len(letters) <= MAX_LETTERS and has_case and sum(map(str.isupper, letters)) >= 2


def _spelling(letters: str, words: Sequence[str]) -> tuple[str, ...]:
    """The fewest last words whose beginnings spell the letters; none if there are no such words."""
    for count in range(2, min(len(words), 2 * len(letters)) + 1):
        last = words[-count:]
        if last[0][0] == letters[0] and letters not in last and _spells(letters, last):
            return tuple(last)
    return ()


def _spells(letters: str, words: Sequence[str]) -> bool:
    """Each word gives its first letter or two, or none if it is short."""
    if not (letters and words):
        return not (letters or words)
    word, rest = words[0], words[1:]
    if any(word.startswith(letters[:n]) and _spells(letters[n:], rest) for n in (1, 2)):
        return True
    return len(word) <= _LONGEST_SKIPPED and _spells(letters, rest)


def title_acronyms(title: str) -> Iterator[Acronym]:
    """The initials of each part of a title that is written like a name: "Office of Student Life" gives OSL."""
    for part in _TITLE_PARTS.split(title):
        words = written_words(part)
        capitals = [word for word in words if word[0].isupper()]
        is_name = all(word.isalpha() and (word.istitle() or len(word) <= _LONGEST_SKIPPED) for word in words)
        if is_name and 2 <= len(capitals) <= 5 and len(words) <= 7:
            yield "".join(terms("".join(word[0] for word in capitals))), tuple(terms(part))
