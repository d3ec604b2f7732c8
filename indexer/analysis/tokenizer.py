"""Scavo's words as a Whoosh analyser. The index's table of contents names this class."""

from collections.abc import Iterator
from typing import Any

from whoosh.analysis import Token, Tokenizer

from indexer.analysis.words import clean, normalize, word_pattern


class WordTokenizer(Tokenizer):
    def __call__(
        self, value: str, positions: bool = False, chars: bool = False, **options: Any
    ) -> Iterator[Token]:
        for position, word in enumerate(word_pattern(text := clean(value)).finditer(text)):
            yield Token(
                positions,
                chars,
                text=normalize(word[0]),
                pos=position,
                startchar=word.start(),
                endchar=word.end(),
            )
