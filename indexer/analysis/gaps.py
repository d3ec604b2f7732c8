"""Tells what stands between two words: a sign that ties them into one, a space, or something that parts them.

The index marks ties and stops, so that `wifi` can find "Wi-Fi" while `areas` does not find "are as".
"""

from enum import IntEnum

from indexer.analysis.variants import unaccented

TIES = "-'./&‐‑–’‘ʼ´`·\u200c"
"""Hyphens, apostrophes, the signs of `Ph.D.`, `I/O` and `R&D`, and the Persian half-space."""
STOP = "."
"""The mark on a word that a stop follows."""


class Gap(IntEnum):
    SPACE = 0
    TIE = 1
    STOP = 2
    """A line end, or any other punctuation."""


_GAPS = dict.fromkeys(TIES, Gap.TIE) | dict.fromkeys(["", " ", "\u2009", "\u202f"], Gap.SPACE)


def gap_of(between: str) -> Gap:
    return _GAPS.get(between, Gap.STOP)


def marks_unless_spaced(term: str, following: str) -> tuple[str, str]:
    """A term with neither mark has only a space between it and the following one."""
    return STOP, tie(term, following)


def tie(term: str, following: str) -> str:
    """The mark on a term that is tied to the following one: `e-ma` in "e-mail".

    With the next two letters in it, few other words have a split whose mark exists. The rest of the following
    term is left out, since its ending may vary.
    """
    return f"{unaccented(term)}-{unaccented(following)[:2]}"
