"""Reads the postings of one word in one segment. The arrays are those of `indexer.index.postings.Postings`.

A word has a run of postings for each of its variants: run r is `runs[2 * r]:runs[2 * r + 1]`. `weights` has a row
for each run: one weight, or one for each of the segment's languages. `languages` has each document's column.
`stride` is the number of slots to a document, and `field` is one of them, or ANY_FIELD.
A place is `slot << 32 | position`.
"""

from typing import Any

import numpy as np

from indexer.kernels.kernel import (
    Float32s,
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
def _weight(weights: Floats, columns: int, run: int, languages: Ints, document: Integer) -> float:
    if not 0 <= document < len(languages):
        raise IndexError("A posting names no document.")
    weight: float = weights[run] if columns == 1 else weights[run * columns + languages[document]]
    return weight


@subroutine
def _positions_of(firsts: UInt32s, posting: int, positions: UInt32s) -> tuple[Any, Any]:
    start, stop = np.int64(firsts[posting]), np.int64(firsts[posting + 1])
    if not start <= stop <= len(positions):
        raise IndexError("A posting names no positions.")
    return start, stop


@subroutine
def _size(runs: Ints, slots: UInt32s, most_a_run: int) -> int:
    size = 0
    for run in range(len(runs) // 2):
        if not runs[2 * run] <= runs[2 * run + 1] <= len(slots):
            raise IndexError("A term names no postings.")
        size += min(runs[2 * run + 1] - runs[2 * run], most_a_run)
    return size


@kernel
def posting_frequencies(
    slots: UInt32s,
    firsts: UInt32s,
    positions: UInt32s,
    languages: Ints,
    runs: Ints,
    weights: Floats,
    stride: int,
    field: int,
    slot_weights: Float32s,
    base: int,
) -> tuple[Ints, Floats]:
    """For each posting: its document, and what it adds to the term frequency there.

    `slot_weights` are those of `indexer.scoring.context`, where the segment's documents begin at `base`.
    """
    size, columns, count = _size(runs, slots, len(slots)), 2 * len(weights) // len(runs), 0
    owners, frequencies = np.empty(size, np.int64), np.empty(size)
    all_documents = len(slot_weights) // stride
    for run in range(len(runs) // 2):
        for posting in range(runs[2 * run], runs[2 * run + 1]):
            document = np.int64(slots[posting] // np.uint32(stride))
            own_field = np.int64(slots[posting]) - document * stride
            weight = _weight(weights, columns, run, languages, document)
            if weight and field in (ANY_FIELD, own_field):
                first, last = _positions_of(firsts, posting, positions)
                worth = np.float64(slot_weights[own_field * all_documents + base + document])
                owners[count], frequencies[count] = document, weight * (last - first) * worth
                count += 1
    return owners[:count], frequencies[:count]


@kernel
def word_places(
    slots: UInt32s,
    firsts: UInt32s,
    positions: UInt32s,
    languages: Ints,
    runs: Ints,
    weights: Floats,
    stride: int,
    field: int,
    documents: Ints,
) -> tuple[Ints, Floats]:
    """The word's places in some documents, which are ascending, or in all if none is given; and their weights.

    The places of each run are ascending.
    """
    size = _size(runs, slots, len(documents) * stride if len(documents) else len(slots))
    chosen, chosen_weights = np.empty(size, np.int64), np.empty(size)
    columns, count, occurrences = 2 * len(weights) // len(runs), 0, 0
    for run in range(len(runs) // 2):
        posting, stop, row = runs[2 * run], runs[2 * run + 1], 0
        while posting < stop and count < size:
            document = np.int64(slots[posting] // np.uint32(stride))
            if len(documents) and documents[row] != document:
                row = first_at_least(documents, row, len(documents), document)
                if row == len(documents):
                    break
                posting = first_at_least(slots, posting, stop, documents[row] * stride)
                continue
            weight = _weight(weights, columns, run, languages, document)
            if weight and field in (ANY_FIELD, np.int64(slots[posting]) - document * stride):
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
    positions: UInt32s,
    languages: Ints,
    runs: Ints,
    weights: Floats,
    stride: int,
    places: Ints,
) -> Floats:
    """The word's greatest weight at each of some ascending places; 0 where it does not stand."""
    found, columns = np.zeros(len(places)), 2 * len(weights) // len(runs)
    _size(runs, slots, 0)
    for run in range(len(runs) // 2):
        posting, stop, row = runs[2 * run], runs[2 * run + 1], 0
        while posting < stop and row < len(places):
            slot = np.int64(slots[posting])
            if slot < places[row] >> 32:
                posting = first_at_least(slots, posting, stop, places[row] >> 32)
            elif slot > places[row] >> 32:
                row = first_at_least(places, row, len(places), slot << 32)
            else:
                weight = _weight(weights, columns, run, languages, slot // stride)
                at, last = _positions_of(firsts, posting, positions)
                while row < len(places) and places[row] >> 32 == slot:
                    at = first_at_least(positions, at, last, places[row] & POSITION)
                    if at < last and positions[at] == places[row] & POSITION:
                        found[row] = max(found[row], weight)
                    row += 1
                posting += 1
    return found


@kernel
def looked_up(documents: Ints, values: Float32s, wanted: Ints) -> Float32s:
    """The value of each wanted document, or 0. `documents` are ascending; it is fastest if `wanted` are too."""
    found, row = np.zeros(len(wanted), np.float32), 0
    for n in range(len(wanted)):
        row = first_at_least(
            documents, row if n and wanted[n] > wanted[n - 1] else 0, len(documents), wanted[n]
        )
        if row < len(documents) and documents[row] == wanted[n]:
            found[n] = values[row]
    return found
