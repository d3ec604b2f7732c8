"""Joins words that a hyphen breaks at the end of a line.

The hyphen may be the printer's, as in `refur-bishment`, or the word's own, as in `wheelchair-accessible`. Where the
rest of the document does not tell which, the word is shown joined, and is found both ways.
"""

import re
from collections.abc import Sequence

from indexer.analysis.words import clean

BREAK = "\ufffe"
"""Stands for the hyphen and the line end. PDFium writes it."""
_BROKEN_WORD = re.compile(rf"(?<![\w-])[\w-]++(?:{BREAK}[\w-]++)+")
_WHOLE_WORD = re.compile(rf"[\w{BREAK}-]+")


def join_broken_words(texts: Sequence[str]) -> tuple[list[str], str]:
    """Takes a document's pages. Returns them, and the other readings of the words in doubt, one a line."""
    if not any(BREAK in text for text in texts):
        return list(texts), ""
    chunks = {chunk for text in texts for chunk in text.lower().split()}
    known = set(_WHOLE_WORD.findall(" ".join(chunks)))
    doubtful: list[str] = []

    def joined(word: re.Match[str]) -> str:
        welded, hyphenated = word[0].replace(BREAK, ""), word[0].replace(BREAK, "-")
        if hyphenated.lower() in known:
            return hyphenated
        if welded.lower() in known:
            return welded
        if _is_compound(word[0].split(BREAK)):
            return hyphenated
        doubtful.append(hyphenated)
        return welded

    return [_BROKEN_WORD.sub(joined, text) for text in texts], clean("\n".join(doubtful))


def _is_compound(parts: list[str]) -> bool:
    """Printers leave no single letter on a line, and rarely break a name, a number or a word that has a hyphen."""
    first, second = parts[:2]
    starts_name = second[0].isupper() and not (first.isupper() and second.isupper())
    return starts_name or any(len(part) == 1 or "-" in part or part.isdigit() for part in parts)
