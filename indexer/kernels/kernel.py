"""Marks the functions that Numba compiles. Until it has, the same code runs in the interpreter.

Both must give the same result. So a kernel widens each number that it reads from an array of a narrower type,
with `np.int64` or `np.float64`. Its annotations are its one signature, and every array is contiguous. Compiled
code checks no index, so a kernel checks whatever it takes from a file before it uses that as an index.
"""

from collections.abc import Callable
from functools import update_wrapper
from typing import Any, Generic, ParamSpec, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

P = ParamSpec("P")
R = TypeVar("R")

Integer: TypeAlias = int | np.int64
Bools: TypeAlias = NDArray[np.bool_]
Int8s: TypeAlias = NDArray[np.int8]
Ints: TypeAlias = NDArray[np.int64]
UInt8s: TypeAlias = NDArray[np.uint8]
UInt16s: TypeAlias = NDArray[np.uint16]
UInt32s: TypeAlias = NDArray[np.uint32]
UInt64s: TypeAlias = NDArray[np.uint64]
Float32s: TypeAlias = NDArray[np.float32]
Floats: TypeAlias = NDArray[np.float64]

KERNELS: list["Kernel[..., Any]"] = []
SUBROUTINES: list[Callable[..., Any]] = []


class Kernel(Generic[P, R]):
    """It only reads its arrays, but for those whose names begin with `out`."""

    def __init__(self, source: Callable[P, R]) -> None:
        self.source = source
        self.run: Callable[P, R] = source
        update_wrapper(self, source)
        KERNELS.append(self)

    def __call__(self, *arguments: P.args, **keywords: P.kwargs) -> R:
        return self.run(*arguments, **keywords)


def kernel(source: Callable[P, R]) -> Kernel[P, R]:
    return Kernel(source)


def subroutine(source: Callable[P, R]) -> Callable[P, R]:
    """Marks a function that kernels call, and that makes no array. It stays a plain function for all other code."""
    SUBROUTINES.append(source)
    return source


@subroutine
def first_at_least(values: NDArray[Any], start: int, stop: int, wanted: Any) -> int:
    """The first index from `start` on whose value is not below `wanted`, or else `stop`. Values are ascending.

    It gallops, so its cost grows with the distance from `start`, and not with the size of the array.
    """
    step = 1
    while start + step <= stop and values[start + step - 1] < wanted:
        start += step
        step *= 2
    stop = min(stop, start + step - 1)
    while start < stop:
        middle = (start + stop) >> 1
        if values[middle] < wanted:
            start = middle + 1
        else:
            stop = middle
    return start
