"""Writes the text fragment by which a browser scrolls to a passage (wicg.github.io/scroll-to-text-fragment).

A browser takes the first place in the whole page that has the text, within one block and in whole words.
If there is none, it goes to the anchor.
"""

import re

_ENOUGH = 48
"""Characters that are unlikely to stand twice in a page."""
_TELLING = 24
# Browsers find the words of Chinese or Thai by a dictionary, so only spaces and punctuation are safe places to cut.
_PAUSE = re.compile("[ ，、；。]")
_SIGN = re.compile(r"[^\w .]+", re.ASCII)


def text_fragment(passage: str) -> str:
    """For whole words of a page, with a line for each block."""
    lines = passage.split("\n")
    line = lines[0] if len(lines[0]) >= _ENOUGH else max(lines, key=len)
    if pause := _PAUSE.search(line, _ENOUGH if line.isascii() else _ENOUGH // 2):
        line = line[: pause.start()]
    elif len(line) < _TELLING and len(lines) > 1:  # the cells of a table, say
        return f":~:text={_escaped(lines[0])},-{_escaped(lines[1])}"
    return f":~:text={_escaped(line)}"


def _escaped(text: str) -> str:
    """Unlike `urllib.parse.quote`, it escapes the hyphen, which has a meaning here."""
    return _SIGN.sub(_percent_encoded, text).replace(" ", "%20")


def _percent_encoded(signs: re.Match[str]) -> str:
    return "%" + signs[0].encode().hex("%").upper()
