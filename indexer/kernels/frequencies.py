"""Turns postings into BM25F's term frequencies (Robertson and Zaragoza, 2009), and those into scores.

A word's arrays are as in `indexer.kernels.postings`. The arrays after them weigh one segment's slots. `lengths` is by
slot. `body_lengths` repeats those of the bodies, where most postings are, so that they lie close together. `kinds`
has each document's row in `dilutions`, and that row has two numbers a and b for each field: an occurrence in a slot
of length n adds 1 / (a + b * n).
"""

from typing import TypeVar

import numpy as np

from indexer.kernels.kernel import (
    Float32s,
    Floats,
    Integer,
    Ints,
    UInt8s,
    UInt32s,
    first_at_least,
    kernel,
    subroutine,
)
from indexer.kernels.postings import next_wanted, posting_count, variant_weight
from indexer.schema import Layout

Frequencies = TypeVar("Frequencies", float, Floats, Float32s)

BODY = Layout().numbers["body"]


@subroutine
def saturated(frequencies: Frequencies, weight: float, k1: float) -> Frequencies:
    """BM25's score for a term frequency, or for each of an array of them."""
    return frequencies / (frequencies + k1) * (weight * (k1 + 1))  # type: ignore[return-value]


@subroutine
def _slot_weight(
    lengths: UInt32s,
    body_lengths: UInt32s,
    kinds: UInt8s,
    dilutions: Floats,
    stride: int,
    document: Integer,
    field: Integer,
) -> float:
    length = body_lengths[document] if field == BODY else lengths[document * stride + field]
    cell = 2 * (np.int64(kinds[document]) * stride + field)
    weight: float = 1 / (dilutions[cell] + dilutions[cell + 1] * np.float64(length))
    return weight


@kernel
def slot_weights(
    lengths: UInt32s,
    body_lengths: UInt32s,
    kinds: UInt8s,
    dilutions: Floats,
    stride: int,
    places: Ints,
    base: int,
) -> Floats:
    """What an occurrence at each place adds. Among the places, the segment's documents are numbered from `base` on."""
    weights = np.empty(len(places))
    for n in range(len(places)):
        if n and places[n] >> 32 == places[n - 1] >> 32:
            weights[n] = weights[n - 1]
        else:
            document, field = divmod(places[n] >> 32, stride)
            weights[n] = _slot_weight(lengths, body_lengths, kinds, dilutions, stride, document - base, field)
    return weights


@kernel
def posting_frequencies(
    slots: UInt32s,
    firsts: UInt32s,
    languages: Ints,
    runs: Ints,
    weights: Floats,
    stride: int,
    field: int,
    lengths: UInt32s,
    body_lengths: UInt32s,
    kinds: UInt8s,
    dilutions: Floats,
) -> tuple[Ints, Floats]:
    """For each posting: its document, and what it adds to the frequency there."""
    size, columns, count = posting_count(runs, slots, len(slots)), 2 * len(weights) // len(runs), 0
    owners, added = np.empty(size, np.int64), np.empty(size)
    for run in range(len(runs) // 2):
        for posting in range(runs[2 * run], runs[2 * run + 1]):
            document, own_field, weight = variant_weight(
                slots, posting, languages, weights, columns, run, stride, field
            )
            weight *= np.int64(firsts[posting + 1]) - np.int64(firsts[posting])
            weight *= _slot_weight(lengths, body_lengths, kinds, dilutions, stride, document, own_field)
            owners[count], added[count] = document, weight
            count += weight > 0
    return owners[:count], added[:count]


@kernel
def add_frequencies(
    slots: UInt32s,
    firsts: UInt32s,
    languages: Ints,
    runs: Ints,
    weights: Floats,
    stride: int,
    field: int,
    lengths: UInt32s,
    body_lengths: UInt32s,
    kinds: UInt8s,
    dilutions: Floats,
    documents: Ints,
    out: Floats,
) -> None:
    """Adds the word's frequency in each of some ascending documents, or in every document if none is given."""
    columns = 2 * len(weights) // len(runs)
    posting_count(runs, slots, 0)
    for run in range(len(runs) // 2):
        posting, stop, row = runs[2 * run], runs[2 * run + 1], 0
        while posting < stop:
            if len(documents):
                posting, row = next_wanted(slots, posting, stop, documents, row, stride)
                if posting == stop:
                    break
            document, own_field, weight = variant_weight(
                slots, posting, languages, weights, columns, run, stride, field
            )
            weight *= np.int64(firsts[posting + 1]) - np.int64(firsts[posting])
            weight *= _slot_weight(lengths, body_lengths, kinds, dilutions, stride, document, own_field)
            out[row if len(documents) else document] += weight
            posting += 1


@kernel
def mark_documents(
    slots: UInt32s,
    firsts: UInt32s,
    languages: Ints,
    runs: Ints,
    weights: Floats,
    stride: int,
    field: int,
    kinds: UInt8s,
    dilutions: Floats,
    out: UInt8s,
) -> None:
    """Sets a 1 for each document in which the word has some frequency."""
    columns = 2 * len(weights) // len(runs)
    posting_count(runs, slots, 0)
    for run in range(len(runs) // 2):
        for posting in range(runs[2 * run], runs[2 * run + 1]):
            document, own_field, weight = variant_weight(
                slots, posting, languages, weights, columns, run, stride, field
            )
            if weight and dilutions[2 * (np.int64(kinds[document]) * stride + own_field)] < np.inf:
                out[document] = 1


@kernel
def summed(owners: Ints, added: Floats, order: Ints) -> tuple[Ints, Float32s]:
    """The distinct owners, given the order that sorts them, and the sum of what is added to each."""
    documents, sums, count, total = np.empty(len(order), np.int64), np.empty(len(order), np.float32), 0, 0.0
    for row in order:
        if not count or documents[count - 1] != owners[row]:
            documents[count], count, total = owners[row], count + 1, 0.0
        total += added[row]
        sums[count - 1] = total
    return documents[:count], sums[:count]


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


@kernel
def add_scores(frequencies: Float32s, weight: float, k1: float, out: Float32s) -> None:
    for n in range(len(out)):
        out[n] = np.float64(out[n]) + saturated(np.float64(frequencies[n]), weight, k1)
