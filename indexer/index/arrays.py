"""Small array operations that NumPy has no name for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
SAMPLE_STEP = 32


def ranges(starts: Array, counts: Array) -> Array:
    """`range(start, start + count)` for each pair, concatenated. Both must be of a signed type."""
    ends = counts.cumsum()
    indexes: Array = (starts - ends + counts).repeat(counts)
    indexes += np.arange(len(indexes))
    return indexes


def offsets(counts: Array) -> Array:
    """The start of each of consecutive runs of these lengths, followed by their total."""
    starts = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=starts[1:], dtype=np.int64)
    return starts


def run_starts(values: Array) -> Array:
    """The index of each value that differs from the one before it, the first included."""
    differs = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=differs[1:])
    return differs.nonzero()[0]


def greatest(values: Array, count: int) -> Array:
    """Where the `count` greatest values lie, and those that tie with the last of them."""
    if len(values) <= count:
        return np.arange(len(values))
    # Nothing is among the greatest of all that is below the greatest of a sample.
    step = SAMPLE_STEP if len(values) >= 2 * SAMPLE_STEP * count else 1
    rows: Array = (values >= np.partition(values[::step], -count)[-count]).nonzero()[0]
    if step > 1:
        kept = values[rows]
        rows = rows[kept >= np.partition(kept, -count)[-count]]
    return rows


def narrowed(values: Array) -> Array:
    """Non-negative integers in the smallest type that holds them."""
    return values.astype(np.min_scalar_type(int(values.max(initial=0))), copy=False)


def unit_rows(rows: Array) -> Array:
    """Scales a vector, or each row, to length 1. Zeros stay zeros."""
    scaled: Array = rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)
    return scaled


def components(count: int, one: Array, other: Array) -> Array:
    """For each of so many nodes, the least node that the edges from `one[n]` to `other[n]` connect it with."""
    groups = np.arange(count)
    while (groups[one] != groups[other]).any():
        least = np.minimum(groups[one], groups[other])
        np.minimum.at(groups, groups[one], least)
        np.minimum.at(groups, groups[other], least)
        groups = groups[groups]
    return groups
