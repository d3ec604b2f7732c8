"""A page's vectors as they are stored, and what a search among them finds."""

from math import sqrt
from typing import NamedTuple

STEPS = 28
"""A vector of length 1 is stored in signed bytes, with so many steps to the size of its average component."""


def unit_length(dimensions: int) -> float:
    """The length of a stored vector."""
    return STEPS * sqrt(dimensions)


class PageVectors(NamedTuple):
    """One vector for each passage of a document that has been embedded."""

    id: int
    spans: bytes
    """Each passage's start and stop in the UTF-8 of the body: unsigned, 32 bits, little-endian."""
    values: bytes


class Similar(NamedTuple):
    id: int
    similarity: float
    """The cosine between the query and the page's nearest passage."""
    passage: tuple[int, int]
    """That passage's span."""
