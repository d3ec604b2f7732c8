"""Puts together words that are set with space between their letters, which PDFium reads as `O P E N D A Y`."""

import re
from statistics import median_low

from pypdfium2 import PdfTextPage, raw

_PIECE = r"(?:[^\W\d_][^\W\da-z_]{0,2}|\S)"
"""A character, or a few capitals that kerning has drawn together."""
_RUN = re.compile(rf"(?<!\S){_PIECE}(?: {_PIECE}(?!\S)){{2,}}")
_LEAST_CAPITALS, _LEAST_LETTERS = 3, 5
_WIDEST_SPACING = 0.8
"""Of a letter's height. Letters that stand further apart are cells of a table."""
_WORD_SPACE = 0.14
"""Of a letter's height. A gap that is so much wider than the usual one ends a word."""


def without_letter_spacing(page: PdfTextPage, text: str, start: int, stop: int) -> str:
    """A part of the page's text, without the spaces that PDFium has put inside words."""
    # PDFium counts in UTF-16.
    is_plain = len(text.encode("utf-16-le")) == 2 * len(text)

    def joined(run: re.Match[str]) -> str:
        pieces = run[0].split(" ")
        letters = sum(len(piece) == 1 and piece.isalpha() for piece in pieces)
        if letters < (_LEAST_CAPITALS if run[0].isupper() else _LEAST_LETTERS) or 2 * letters <= len(pieces):
            return run[0]
        spaces = [start + run.start() + space.start() for space in re.finditer(" ", run[0])]
        gaps = [_gap(page, at if is_plain else len(text[:at].encode("utf-16-le")) // 2) for at in spaces]
        usual = median_low(gaps)
        widest = usual + _WORD_SPACE if usual <= _WIDEST_SPACING else float("-inf")
        rest = (piece if gap <= widest else f" {piece}" for gap, piece in zip(gaps, pieces[1:], strict=True))
        return pieces[0] + "".join(rest)

    return _RUN.sub(joined, text[start:stop])


def _gap(page: PdfTextPage, at: int) -> float:
    """The width of a space, in letter heights. It is endless if the file itself has a space there."""
    before, space, after = (raw.FPDFText_GetCharIndexFromTextIndex(page, at + step) for step in (-1, 0, 1))
    if min(before, space, after) < 0 or raw.FPDFText_IsGenerated(page, space) != 1:
        return float("inf")
    (left, bottom, right, top), (next_left, next_bottom, next_right, next_top) = (
        page.get_charbox(index, loose=True) for index in (before, after)
    )
    if abs(next_bottom - bottom) > abs(next_left - left):  # the line runs up or down the page
        return float(max(next_bottom - top, bottom - next_top) / max(right - left, 0.01))
    return float(max(next_left - right, left - next_right) / max(top - bottom, 0.01))
