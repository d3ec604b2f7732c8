"""Numbers the terms of a segment in the making. Whatever is done to a word is done here, once."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, chain, count, islice, starmap
from zlib import crc32

import numpy as np

from indexer.analysis.variants import sounds, stems, unaccented
from indexer.analysis.words import ASCII_WORD, WORD, analyse
from indexer.index.arrays import Array
from indexer.index.vocabulary import LABEL, PIECE, key

LINE_END = b"\x00"
"""Chunk number 0. It holds no word."""


class Lexicon:
    """A chunk is what stands between blanks and ASCII punctuation: mostly one word, at times none or many.

    Chunk c fills `widths[c]` positions and yields the entries `entry_starts[c]:entry_starts[c + 1]`, each a
    term and its offset among those positions. The pieces of a name share its position. Its word n begins
    `word_bytes[word_starts[c] + n]` bytes into it.
    """

    def __init__(self) -> None:
        self._chunks: defaultdict[bytes, int] = defaultdict(count().__next__)
        self._terms: defaultdict[str, int] = defaultdict(count().__next__)
        self._stemmable: defaultdict[str, set[int]] = defaultdict(set)
        self.widths, self.entry_starts = array("q"), array("q", [0])
        self.entry_terms, self.entry_offsets = array("q"), array("q")
        self.word_starts, self.word_bytes = array("q", [0]), array("q")
        self.term_hashes = array("I")
        self.number([LINE_END])

    def __len__(self) -> int:
        return len(self._chunks) + len(self._terms)

    def number(self, chunks: Sequence[bytes]) -> Array:
        numbers = np.fromiter(map(self._chunks.__getitem__, chunks), np.int64, len(chunks))
        for chunk in reversed(list(islice(reversed(self._chunks), len(self._chunks) - len(self.widths)))):
            if chunk.isalnum():
                words = [chunk.decode()]
                self.word_bytes.append(0)
            else:
                gaps_and_words = (ASCII_WORD if chunk.isascii() else WORD).split(chunk.decode())[:-1]
                words = gaps_and_words[1::2]
                self.word_bytes.extend(
                    islice(accumulate(len(s.encode()) for s in gaps_and_words), 0, None, 2)
                )
            for offset, (term, pieces) in enumerate(map(analyse, words)):
                for entry in (term, *(piece + PIECE for piece in sorted(pieces))):
                    self.entry_terms.append(self._terms[entry])
                    self.entry_offsets.append(offset)
            self.widths.append(len(words))
            self.entry_starts.append(len(self.entry_terms))
            self.word_starts.append(len(self.word_bytes))
        self._hash_new_terms()
        return numbers

    def label(self, label: str) -> int:
        return self._terms[LABEL + label]

    def _hash_new_terms(self) -> None:
        new = list(islice(reversed(self._terms), len(self._terms) - len(self.term_hashes)))
        self.term_hashes.extend(crc32(term.encode()) for term in reversed(new))

    def met_in(self, language: str, terms: Array) -> None:
        self._stemmable[language].update(terms.tolist())

    def finish(self) -> tuple[list[bytes], Array, Array, Array]:
        """The terms in order; each term's place among them; and all keys, with the place of each one's term."""
        terms = list(self._terms)
        encoded = [term.encode() for term in terms]
        order = sorted(range(len(terms)), key=encoded.__getitem__)
        places = np.argsort(np.array(order, np.int64))
        # A word and the piece that reads the same have the same keys.
        words = [term.removesuffix(PIECE) for term in terms]
        keys = {word: _keys(word) for word in set(words)}
        for language, numbers in self._stemmable.items():
            for word in {words[number] for number in numbers}:
                keys[word] += [key(language, stem) for stem in stems(word, language)]
        by_term = [keys[word] for word in words]
        keyed = places.repeat(np.fromiter(map(len, by_term), np.int64, len(terms)))
        return (
            [encoded[n] for n in order],
            places,
            np.fromiter(chain.from_iterable(by_term), np.uint64),
            keyed,
        )


def _keys(word: str) -> list[int]:
    if word.startswith(LABEL):
        return [key("label", word[1:])]
    plain = unaccented(word)
    kinds = {"word": word, **sounds(word)} | ({"accents": plain} if plain != word else {})
    return list(starmap(key, kinds.items()))
