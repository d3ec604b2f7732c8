"""A segment's terms, searched where they lie on disk: by key, by prefix, by substring and by edit distance.

Terms are UTF-8, sorted, one a line. A word is its own term; a piece of a longer name ends in PIECE, and a
label begins with LABEL, as does a mark on a word (`indexer.analysis.gaps`). A key is the hash of something that
several terms may share, such as a stem.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from io import BytesIO
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from indexer.analysis.variants import unaccented
from indexer.index.arrayfile import ArrayFile, ArrayWriter
from indexer.index.arrays import Array, narrowed, offsets, ranges, run_starts
from indexer.kernels.terms import prefix_range

LABEL, PIECE = "\x01", "\x1f"
MARK = "~"
"""Begins the label that is a mark. Unlike other labels, it lies in a text field, at its word's position."""
_AT_ONCE = 50_000


def key(kind: str, text: str) -> int:
    """Hashes a key. `kind` is "word", "label", "accents", "soundex", "metaphone", or a language for its stems."""
    return xxh3_64_intdigest(f"{kind} {text}".encode())


def letter_sets(text: Array, starts: Array) -> Array:
    """For each line of some bytes, one bit for each letter in it. Different letters may share a bit."""
    bits = np.uint32(1) << (text % 29).astype(np.uint32)
    bits[text <= ord(PIECE)] = 0
    sets: Array = np.bitwise_or.reduceat(bits, starts)
    return sets


class Keys(NamedTuple):
    """Keys to be written into a new segment."""

    keys: Array
    """Ascending."""
    terms: Array
    """Each key's term."""
    numbers: Array
    """Each term's number in the new segment; -1 if it is left out."""


def _write_lines(writer: ArrayWriter, name: str, terms: Sequence[bytes], written: int) -> tuple[Array, Array]:
    """Appends lines after `written` bytes. Returns the new bytes, and the `offsets` of the lines in them."""
    starts = offsets(np.fromiter(map(len, terms), np.int64, len(terms)) + 1)
    text = np.frombuffer(b"\n".join([*terms, b""]), np.uint8)
    writer.append(f"{name}s", text)
    writer.append(f"{name}_starts", narrowed((starts[1:] if written else starts) + written))
    return text, starts


def write_vocabulary(writer: ArrayWriter, terms: Iterator[bytes], keys: Sequence[Keys]) -> None:
    """Writes terms and keys a slice at a time, so that only the accented terms are all in memory at once."""
    count = written = 0
    spellings: list[tuple[bytes, int]] = []
    while (some := list(islice(terms, _AT_ONCE))) or not count:
        text, starts = _write_lines(writer, "term", some, written)
        is_word = (text[starts[:-1]] != ord(LABEL)) & (text[starts[1:] - 2] != ord(PIECE))
        characters = np.add.reduceat(text & 0xC0 != 0x80, starts[:-1], dtype=np.int32) - 1
        writer.append("word_lengths", np.where(is_word, characters, 0).astype(np.uint8))
        writer.append("letter_sets", letter_sets(text, starts[:-1]))
        accented = [(n, t) for n, t in enumerate(some, count) if not t.isascii() and t[0] != ord(LABEL)]
        spellings += [(plain, n) for n, t in accented if (plain := unaccented(t.decode()).encode()) != t]
        count += _AT_ONCE
        written += len(text)
    spellings.sort()
    _write_lines(writer, "plain_term", [plain for plain, _ in spellings], 0)
    writer.append("plain_term_numbers", narrowed(np.array([n for _, n in spellings], np.int64)))
    _write_keys(writer, keys)


