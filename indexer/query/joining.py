"""The forms in which several words of one clause are written as one: `Wi-Fi` as "wifi", `"CS 101"` as "CS101"."""

from collections.abc import Iterator, Sequence

from indexer.analysis.gaps import Gap, gap_of
from indexer.analysis.joining import SAME_WORD, may_be_inflected, may_join, may_stand_apart
from indexer.analysis.words import word_pattern
from indexer.query.tree import Form, Match

_MAX_WORDS = 12
"""A longer phrase was pasted, so it is spelled as its page spells it."""


def joined_forms(text: str, typed: Form) -> Iterator[Form]:
    """`typed` is the form of the text. All its words are joined, or all of one run of them, or two of a run."""
    words = typed.words
    if not 1 < len(words) <= _MAX_WORDS:
        return
    gaps = word_pattern(text).split(text)[2:-1:2]
    runs: dict[tuple[int, int], None] = {}
    start = 0
    for place, gap in enumerate(gaps):
        if _is_joint(words[place], gap, words[place + 1]):
            runs[place, place + 2] = None
        else:
            runs[start, place + 1], start = None, place + 1
    runs[start, len(words)] = None
    for start, stop in runs:
        if stop - start > 1 and may_join(words[start:stop]):
            yield joined(typed, start, stop, SAME_WORD)


def _is_joint(word: str, gap: str, following: str) -> bool:
    if word.isdigit() and following.isdigit():
        return True
    if gap_of(gap) is Gap.SPACE:
        return word[-1].isdigit() != following[0].isdigit() and may_stand_apart(word, following)
    return gap_of(gap) is Gap.TIE


def joined(form: Form, start: int, stop: int, weight: float) -> Form:
    """The form with some of its words as one. Only a number is split again, since its groups may be others."""
    whole, words = "".join(form.words[start:stop]), form.words
    matches: list[Match] = [form.match_at(place) for place in range(len(words))]
    own = _joined_match(matches[start:stop], words[start:stop])
    spelled = (*words[:start], whole, *words[stop:])
    return Form(spelled, form.match, weight, whole.isdigit(), (*matches[:start], own, *matches[stop:]))


def _joined_match(matches: Sequence[Match], words: Sequence[str]) -> Match:
    if matches[0] == "part":
        return "part"
    return "exact" if matches[-1] == "word" and not may_be_inflected(words) else matches[-1]
