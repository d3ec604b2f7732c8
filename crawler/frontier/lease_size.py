"""Decides how many URLs a crawler leases at a time."""

from bisect import bisect_left
from collections import deque

MIN_LEASE, MAX_LEASE = 16, 256
_SECONDS = 15
_SHARES = 4


class LeaseSize:
    """A lease is as many URLs as were visited in the last 15 seconds.

    Each lease costs a transaction. With a shorter memory, a crawl that busy cores have slowed would lease less,
    spend more on transactions, and slow further.
    """

    def __init__(self) -> None:
        self._visited_at: deque[float] = deque(maxlen=MAX_LEASE)

    def note_visit(self, now: float) -> None:
        self._visited_at.append(now)

    def size(self, now: float, queued: int, is_shared: bool) -> int:
        """In a crawl that `is_shared`, most of the queue is left for the other crawlers."""
        recent = len(self._visited_at) - bisect_left(self._visited_at, now - _SECONDS)
        return max(MIN_LEASE, min(recent, queued // _SHARES) if is_shared else recent)
