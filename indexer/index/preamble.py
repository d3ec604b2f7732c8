"""Finds the lines at the top of a body that say nothing new: the title again, what precedes it, the contents."""

import re
from functools import lru_cache

from indexer.analysis.words import name_lines, terms

_LINES_BEFORE_TITLE = 8
_LONGEST_LABEL = 120
_LOOKED_AT = 8000
"""Characters at the top of the body."""
_SEPARATOR = re.compile(r" [-–—|·•»›:]+ ")
_SENTENCE_ENDS = tuple(".!?。！？।")


def preamble(title: str, headings: str, body: str) -> str:
    """The start of the body that no snippet should show, up to and with a line end."""
    lines = body[:_LOOKED_AT].split("\n")
    names = {_key(name) for name in (title, *title_parts(title), *title.split(": "))} - {""}
    count = 0
    for number, line in enumerate(lines[:_LINES_BEFORE_TITLE], 1):
        if len(line) <= len(title) + _LONGEST_LABEL and _key(line) in names:
            count = number
            names = {_key(title), _key(line)}  # the site's name may be the text of a later line
        elif len(line) > _LONGEST_LABEL or line.endswith(_SENTENCE_ENDS):
            break
    length = sum(map(len, lines[:count])) + count
    # A table of contents is headings that come again, perhaps under a label of its own.
    known, end = set(headings.split("\n")), length
    for number, line in enumerate(lines[count:]):
        end += len(line) + 1
        if line in known and body.find(f"\n{line}\n", end - 1) >= 0:
            length = end
        elif number or len(line) > _LONGEST_LABEL // 4:
            break
    return body[:length]


def title_parts(title: str) -> list[str]:
    """A title often adds the names of its site and section to the page's own."""
    return _SEPARATOR.split(title)


@lru_cache(maxsize=256)
def _key(name: str) -> str:
    """Its words, without a section number."""
    return " ".join(terms(name_lines(name).rpartition("\n")[2]))
