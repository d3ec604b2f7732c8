"""Finds the acronyms that a page explains, such as "Human Resources (HR)", and those that its title suggests."""

import re
from collections.abc import Iterator, Sequence

from indexer.analysis.words import normalize, terms, written_words

MAX_LETTERS = 8
_LONGEST_NAME = 5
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
    return 2 <= len(letters) <= MAX_LETTERS and sum(map(str.isupper, letters)) >= 2 and _has_case(letters)


def _has_case(word: str) -> bool:
    return all(letter.isupper() or letter.islower() for letter in word)


def _spelling(letters: str, words: Sequence[str]) -> tuple[str, ...]:
    """The fewest last words that spell the letters; none if there are no such words.

    Each word gives its first letter or two, or none if it is short.
    """
    end = len(letters)
    places = {end}  # from which the words so far spell the letters to their end
    for count, word in enumerate(reversed(words[-2 * end :]), 1):
        skipped = places - {end} if len(word) <= _LONGEST_SKIPPED else set()
        given = {at - n for at in places for n in (1, 2) if n <= at and word.startswith(letters[at - n : at])}
        if word == letters or not (places := given | skipped):
            break
        if count > 1 and 0 in places and word[0] == letters[0]:
            return tuple(words[-count:])
    return ()


def title_acronyms(title: str) -> Iterator[Acronym]:
    """The initials of each short part of a title, with and without its small words: OOSL and OSL for "Office of
    Student Life"."""
    for part in _TITLE_PARTS.split(title):
        written = written_words(part)
        if len(written) <= _LONGEST_NAME and all(map(_has_case, written)):
            main = [word for word in written if len(word) > _LONGEST_SKIPPED or word[0].isupper()]
            for initials in dict.fromkeys("".join(word[0] for word in each) for each in (written, main)):
                if len(initials) > 1:
                    yield normalize(initials), tuple(map(normalize, written))
