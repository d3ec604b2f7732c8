"""Where each term occurs, as four arrays, and how several such sets become one.

A slot is one field of one document: `document * Layout.slots + field`. A posting is one term in one slot.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from indexer.index.arrays import Array, narrowed, offsets, ranges, run_starts

_SLAB = 1 << 18


class Postings(NamedTuple):
    starts: Array
    """Term t has the postings `starts[t]:starts[t + 1]`."""
    slots: Array
    """Each posting's slot; ascending within a term."""
    firsts: Array
    """Posting p has the positions `firsts[p]:firsts[p + 1]`."""
    positions: Array
    """Ascending within a posting. For fields of names, see `indexer.model.positions`."""


class Part(NamedTuple):
    """Postings to be written into a new segment."""

    postings: Postings
    terms: Array
    """Each term's number there."""
    documents: Array
    """Each document's number there, ascending; -1 if it is left out."""


class Slab(NamedTuple):
    """The postings of a range of the new segment's terms."""

    postings_per_term: Array
    slots: Array
    positions_per_posting: Array
    positions: Array


def invert(terms: Array, slots: Array, positions: Array) -> tuple[Array, Postings]:
    """The distinct terms among some occurrences, given in reading order, and their postings."""
    keys = terms.astype(np.int64) << 32
    keys |= np.arange(len(keys))
    keys.sort()
    order = keys & 0xFFFFFFFF
    keys -= order
    keys |= slots[order]
    firsts = run_starts(keys)
    keys = keys[firsts]
    starts = run_starts(keys >> 32)
    return (keys[starts] >> 32).astype(np.int32), Postings(
        narrowed(np.append(starts, len(firsts))),
        narrowed(keys & 0xFFFFFFFF),
        narrowed(np.append(firsts, len(order))),
        narrowed(positions)[order],
    )


def combine(parts: Sequence[Part], stride: int) -> Iterator[Slab]:
    """The parts' postings by new term, a quarter of a million positions at a time, whatever their size."""
    term_count = max(int(part.terms.max(initial=-1)) for part in parts) + 1
    sizes = np.zeros(term_count, np.int64)
    for postings, terms, _ in parts:
        sizes[terms] += np.diff(postings.firsts[postings.starts]).astype(np.int64)
    cuts = [*run_starts(offsets(sizes)[:-1] // _SLAB).tolist(), term_count]
    orders = [part.terms.argsort().astype(np.int32) for part in parts]
    bounds = [part.terms[order].searchsorted(cuts) for part, order in zip(parts, orders, strict=True)]
    for n in range(len(cuts) - 1):
        taken = [
            _take(part, order[bound[n] : bound[n + 1]], stride)
            for part, order, bound in zip(parts, orders, bounds, strict=True)
        ]
        runs = _Runs(*(np.concatenate(column) for column in zip(*taken, strict=True)))
        order = runs.terms.argsort(kind="stable")
        chosen = ranges(offsets(runs.postings)[order], runs.postings[order])
        yield Slab(
            np.bincount(runs.terms - cuts[n], runs.postings, cuts[n + 1] - cuts[n]).astype(np.int64),
            runs.slots[chosen],
            runs.positions_per_posting[chosen],
            _slices(runs.positions, offsets(runs.sizes)[order], runs.sizes[order]),
        )


class _Runs(NamedTuple):
    """A run is what one part has of one term. Moving whole runs is much quicker than moving each posting."""

    terms: Array
    postings: Array
    sizes: Array
    """For each run: its new term, its number of postings and its number of positions."""
    slots: Array
    positions_per_posting: Array
    positions: Array


def _take(part: Part, terms: Array, stride: int) -> _Runs:
    """The runs of some of a part's terms, with their new slots, and without the documents that are left out."""
    postings = part.postings
    starts, stops = postings.starts[terms].astype(np.int64), postings.starts[terms + 1].astype(np.int64)
    per_term, firsts = stops - starts, postings.firsts[starts].astype(np.int64)
    sizes = postings.firsts[stops].astype(np.int64) - firsts
    positions = _slices(postings.positions, firsts, sizes)
    chosen = ranges(starts, per_term)
    counts = (postings.firsts[1:][chosen] - postings.firsts[chosen]).astype(np.int64)
    slots = postings.slots[chosen].astype(np.int64)
    documents = slots // stride
    slots += (part.documents[documents] - documents) * stride
    if not (stays := slots >= 0).all():
        bounds = offsets(per_term)
        per_term, sizes = np.diff(offsets(stays)[bounds]), np.diff(offsets(counts * stays)[bounds])
        slots, counts, positions = slots[stays], counts[stays], positions[stays.repeat(counts)]
    return _Runs(part.terms[terms], per_term, sizes, slots, counts, positions)


def _slices(values: Array, starts: Array, counts: Array) -> Array:
    """`values[start : start + count]` for each pair, concatenated. Those of a segment follow one another."""
    if len(starts) and (starts[1:] == (starts + counts)[:-1]).all():
        return values[starts[0] : starts[-1] + counts[-1]]
    return values[ranges(starts, counts)]