def _write_keys(writer: ArrayWriter, parts: Sequence[Keys]) -> None:
    """Merges keys one range at a time. They are hashes, so equal ranges are about equally full."""
    count = sum(len(part.keys) for part in parts) // _AT_ONCE + 1
    cuts = np.array([(n << 64) // count for n in range(count)], np.uint64)
    slices = [pairwise([*part.keys.searchsorted(cuts).tolist(), len(part.keys)]) for part in parts]
    for bounds in zip(*slices, strict=True):
        taken = [(p.keys[a:b], p.numbers[p.terms[a:b]]) for p, (a, b) in zip(parts, bounds, strict=True)]
        keys, terms = (np.concatenate(column) for column in zip(*taken, strict=True))
        order = np.lexsort((terms, keys))
        keys, terms = keys[order], terms[order]
        stays = terms >= 0
        stays[1:] &= (keys[1:] != keys[:-1]) | (terms[1:] != terms[:-1])
        writer.append("keys", keys[stays])
        writer.append("keyed_terms", narrowed(terms[stays]))


class _Lines:
    """Sorted lines of UTF-8."""

    def __init__(self, file: ArrayFile, name: str) -> None:
        self._bytes, self._at = file.bytes, file.start_of(f"{name}s")
        self._text, self._starts = file[f"{name}s"], file[f"{name}_starts"]
        self._start_of = self._starts.data

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, number: int) -> bytes:
        return self._bytes[self._at + self._start_of[number] : self._at + self._start_of[number + 1] - 1]

    def __iter__(self) -> Iterator[bytes]:
        return (line[:-1] for line in BytesIO(self._text.data))

    def lines(self, numbers: Array) -> list[str]:
        starts = self._starts[numbers].astype(np.int64)
        sizes = self._starts[numbers + 1].astype(np.int64) - starts
        return self._text[ranges(starts, sizes)].tobytes().decode().split("\n")[:-1]

    def range_of(self, prefix: str) -> range:
        return range(*prefix_range(self._text, self._wide_starts, np.frombuffer(prefix.encode(), np.uint8)))

    @cached_property
    def _wide_starts(self) -> Array:
        return self._starts.astype(np.uint32, copy=False)

    def holding(self, text: str) -> Array:
        """The lines after the labels that hold the text."""
        wanted, start = text.encode(), self._start_of[self.range_of(LABEL).stop]
        room = max(0, len(self._text) - start - len(wanted))
        # Comparing all of it is quick and listing the hits is not, so three bytes narrow them down first.
        holds = self._text[start : start + room] == wanted[0]
        for n, byte in enumerate(wanted[1:3], 1):
            holds &= self._text[start + n : start + n + room] == byte
        hits = holds.nonzero()[0] + start
        for n, byte in enumerate(wanted[3:], 3):
            hits = hits[self._text[hits + n] == byte]
        lines: Array = self._starts.searchsorted(hits.astype(self._starts.dtype), "right") - 1
        return lines.take(run_starts(lines))


class Vocabulary(_Lines):
    def __init__(self, file: ArrayFile) -> None:
        super().__init__(file, "term")
        self.word_lengths = file["word_lengths"]
        """In characters; 0 for pieces and labels."""
        self.keys, self.keyed_terms = file["keys"], file["keyed_terms"]
        self._key_at, self._keyed_term_at = self.keys.data, self.keyed_terms.data
        self._letter_sets = file["letter_sets"]
        # The accented terms once more, without their accents.
        self._plain, self._plain_numbers = _Lines(file, "plain_term"), file["plain_term_numbers"]

    def with_keys(self, keys: Sequence[int]) -> list[list[int]]:
        """The terms under each key."""
        found = []
        held, terms = self._key_at, self._keyed_term_at
        for wanted, first in zip(
            keys, self.keys.searchsorted(np.array(keys, np.uint64)).tolist(), strict=True
        ):
            last = first
            while last < len(held) and held[last] == wanted:
                last += 1
            found.append(terms[first:last].tolist())
        return found

    def has_key(self, wanted: int) -> bool:
        first = bisect_left(self._key_at, wanted)
        return first < len(self._key_at) and self._key_at[first] == wanted

    def starting_with(self, prefix: str, any_accents: bool) -> Array:
        """The numbers of the words and pieces with a prefix, ascending."""
        prefix = (unaccented(prefix) or prefix) if any_accents else prefix
        own = self.range_of(prefix)
        terms = np.arange(own.start, own.stop)
        if any_accents and (accented := self._plain.range_of(prefix)):
            return np.union1d(terms, self._plain_numbers[accented.start : accented.stop].astype(np.int64))
        return terms

    def containing(self, text: str, any_accents: bool) -> Array:
        """The numbers of the words that contain a text, ascending."""
        text = (unaccented(text) or text) if any_accents else text
        terms = self.holding(text)
        if any_accents and len(accented := self._plain.holding(text)):
            terms = np.union1d(terms, self._plain_numbers[accented].astype(np.int64))
        words: Array = terms[self.word_lengths[terms] > 0]
        return words

    def within(self, word: str, edits: int) -> dict[int, str]:
        """The words that up to `edits` insertions, deletions, changes or swaps turn `word` into.

        Length and the set of letters rule out nearly all others before any is compared.
        """
        from rapidfuzz.distance import OSA  # late, so that `scavo search` loads it only to correct a word
        from rapidfuzz.process import extract

        encoded = np.frombuffer(word.encode(), np.uint8)
        letters = letter_sets(encoded, np.zeros(1, np.int64))[0]
        allowed = edits * (1 if word.isascii() else 3)
        shortest = max(1, len(word) - edits)
        near = (
            (self.word_lengths - np.uint8(shortest) <= len(word) + edits - shortest)
            & (np.bitwise_count(self._letter_sets & ~letters) <= allowed)
            & (np.bitwise_count(letters & ~self._letter_sets) <= allowed)
        ).nonzero()[0]
        found = extract(word, self.lines(near), scorer=OSA.distance, score_cutoff=edits, limit=None)
        return {int(near[n]): candidate for candidate, _, n in found}
