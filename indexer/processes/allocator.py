"""Keeps glibc from handing back the memory of each batch of arrays, only to fault it in again for the next."""

from contextlib import suppress

TOP_PAD = 32 << 20
_M_TOP_PAD = -2


def keep_freed_memory() -> None:
    """For the rest of this process, what `MALLOC_TOP_PAD_` does from a start. Other C libraries ignore it."""
    import ctypes

    with suppress(AttributeError, OSError):
        ctypes.CDLL(None).mallopt(_M_TOP_PAD, TOP_PAD)
