"""Rates the matches in the body of each hit as the place for its snippet. For the arrays, see `kernels.positions`."""

import numpy as np

from indexer.kernels.kernel import Floats, Ints, first_at_least, kernel, subroutine
from indexer.schema import Layout

_TITLE, _DESCRIPTION, _BODY = (Layout().numbers[name] for name in ("title", "description", "body"))
_REACH = 32
"""Words within which matches support each other."""
_IN_TITLE, _LIGHT = 0.3, 0.1
"""What is left of the weight of a word that the title has; and the share below which a word is light."""


@subroutine
def _rows(places: Ints, slot: int, least_position: int) -> tuple[int, int]:
    start = first_at_least(places, 0, len(places), slot << 32 | least_position)
    return start, first_at_least(places, start, len(places), slot + 1 << 32)


@subroutine
def _share_out(term_weights: Floats, in_title: Ints, out: Floats) -> None:
    """Each term's share in choosing the passage. A word of the title fits every passage, so it counts less."""
    whole = left = 0.0
    for weight in term_weights:
        whole += weight
    for term in range(len(out)):  # light words must not gain by it
        is_light = len(in_title) > 0 and term_weights[term] < _LIGHT * whole
        out[term] = term_weights[term] * (_IN_TITLE if is_light else 1.0)
    for term in in_title:
        out[term] = term_weights[term] * _IN_TITLE
    for share in out:
        left += share
    for term in range(len(out)):
        out[term] /= max(left, 1e-9)


@subroutine
def _rate(places: Ints, terms: Ints, weights: Floats, shares: Floats, nearness: Floats, out: Floats) -> None:
    """About what share of the query stands near each match, the nearer the better. `nearness` stays all zeros."""
    first = last = 0
    for at in range(len(places)):
        while places[at] - places[first] >= _REACH:
            first += 1
        while last < len(places) and places[last] - places[at] < _REACH:
            last += 1
        for n in range(first, last):
            nearness[terms[n]] = max(nearness[terms[n]], 1 - abs(places[n] - places[at]) / _REACH)
        out[at] = shares[terms[at]] * (weights[at] - 1) / 2  # the word itself beats its variants
        for n in range(first, last):
            out[at] += nearness[terms[n]] * shares[terms[n]]
            nearness[terms[n]] = 0
        out[at] = np.rint(out[at] * 1e9) / 1e9  # so that equals stay equal, in whatever order they were added


@kernel
def rated_matches(
    places: Ints, terms: Ints, weights: Floats, term_weights: Floats, first_slots: Ints, preambles: Ints
) -> tuple[Ints, Floats]:
    """A row for each hit, and the worth of each match that lies in the body of one.

    A row has the start and stop of the matches in the title, in the description, and in the body after its
    preamble. Then comes the first of the best among those in the body, or -1.
    """
    table, worth = np.empty((len(first_slots), 7), np.int64), np.empty(len(places))
    shares, nearness = np.empty(len(term_weights)), np.zeros(len(term_weights))
    for hit in range(len(first_slots)):
        row = table[hit]
        row[0], row[1] = _rows(places, first_slots[hit] + _TITLE, 0)
        row[2], row[3] = _rows(places, first_slots[hit] + _DESCRIPTION, 0)
        row[4], row[5] = _rows(places, first_slots[hit] + _BODY, preambles[hit])
        body, row[6] = slice(row[4], row[5]), -1
        if len(term_weights) > 1:
            _share_out(term_weights, terms[row[0] : row[1]], shares)
            _rate(places[body], terms[body], weights[body], shares, nearness, worth[body])
        for at in range(row[4], row[5]):
            if len(term_weights) == 1:
                worth[at] = weights[at]
            if row[6] < 0 or worth[at] > worth[row[6]]:
                row[6] = at
    return table, worth
