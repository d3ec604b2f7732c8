"""Takes review comments and their authors out of an Office file's text.

office_oxide has no switch for them. Its tree of the document lists each as an endnote, and its plain text has
them in the same order, on lines of their own.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

from msgspec import Raw, Struct, json

_NO_LETTERS = re.compile(r"\W+")


class Block(Struct):
    """A paragraph, table or note in office_oxide's tree."""

    type: str
    marker: str | None = None
    """What labels a note, such as `Comment (Ann)` or `B2 (Ann)`."""
    author: str | None = None
    content: Raw = Raw(b"[]")


def comments_among(blocks: Iterable[Block], file_type: str) -> list[Block]:
    """Only Word has true endnotes."""
    notes = (block for block in blocks if block.type == "endnote")
    if not file_type.startswith("doc"):
        return list(notes)
    return [note for note in notes if note.author or (note.marker or "").lower().startswith("comment")]


def without_comments(text: str, comments: list[Block], file_type: str) -> str:
    """Drops the lines that spell each comment. Only letters and digits are compared."""
    lines = text.split("\n")
    keys = list(map(letters, lines))
    joined = "".join(keys)
    offsets = list(accumulate(map(len, keys), initial=0))
    line_starts, limit = set(offsets), len(joined)
    for comment in reversed(comments):
        said = letters("".join(_texts(json.decode(comment.content))))
        labels = [comment.marker or "", f"Comment ({comment.author or ''})"]
        if file_type == "doc":  # its comments may have no label in the text
            labels.append("")
        for spelling in sorted({letters(label) + said for label in labels}, key=len, reverse=True):
            start = joined.rfind(spelling, 0, limit) if spelling else -1
            while start >= 0 and not line_starts.issuperset((start, start + len(spelling))):
                start = joined.rfind(spelling, 0, start + len(spelling) - 1)
            if start >= 0:
                del lines[bisect_right(offsets, start) - 1 : bisect_left(offsets, start + len(spelling))]
                limit = start
                break
    return "\n".join(lines)


def letters(text: str) -> str:
    return _NO_LETTERS.sub("", text)


def _texts(node: Any) -> Iterator[str]:
    if isinstance(node, dict) and node.get("type") == "text":
        yield node["text"]
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _texts(child)
