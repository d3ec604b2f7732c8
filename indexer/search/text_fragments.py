"""Writes the text fragment by which a browser scrolls to a passage (wicg.github.io/scroll-to-text-fragment).

A browser takes the first place in the whole page that has the text, within one block and in whole words.
If there is none, it goes to the anchor.
"""

import re
from string import ascii_letters, digits

_ENOUGH = 56
"""Bytes that are unlikely to stand twice in a page."""
# Browsers find the words of Chinese or Thai by a dictionary, so only spaces and punctuation are safe places to cut.
_PAUSE = re.compile("[ ，、；。]")
_SAFE = f"{ascii_letters}{digits}_.%".encode()
_ESCAPES = [(bytes([code]), b"%%%02X" % code) for code in range(256)]


def text_fragment(passage: str) -> str:
    """For whole words of a page, with a line for each block."""
    line, _, rest = passage.partition("\n")
    opening = _opening(line, _ENOUGH)
    if opening != line or not rest or line[-1] in ".。":
        return f":~:text={_escaped(opening)}"
    # A heading or a table's cell may well stand twice, but seldom before the same text.
    following = _opening(rest.partition("\n")[0], _ENOUGH // 3)
    return f":~:text={_escaped(line)},-{_escaped(following)}"


def _opening(line: str, size: int) -> str:
    if line.isascii():
        return line[:space] if (space := line.find(" ", size)) > 0 else line
    pause = _PAUSE.search(line, len(line.encode()[:size].decode(errors="ignore")))
    return line[: pause.start()] if pause else line


def _escaped(text: str) -> str:
    """As `urllib.parse.quote`, but faster, and it escapes the hyphen, which has a meaning here."""
    data = text.encode().replace(b"%", b"%25")
    for sign in set(data.translate(None, _SAFE)):
        data = data.replace(*_ESCAPES[sign])
    return data.decode()
