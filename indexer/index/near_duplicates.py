"""Finds near-duplicate documents by a short sketch of each body.

The sketch is a one-permutation MinHash (Li, Owen and Zhang, 2012) of the body's three-word runs, cut to a
byte a bin: the share of bins in which two sketches agree estimates the share of runs that the bodies share.
"""

from collections.abc import Sequence
from hashlib import blake2b
from zlib import crc32

import numpy as np

from indexer.analysis.words import terms
from indexer.index.arrays import Array, components

BINS = 64
_MIN_WORDS = 50
_MIN_AGREEMENT = 0.88
_BANDS = 6
"""Documents are compared if they agree in all eight bins of one of this many bands."""
_NEIGHBOURS = 3
"""Each is compared with only this many others, in the order of their titles, which keeps the work linear."""
_EMPTY = np.iinfo(np.uint32).max


def sketch(hashes: Array, documents: Array, lengths: Array) -> Array:
    """BINS bytes for each body, from the uint32 hash of each word and its document. 0 is an empty bin."""
    count = len(lengths)
    runs: Array = hashes[2:] * np.uint32(0x9E3779B1) + hashes[1:-1] * np.uint32(0x85EBCA6B) + hashes[:-2]
    runs[documents[2:] != documents[:-2]] = _EMPTY
    least = np.full(count * BINS, _EMPTY, np.uint32)
    np.minimum.at(least, documents[2:] * BINS + (runs & (BINS - 1)), runs)
    rows = np.where(least == _EMPTY, 0, least % 251 + 1).astype(np.uint8).reshape(count, BINS)
    rows[lengths < _MIN_WORDS] = 0
    return rows


def title_sketch(title: str) -> tuple[int, int]:
    """A Bloom filter of a title's words; and a key, with their number in the high half and a hash in the low."""
    words = sorted(set(terms(title)))
    hashes = [crc32(word.encode()) for word in words]
    bits = sum({1 << (each >> shift) % 64 for each in hashes for shift in (0, 8)})
    return bits, len(words) << 32 | crc32(" ".join(words).encode())


def mark_series(sketches: Array, titles: Array, series: Sequence[int]) -> None:
    """Overwrites the sketches of the documents that are in a series, so that they agree within it alone."""
    for row, key in enumerate(series):
        if key:
            digest = blake2b(key.to_bytes(8, signed=True), digest_size=BINS).digest()
            sketches[row], titles[row] = np.frombuffer(digest, np.uint8), 0


def near_duplicate_groups(sketches: Array, titles: Array, ids: Array) -> Array:
    """For each document, the least number among its near-duplicates, itself included.

    Two must also have titles of which one holds all the other's words: a print view does, while two products
    with the same small print do not.
    """
    title_bits, title_keys = titles.T
    pairs = []
    for band in np.ascontiguousarray(sketches).view(np.uint64).T[:_BANDS]:
        candidates = repeated(np.ascontiguousarray(band))
        candidates = candidates[np.lexsort((ids[candidates], title_keys[candidates], band[candidates]))]
        one = np.concatenate([candidates[:-step] for step in range(1, _NEIGHBOURS + 1)])
        other = np.concatenate([candidates[step:] for step in range(1, _NEIGHBOURS + 1)])
        has_fewer_words = title_keys[one] >> 32 < title_keys[other] >> 32
        extends = has_fewer_words & (title_bits[one] & ~title_bits[other] == 0)
        likely = (band[one] == band[other]) & (extends | (title_keys[one] == title_keys[other]))
        one, other = one[likely], other[likely]
        filled = (sketches[one] | sketches[other]) > 0
        agreeing = (sketches[one] == sketches[other]) & filled
        alike = agreeing.sum(axis=1) >= _MIN_AGREEMENT * filled.sum(axis=1)
        pairs.append((one[alike], other[alike]))
    one, other = (np.concatenate(side) for side in zip(*pairs, strict=True))
    return components(len(ids), one, other)


def repeated(values: Array) -> Array:
    """The indexes of the non-zero values that occur more than once. A hash table is faster than an argsort."""
    ordered = np.sort(values)
    twice = ordered[1:][(ordered[1:] == ordered[:-1]) & (ordered[1:] != 0)]
    bits = len(values).bit_length() + 2
    spread, shift = np.uint64(0x9E3779B97F4A7C15), np.uint64(64 - bits)
    table = np.zeros(1 << bits, bool)
    table[twice * spread >> shift] = True
    likely: Array = table[values * spread >> shift].nonzero()[0]
    return likely.compress(np.isin(values[likely], twice))
