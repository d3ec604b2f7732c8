"""Searches a segment's sorted terms (`indexer.index.vocabulary`)."""

import numpy as np

from indexer.kernels.kernel import UInt8s, UInt32s, kernel, subroutine


@subroutine
def _compared(line: UInt8s, prefix: UInt8s) -> int:
    """Below 0 if the line sorts before all that begin with the prefix, above 0 if after them, and else 0."""
    for n in range(min(len(line), len(prefix))):
        if line[n] != prefix[n]:
            return -1 if line[n] < prefix[n] else 1
    return -1 if len(line) < len(prefix) else 0


@subroutine
def _first_line(text: UInt8s, starts: UInt32s, prefix: UInt8s, first: int, least: int) -> int:
    stop = len(starts) - 1
    while first < stop:
        middle = (first + stop) >> 1
        if _compared(text[np.int64(starts[middle]) : np.int64(starts[middle + 1]) - 1], prefix) < least:
            first = middle + 1
        else:
            stop = middle
    return first


@kernel
def prefix_range(text: UInt8s, starts: UInt32s, prefix: UInt8s) -> tuple[int, int]:
    """The first line that begins with the prefix, and the line after the last."""
    first = _first_line(text, starts, prefix, 0, 0)
    return first, _first_line(text, starts, prefix, first, 1)
