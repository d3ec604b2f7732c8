"""Splits an iterable into batches."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def batches(values: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """Lists of up to `size` values. The default is short enough for an IN list of SQL."""
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


def batches_weighing(values: Iterable[T], weight_of: Callable[[T], int], enough: int) -> Iterator[list[T]]:
    """Lists that each end with the value that brings their total weight to `enough`."""
    batch, weight = [], 0
    for value in values:
        batch.append(value)
        weight += weight_of(value)
        if weight >= enough:
            yield batch
            batch, weight = [], 0
    if batch:
        yield batch
