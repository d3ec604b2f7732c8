"""The rules for words that are written both as one and as several: Wi-Fi, CS 101, health care, phone numbers.

They read only the words. An index helps to rule spellings out, and never adds one: so pages that a searcher
may not see change nothing.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

from indexer.analysis.gaps import tie
from indexer.analysis.variants import stems
from indexer.analysis.words import is_unspaced

PartMatch: TypeAlias = Literal["tied", "spaced", "exact", "stem"]
Part: TypeAlias = tuple[str, PartMatch]
"""What to look up for one word of a spelling, and how: see `indexer.query.tree.Form`."""
MayOccur: TypeAlias = Callable[[Sequence[Part]], bool]
"""False if no page has these parts in turn. It may be true though none has."""

SAME_WORD, LIKELY_SAME_WORD = 0.8, 0.5
"""The weights of a spelling: the second is for letters that only a space parts."""
MAX_LETTERS = 40
_MAX_TIED_PARTS = 4
_MIN_INFLECTED = 3
"""A shorter last part is matched only as it is."""
_PHONE_DIGITS = range(6, 16)
_MAX_GROUPS = 6
_RUNS = re.compile(r"[0-9]+|[^0-9]+")
_NO_VOWEL = re.compile("[b-df-hj-np-tv-xz]{3}")
# With a space, these are words of a sentence and no parts of a longer word: "are as", "not able", "be an".
_FUNCTION_WORDS = frozenset(
    """
    a all am an and any are as at be but by can did do for had has he her him his how if in is it its ll me my no
    nor not now of on or our re she so than that the them then this to too us ve was we were who with you
    """.split()  # noqa: SIM905
)
_PARTICLES = frozenset(("in", "on", "up"))
"""They do end words: "log in", "add on"."""
_NOT_CONTRACTIONS = frozenset(("hell", "ill", "shed", "shell", "wed", "well", "were"))
"""Words of their own, which have nothing to do with "he'll" or "we're"."""


class Spelling(NamedTuple):
    words: tuple[str, ...]
    parts: tuple[Part, ...]
    weight: float


def may_join(words: Sequence[str]) -> bool:
    """Whether the parts of something like `Wi-Fi` may also be written as one word. `1.5` is not `15`."""
    whole = "".join(words)
    if len(whole) > MAX_LETTERS or whole in _NOT_CONTRACTIONS or any(map(is_unspaced, words)):
        return False
    if whole.isdigit():
        return _is_grouped(words)
    return not any(one[-1].isdigit() and other[0].isdigit() for one, other in pairwise(words))


def may_stand_apart(word: str, following: str) -> bool:
    """Whether two words with a space between them may be the parts of one. Any letters may begin a code: IT 101."""
    if len(following) > 1 and following[:2].isdigit():
        return True
    return word not in _FUNCTION_WORDS and (following not in _FUNCTION_WORDS or following in _PARTICLES)


def may_be_inflected(words: Sequence[str]) -> bool:
    """Whether the words, once joined, may take other endings. Not if the last is an ending: `vitamin e`."""
    whole = "".join(words)
    before_last = len(whole) - len(words[-1])
    return len(words[-1]) >= _MIN_INFLECTED and all(len(stem) > before_last for stem in stems(whole, "en"))


def _is_grouped(groups: Sequence[str]) -> bool:
    """Whether groups of digits are the thousands of a number, or look like a phone number."""
    digits = sum(map(len, groups))
    if digits in _PHONE_DIGITS:
        return (
            len(groups) <= _MAX_GROUPS
            and all(len(group) > 1 for group in groups[2:-1])
            and _ends_well(groups)
        )
    return digits > 4 and len(groups[0]) <= 3 and all(len(group) == 3 for group in groups[1:])


def _ends_well(groups: Sequence[str]) -> bool:
    """Only a number as long as an ISBN ends in a single digit."""
    return len(groups[-1]) > 1 or sum(map(len, groups)) >= 10


def splits(word: str, may_occur: MayOccur) -> Iterator[Spelling]:
    """The ways to write a word as several. `may_occur` rules out those that begin with some parts."""
    if len(word) > MAX_LETTERS or word in _NOT_CONTRACTIONS or "_" in word:
        return
    if word.isdigit():
        yield from _number_splits(word, (), may_occur) if len(word) > 4 else ()
        return
    words: tuple[str, ...]
    if _NO_VOWEL.fullmatch(word):  # an abbreviation, which may have both a dot and a space: "Ph. D."
        for words in ((word[:1], word[1:]), (word[:2], word[2:])):
            if may_occur(parts := tuple[Part, ...]((each, "exact") for each in words)):
                yield Spelling(words, parts, SAME_WORD)
    for words, weight in _spaced_splits(word):
        if may_occur(parts := (*((each, "spaced") for each in words[:-1]), _last_part(words[-1]))):
            yield Spelling(words, parts, weight)
    for cut in range(1, len(word)):
        for words, parts in _tied_splits((word[:cut],), (), word[cut:], may_occur):
            if may_join(words) and not (len(words) == 2 and _NO_VOWEL.fullmatch(word)):
                yield Spelling(words, parts, SAME_WORD)


def _last_part(text: str) -> Part:
    return text, "stem" if len(text) >= _MIN_INFLECTED else "exact"


def _spaced_splits(word: str) -> Iterator[tuple[tuple[str, ...], float]]:
    """The splits that may have spaces, and their weights."""
    if not any(map(str.isdigit, word)):
        halves = ((word[:cut], word[cut:]) for cut in range(2, len(word) - 1))
        for head, tail in halves:
            # Two last letters are mostly an ending, but not in "Wi Fi", "set up" or the Persian plural.
            is_word = len(tail) > 2 or len(head) == 2 or tail in _PARTICLES or not tail.isascii()
            if is_word and may_stand_apart(head, tail):
                yield (head, tail), LIKELY_SAME_WORD
        return
    runs = tuple(_RUNS.findall(word))
    halves = (("".join(runs[:cut]), "".join(runs[cut:])) for cut in range(1, len(runs)))
    for words in [*halves, runs] if len(runs) > 2 else halves:
        if may_stand_apart(*words[:2]):
            yield words, SAME_WORD


def _tied_splits(
    words: tuple[str, ...], marks: tuple[Part, ...], rest: str, may_occur: MayOccur
) -> Iterator[tuple[tuple[str, ...], tuple[Part, ...]]]:
    """The ways to go on after `words`: up to _MAX_TIED_PARTS in all, or any number of single letters.

    `marks` are the ties between `words`.
    """
    has_room = len(words) < _MAX_TIED_PARTS
    if not has_room and len(words) < sum(map(len, words)):
        return
    # A tie names two letters of the next word, so all words of two letters or more share one.
    for cuts in (range(1, 2), range(2, len(rest) + 1)) if has_room else (range(1, 2),):
        if cuts and may_occur(longer := (*marks, (tie(words[-1], rest[: cuts[0]]), "tied"))):
            for cut in cuts:
                if cut < len(rest):
                    yield from _tied_splits((*words, rest[:cut]), longer, rest[cut:], may_occur)
                elif may_occur(whole := (*longer, _last_part(rest))):
                    yield (*words, rest), whole


def _number_splits(rest: str, groups: tuple[str, ...], may_occur: MayOccur) -> Iterator[Spelling]:
    """Anything may stand between the groups, as in "(020) 7946-0321"."""
    for cut in range(1 if len(groups) < 2 or len(rest) == 1 else 2, len(rest) + bool(groups)):
        longer, left = (*groups, rest[:cut]), rest[cut:]
        parts: tuple[Part, ...] = tuple((group, "exact") for group in longer)
        if left and len(longer) < _MAX_GROUPS and may_occur(parts):
            yield from _number_splits(left, longer, may_occur)
        elif not left and _is_grouped(longer) and may_occur(parts):
            yield Spelling(longer, parts, SAME_WORD)


def is_number(parts: Sequence[Part]) -> bool:
    """Whether these are several groups of digits."""
    return len(parts) > 1 and all(text.isdigit() for text, _ in parts)


def possible_parts(word: str) -> set[Part]:
    """All the parts that `splits` may ask about, for an index that looks them up in one go."""
    if len(word) > MAX_LETTERS:
        return set()
    found: set[Part] = set()
    for start in range(len(word)):
        found.add(_last_part(word[start:]))
        for stop in range(start + 1, len(word)):
            text = word[start:stop]
            found.update((tie(text, word[stop : stop + size]), "tied") for size in (1, 2))
            if not (start and word.isalpha()):
                found.update([(text, "exact"), (text, "spaced")])
        found.add((word[start:], "exact"))
    return found
