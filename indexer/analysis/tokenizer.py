"""Scavo's words as a Whoosh analyser. The index's table of contents names this class."""

from collections.abc import Iterator
from typing import Any

from whoosh.analysis import Token, Tokenizer

from indexer.analysis.words import clean, normalize, word_pattern
from indexer.errors import ScavoError


class WordTokenizer(Tokenizer):
    """Also keeps Whoosh's own writers from committing, since Scavo cannot read the segments that they write.

    The one step that all of their commits share is to pickle the schema that they read from the table of
    contents. That comes before the table is replaced, so an error there leaves the index as it was.
    """

    _was_unpickled = True  # unpickling skips __init__

    def __init__(self) -> None:
        self._was_unpickled = False

    def __getstate__(self) -> None:
        if self._was_unpickled:
            raise ScavoError("Whoosh may only read Scavo's index. Change it with the `scavo` commands.")

    def __call__(
        self, value: str, positions: bool = False, chars: bool = False, **options: Any
    ) -> Iterator[Token]:
        if not options.get("tokenize", True):  # a wildcard pattern, or the end of a range
            yield Token(positions, chars, text=normalize(clean(value)))
            return
        for position, word in enumerate(word_pattern(text := clean(value)).finditer(text)):
            start, end = word.span()
            yield Token(positions, chars, text=normalize(word[0]), pos=position, startchar=start, endchar=end)
