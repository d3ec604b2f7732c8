"""Reads the postings of one word in one segment. The arrays are those of `indexer.index.postings.Postings`.

A word has a run of postings for each of its variants: run r is `runs[2 * r]:runs[2 * r + 1]`. `weights` has a row
for each run: one weight, or one for each of the segment's languages. `languages` has each document's column.
`stride` is the number of slots to a document, and `field` is one of them, or ANY_FIELD.
A place is `slot << 32 | position`.
"""

from typing import Any

import numpy as np

from indexer.kernels.kernel import (
    Floats,
    Integer,
    Ints,
    UInt32s,
    first_at_least,
    kernel,
    subroutine,
)

ANY_FIELD = -1
POSITION = 0xFFFFFFFF


@subroutine
def variant_weight(
    slots: UInt32s,
    posting: int,
    languages: Ints,
    weights: Floats,
    columns: int,
    run: int,
    stride: int,
    field: int,
) -> tuple[Integer, Integer, Any]:
    """A posting's document and field, and the weight of the run's variant there."""
    document = np.int64(slots[posting] // np.uint32(stride))
    own_field = np.int64(slots[posting]) - document * stride
    if document >= len(languages):
        raise IndexError("A posting names no document.")
    if field not in (ANY_FIELD, own_field):
        return document, own_field, 0.0
    return document, own_field, weights[run] if columns == 1 else weights[run * columns + languages[document]]


@subroutine
def _positions_of(firsts: UInt32s, posting: int, positions: UInt32s) -> tuple[Any, Any]:
    start, stop = np.int64(firsts[posting]), np.int64(firsts[posting + 1])
    if not start <= stop <= len(positions):
        raise IndexError("A posting names no positions.")
    return start, stop


@subroutine
def posting_count(runs: Ints, slots: UInt32s, most_a_run: int) -> int:
    """Also checks that the runs lie among the postings."""
    size = 0
    for run in range(len(runs) // 2):
        if not runs[2 * run] <= runs[2 * run + 1] <= len(slots):
            raise IndexError("A term names no postings.")
        size += min(runs[2 * run + 1] - runs[2 * run], most_a_run)
    return size


@subroutine
def next_wanted(
    slots: UInt32s, posting: int, stop: int, documents: Ints, row: int, stride: int
) -> tuple[int, int]:
    """The first posting before `stop` that is in one of the documents, or else `stop`; and that document's row."""
    while posting < stop and row < len(documents):
        if slots[posting] < documents[row] * stride:
            posting = first_at_least(slots, posting + 1, stop, documents[row] * stride)
        elif slots[posting] < (documents[row] + 1) * stride:
            return posting, row
        else:
            row = first_at_least(documents, row + 1, len(documents), np.int64(slots[posting]) // stride)
    return stop, row


@kernel
def word_places(
    slots: UInt32s,
    firsts: UInt32s,
    languages: Ints,
    runs: Ints,
    weights: Floats,
    stride: int,
    field: int,
    positions: UInt32s,
    documents: Ints,
) -> tuple[Ints, Floats]:
    """The word's places in some documents, which are ascending, or in all if none is given; and their weights.

    The places of each run are ascending.
    """
    size = posting_count(runs, slots, len(documents) * stride if len(documents) else len(slots))
    chosen, chosen_weights = np.empty(size, np.int64), np.empty(size)
    columns, count, occurrences = 2 * len(weights) // len(runs), 0, 0
    for run in range(len(runs) // 2):
        posting, stop, row = runs[2 * run], runs[2 * run + 1], 0
        while posting < stop and count < size:
            if len(documents):
                posting, row = next_wanted(slots, posting, stop, documents, row, stride)
                if posting == stop:
                    break
            _, _, weight = variant_weight(slots, posting, languages, weights, columns, run, stride, field)
            if weight:
                first, last = _positions_of(firsts, posting, positions)
                chosen[count], chosen_weights[count] = posting, weight
                count, occurrences = count + 1, occurrences + last - first
            posting += 1

    places, place_weights, at = np.empty(occurrences, np.int64), np.empty(occurrences), 0
    for n in range(count):
        slot = np.int64(slots[chosen[n]])
        for each in range(np.int64(firsts[chosen[n]]), np.int64(firsts[chosen[n] + 1])):
            places[at], place_weights[at] = slot << 32 | np.int64(positions[each]), chosen_weights[n]
            at += 1
    return places, place_weights


@kernel
def weights_at(
    slots: UInt32s,
    firsts: UInt32s,
    languages: Ints,
    runs: Ints,
    weights: Floats,
    stride: int,
    field: int,
    positions: UInt32s,
    places: Ints,
) -> Floats:
    """The word's greatest weight at each of some ascending places; 0 where it does not stand."""
    found, columns = np.zeros(len(places)), 2 * len(weights) // len(runs)
    posting_count(runs, slots, 0)
    for run in range(len(runs) // 2):
        posting, stop, row = runs[2 * run], runs[2 * run + 1], 0
        while posting < stop and row < len(places):
            slot = np.int64(slots[posting])
            if slot < places[row] >> 32:
                posting = first_at_least(slots, posting, stop, places[row] >> 32)
            elif slot > places[row] >> 32:
                row = first_at_least(
                    places, row + 1, len(places), slot << 32
                )  # even if a damaged slot overflows
            else:
                _, _, weight = variant_weight(slots, posting, languages, weights, columns, run, stride, field)
                at, last = _positions_of(firsts, posting, positions)
                while row < len(places) and places[row] >> 32 == slot:
                    at = first_at_least(positions, at, last, places[row] & POSITION)
                    if at < last and positions[at] == places[row] & POSITION:
                        found[row] = max(found[row], weight)
                    row += 1
                posting += 1
    return found
