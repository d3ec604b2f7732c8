"""Scores where a query's terms stand. The first four arrays are those of `indexer.scoring.matching.Places`.

`documents` are those that the places lie in, ascending, and `stride` is the number of slots to a document.
"""

import numpy as np

from indexer.kernels.frequencies import saturated
from indexer.kernels.kernel import Bools, Floats, Ints, first_at_least, kernel
from indexer.model.positions import LENGTH_SHIFT, LINE_SHIFT, MAX_LENGTH

MEETING_REACH = 8
"""Words within which two terms meet."""


@kernel
def in_reading_order(
    places: Ints, weights: Floats, parts: Ints, order: Ints
) -> tuple[Ints, Ints, Floats, Ints]:
    """Merges occurrences, given the order that sorts their places. Each part has its size, its term and its width.

    Where one word matches twice, the order must not depend on the segment: it goes by term, width and weight.
    """
    part_of, at = np.empty(len(places), np.int64), 0
    for part in range(0, len(parts), 3):
        part_of[at : at + parts[part]], at = part, at + parts[part]
    merged, terms, widths = np.empty_like(order), np.empty_like(order), np.empty_like(order)
    own = np.empty(len(order))
    for last in range(len(order)):
        row, at = order[last], last
        merged[last], moving = places[row], (parts[part_of[row] + 1], parts[part_of[row] + 2], weights[row])
        while at and merged[at - 1] == merged[last] and (terms[at - 1], widths[at - 1], own[at - 1]) > moving:
            terms[at], widths[at], own[at] = terms[at - 1], widths[at - 1], own[at - 1]
            at -= 1
        terms[at], widths[at], own[at] = moving
    return merged, terms, own, widths


@kernel
def proximity(
    places: Ints,
    terms: Ints,
    weights: Floats,
    widths: Ints,
    documents: Ints,
    stride: int,
    term_weights: Floats,
    slot_weights: Floats,
    k1: float,
) -> Floats:
    """Scores each pair of terms as a term, of which a meeting at distance d is 1/d² of an occurrence.

    After Büttcher, Clarke and Lushman (2006). Being in the wrong order adds one to the distance.
    `slot_weights` has a number for each place.
    """
    meetings, row = np.zeros((len(documents), len(term_weights))), 0
    for left in range(len(places) - 1):
        one, other, step = terms[left], terms[left + 1], places[left + 1] - places[left] - widths[left]
        if step < MEETING_REACH and one != other:
            row = first_at_least(documents, row, len(documents) - 1, (places[left] >> 32) // stride)
            distance = max(step, 0) + (2 if one > other else 1)
            # A pair is filed under its lighter term, whose weight it gets.
            lighter = one if term_weights[one] < term_weights[other] else other
            meetings[row, lighter] += (
                weights[left] * weights[left + 1] * slot_weights[left] / (distance * distance)
            )
    scores = np.zeros(len(documents))
    for row in range(len(documents)):
        for term in range(len(term_weights)):
            scores[row] += saturated(meetings[row, term], term_weights[term], k1)
    return scores


@kernel
def equality(
    places: Ints,
    terms: Ints,
    weights: Floats,
    widths: Ints,
    documents: Ints,
    has_names: Bools,
    term_weights: Floats,
    field_weights: Floats,
    weight: float,
    k1: float,
) -> Floats:
    """Rates lines of a title, heading, term or link text by how much of the query they hold, and how little else.

    Each field's best line counts, and the sum is scored as the frequency of a term with `weight` times the query's.
    """
    frequencies, whole = np.zeros(len(documents)), 0.0
    for each in term_weights:
        whole += each
    at = row = 0
    best_of_term = np.full(len(term_weights), -1)
    while at < len(places):
        slot = places[at] >> 32
        document, field = divmod(slot, len(has_names))
        end, best = first_at_least(places, at, len(places), slot + 1 << 32), 0.0
        while has_names[field] and at < end:
            line_end = first_at_least(places, at, end, (places[at] >> LINE_SHIFT) + 1 << LINE_SHIFT)
            for n in range(at, line_end):  # a term counts once, be it there twice
                known = best_of_term[terms[n]]
                if known < at or (weights[n], widths[n]) > (weights[known], widths[known]):
                    best_of_term[terms[n]] = n
            held, words = 0.0, 0
            for n in range(at, line_end):
                if best_of_term[terms[n]] == n:
                    held, words = held + term_weights[terms[n]] * weights[n] / whole, words + widths[n]
            filled = min(words / max(places[at] >> LENGTH_SHIFT & MAX_LENGTH, 1), 1.0)
            best, at = max(best, held * held * held * filled), line_end
        row = first_at_least(documents, row, len(documents) - 1, document)
        frequencies[row] += best * field_weights[field]
        at = end
    for row in range(len(documents)):
        frequencies[row] = saturated(frequencies[row], weight * whole, k1)
    return frequencies
