"""Finds near-identical documents by a short sketch of each body.

The sketch is a one-permutation MinHash (Li, Owen and Zhang, 2012) of the body's three-word runs, cut to a
byte a bin: the share of bins in which two sketches agree estimates the share of runs that the bodies share.
"""

import numpy as np

from indexer.index.arrays import Array

BINS = 64
_MIN_WORDS = 30
_MIN_AGREEMENT = 0.88
_BANDS = 6
_EMPTY = np.iinfo(np.uint32).max


def sketch(hashes: Array, documents: Array, count: int) -> Array:
    """`count` rows of BINS bytes, from the uint32 hash of each word and its document. 0 is an empty bin."""
    runs: Array = hashes[2:] * np.uint32(0x9E3779B1) + hashes[1:-1] * np.uint32(0x85EBCA6B) + hashes[:-2]
    runs[documents[2:] != documents[:-2]] = _EMPTY
    least = np.full(count * BINS, _EMPTY, np.uint32)
    np.minimum.at(least, documents[2:] * BINS + (runs & (BINS - 1)), runs)
    rows = np.where(least == _EMPTY, 0, least % 251 + 1).astype(np.uint8).reshape(count, BINS)
    rows[np.bincount(documents, minlength=count) < _MIN_WORDS] = 0
    return rows


def families(sketches: Array, title_words: Array, ids: Array) -> Array:
    """For each document, the least number among those that it is near-identical with, itself included.

    Two must also have titles of which one holds all the other's words (`title_words` has a bit for each):
    a print view does, while two products with the same small print do not.
    """
    family = np.arange(len(ids))
    pairs = []
    for band in np.ascontiguousarray(sketches).view(np.uint64).T[:_BANDS]:
        ordered = np.sort(band)
        repeated = ordered[1:][(ordered[1:] == ordered[:-1]) & (ordered[1:] != 0)]
        suspects = np.isin(band, repeated).nonzero()[0]
        suspects = suspects[np.lexsort((ids[suspects], title_words[suspects], band[suspects]))]
        one, other = suspects[:-1], suspects[1:]
        shared = title_words[one] & title_words[other]
        likely = (band[one] == band[other]) & ((shared == title_words[one]) | (shared == title_words[other]))
        one, other = one[likely], other[likely]
        filled = (sketches[one] | sketches[other]) > 0
        alike = ((sketches[one] == sketches[other]) & filled).sum(axis=1) >= _MIN_AGREEMENT * filled.sum(
            axis=1
        )
        pairs.append((one[alike], other[alike]))
    one, other = (np.concatenate(side) for side in zip(*pairs, strict=True))
    while (family[one] != family[other]).any():
        least = np.minimum(family[one], family[other])
        np.minimum.at(family, family[one], least)
        np.minimum.at(family, family[other], least)
        family = family[family]
    return family
