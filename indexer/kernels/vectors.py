"""Compares a query's vector with those of a segment's passages (`indexer.index.vector_files.VectorSegment`)."""

import numpy as np

from indexer.kernels.kernel import Bools, Int8s, Ints, UInt16s, UInt64s, first_at_least, kernel, subroutine

RULED_OUT = 1 << 14
"""A distance that no two vectors have."""
_PAIRS, _NIBBLES = np.uint64(0x5555555555555555), np.uint64(0x3333333333333333)
_BYTES, _ONES = np.uint64(0x0F0F0F0F0F0F0F0F), np.uint64(0x0101010101010101)


@subroutine
def _bit_count(bits: np.uint64) -> np.uint64:
    """The compiler knows this way of counting, and puts the processor's own instruction in its place."""
    bits -= bits >> np.uint64(1) & _PAIRS
    bits = (bits & _NIBBLES) + (bits >> np.uint64(2) & _NIBBLES)
    return np.multiply(bits + (bits >> np.uint64(4)) & _BYTES, _ONES) >> np.uint64(56)  # type: ignore[no-any-return]


@kernel
def add_distances(column: UInt64s, signs: UInt64s, word: int, out: UInt16s) -> None:
    """Adds, for each passage, the number of signs in one word that differ from the query's."""
    own = signs[word]
    for row in range(min(len(column), len(out))):
        out[row] += np.uint16(_bit_count(column[row] ^ own))


@kernel
def rule_out(starts: Ints, documents: Ints, among: Bools, out: UInt16s) -> None:
    """Gives the distance RULED_OUT to the passages of pages whose document is -1, or is not marked."""
    for page in range(len(documents)):
        if documents[page] < 0 or not among[documents[page]]:
            out[starts[page] : starts[page + 1]] = RULED_OUT


@kernel
def farthest(distances: UInt16s, count: int, most: int) -> int:
    """The least distance, up to `most`, within which more than `count` passages lie."""
    least = 0
    while least < most:
        middle, within = np.uint16((least + most) >> 1), np.uint32(0)
        for row in range(len(distances)):
            within = np.uint32(within + np.uint32(distances[row] <= middle))
        if within > count:
            most = np.int64(middle)  # type: ignore[assignment]
        else:
            least = np.int64(middle) + 1  # type: ignore[assignment]
    return least


@kernel
def nearest_passages(values: Int8s, starts: Ints, rows: Ints, vector: Int8s) -> tuple[Ints, Ints, Ints]:
    """The pages that some ascending passages are on, the nearest of those passages on each, and its dot product."""
    pages, best_rows, products = np.empty((3, len(rows)), np.int64)
    page, count, width = 0, 0, len(vector)
    for row in rows:
        own, product = values[row * width : (row + 1) * width], np.int32(0)
        for n in range(len(own)):
            product = np.int32(product + np.int32(own[n]) * np.int32(vector[n]))
        page = first_at_least(starts, page, len(starts), row + 1) - 1
        if not count or pages[count - 1] != page:
            count += 1
        elif product <= products[count - 1]:
            continue
        pages[count - 1], best_rows[count - 1], products[count - 1] = page, row, product
    return pages[:count], best_rows[:count], products[:count]
