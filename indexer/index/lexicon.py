"""Numbers the terms of a segment while it is built, so that each distinct word is analysed only once."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import accumulate, count, islice
from zlib import crc32

import numpy as np

from indexer.analysis.gaps import Gap, gap_of, tie
from indexer.analysis.variants import sounds, stems, unaccented
from indexer.analysis.words import normalize, pieces, word_pattern
from indexer.index.arrays import Array, offsets, ranges
from indexer.index.vocabulary import LABEL, MARK, PIECE, Keys, key

LINE_END = b"\x00"
"""Chunk number 0. It holds no word."""
_MAX_TIES = 100_000
"""The marks of so many pairs of terms are remembered."""


class Lexicon:
    """Maps chunks to terms. A chunk stands between blanks and ASCII punctuation, and is usually one word.

    Chunk c fills `widths[c]` positions and yields the entries `entry_starts[c]:entry_starts[c + 1]`, each a
    term and its offset among those positions. The pieces of a name share its position. Its word n begins
    `word_bytes[word_starts[c] + n]` bytes into it. At the same index, `word_terms` has that word's term,
    and `word_gaps` the gap after it; after the last word, a space if the chunk ends there.
    """

    def __init__(self) -> None:
        self._chunks: defaultdict[bytes, int] = defaultdict(count().__next__)
        self._terms: defaultdict[str, int] = defaultdict(count().__next__)
        self._stemmable: defaultdict[str, set[int]] = defaultdict(set)
        self.widths, self.entry_starts = array("q"), array("q", [0])
        self.entry_terms, self.entry_offsets = array("q"), array("q")
        self.word_starts, self.word_bytes = array("q", [0]), array("q")
        self.word_terms, self.word_gaps = array("q"), array("b")
        self.term_hashes = array("I")
        self._texts: list[str] = []
        self._ties: dict[int, int] = {}
        self.number([LINE_END])

    def __len__(self) -> int:
        return len(self._chunks) + len(self._terms)

    def number(self, chunks: Iterable[bytes]) -> Array:
        """The number of each chunk. New chunks are analysed into terms."""
        numbers = np.fromiter(map(self._chunks.__getitem__, chunks), np.int64)
        terms, entry_terms, entry_offsets = self._terms, self.entry_terms, self.entry_offsets
        for chunk in reversed(list(islice(reversed(self._chunks), len(self._chunks) - len(self.widths)))):
            words = self._words_of(chunk)
            for offset, word in enumerate(words):
                entry_terms.append(term := terms[normalize(word)])
                self.word_terms.append(term)
                entry_offsets.append(offset)
                for piece in pieces(word):
                    entry_terms.append(terms[piece + PIECE])
                    entry_offsets.append(offset)
            self.widths.append(len(words))
            self.entry_starts.append(len(entry_terms))
            self.word_starts.append(len(self.word_bytes))
        self._hash_new_terms()
        return numbers

    def _words_of(self, chunk: bytes) -> list[str]:
        """Splits a chunk into words, and notes the byte at which each begins and the gap after it."""
        if chunk.isascii() and b"+" not in chunk and b"#" not in chunk and chunk != LINE_END:
            self.word_bytes.append(0)
            self.word_gaps.append(Gap.SPACE)
            return [chunk.decode()]
        *gaps_and_words, rest = word_pattern(text := chunk.decode()).split(text)
        if gaps_and_words:
            self.word_gaps.extend([*map(gap_of, gaps_and_words[2::2]), Gap.STOP if rest else Gap.SPACE])
        self.word_bytes.extend(islice(accumulate(len(part.encode()) for part in gaps_and_words), 0, None, 2))
        return gaps_and_words[1::2]

    def label(self, label: str) -> int:
        return self._terms[LABEL + label]

    def term(self, text: str) -> int:
        """The number of a term, written as `indexer.index.vocabulary` has it."""
        return self._terms[text]

    def texts(self) -> list[str]:
        """All terms so far, by number."""
        self._hash_new_terms()
        return self._texts

    def ties(self, terms: Array, following: Array) -> Array:
        """The mark for each term that is tied to the following one."""
        pairs, rows = np.unique(terms << 32 | following, return_inverse=True)
        known, texts = self._ties, self._texts
        if len(known) > _MAX_TIES:
            known.clear()
        for pair in (listed := pairs.tolist()):
            if pair not in known:
                known[pair] = self.label(MARK + tie(texts[pair >> 32], texts[pair & 0xFFFFFFFF]))
        return np.fromiter(map(known.__getitem__, listed), np.int64, len(listed))[rows]

    def _hash_new_terms(self) -> None:
        new = list(islice(reversed(self._terms), len(self._terms) - len(self.term_hashes)))[::-1]
        self._texts += new
        self.term_hashes.extend(crc32(term.encode()) for term in new)

    def note_language(self, language: str, terms: Array) -> None:
        self._stemmable[language].update(terms.tolist())

    def finish(self) -> tuple[list[bytes], Keys]:
        """The terms in order, and their keys. The lexicon cannot be used afterwards."""
        terms = list(self._terms)
        self._chunks.clear()
        self._ties.clear()
        self._terms.clear()
        # A word and the piece that reads the same have the same keys, which are worked out once.
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        word_of = np.array([numbers[term.removesuffix(PIECE)] for term in terms], np.int64)
        words = list(numbers)
        keyed = [_keyed(words, range(len(words)), _keys)]
        for language, met in self._stemmable.items():
            stemmable = np.bincount(word_of[list(met)]).nonzero()[0].tolist()
            keyed.append(_keyed(words, stemmable, partial(_stem_keys, language)))
        hashes, keyed_words = (np.concatenate(column) for column in zip(*keyed, strict=True))
        del numbers, words, keyed
        sizes = np.bincount(word_of)
        owners = word_of.argsort()[ranges(offsets(sizes)[keyed_words], sizes[keyed_words])]
        hashes = hashes.repeat(sizes[keyed_words])
        by_hash = hashes.argsort()
        # Code points sort as their UTF-8 does.
        order = sorted(range(len(terms)), key=terms.__getitem__)
        ranks = np.argsort(np.array(order, np.int64)).astype(np.int32)
        return [terms[n].encode() for n in order], Keys(hashes[by_hash], owners[by_hash], ranks)


def _keyed(
    words: list[str], chosen: Sequence[int], keys_of: Callable[[str], list[int]]
) -> tuple[Array, Array]:
    """The keys of the chosen words, and each one's word."""
    hashes, counts = array("Q"), array("q")
    for number in chosen:
        hashes.extend(keys := keys_of(words[number]))
        counts.append(len(keys))
    return np.asarray(hashes), np.array(chosen, np.int64).repeat(counts)


def _stem_keys(language: str, word: str) -> list[int]:
    return [key(language, stem) for stem in stems(word, language)]


def _keys(word: str) -> list[int]:
    if word.startswith(LABEL):
        return [key("label", word[1:])]
    keys = [key("word", word)]
    if (plain := unaccented(word)) != word:
        keys.append(key("accents", plain))
    for algorithm, code in sounds(plain).items():
        keys.append(key(algorithm, code))
    return keys
