"""What the processes of one server count together: their searches, and the requests of each anonymous client.

Both are kept in memory that is mapped before the processes part. It has a fixed size and belongs to no file, and no
process ever waits for another.
"""

import mmap
import secrets
from bisect import bisect_left
from functools import lru_cache
from hashlib import blake2b
from threading import Lock
from typing import NamedTuple

from indexer.admin.client_networks import network_of

CHANNELS = ("page", "api", "embed", "feed", "mcp", "suggest")
OUTCOMES = ("ok", "refused", "error")
BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, float("inf"))
"""Upper bounds of a search's time, in seconds."""
WINDOW_SECONDS = 60
_SLOTS = 1 << 16
_CHANNEL_SIZE = len(OUTCOMES) + len(BUCKETS) + 1
_ROW_SIZE = len(CHANNELS) * _CHANNEL_SIZE + 1


def _shared_numbers(count: int) -> "memoryview[float]":
    return memoryview(mmap.mmap(-1, 8 * count)).cast("d")


class Searches(NamedTuple):
    outcomes: list[float]
    buckets: list[float]
    """Each search is in one."""
    seconds: float


class Counts:
    """Each process writes its own row: for each channel its `Searches`, and then the requests that were limited."""

    def __init__(self, processes: int = 1) -> None:
        self._numbers, self._row, self._lock = _shared_numbers(processes * _ROW_SIZE), 0, Lock()

    def use_row(self, process: int) -> None:
        """A process that replaces another goes on from its numbers, so no sum ever falls."""
        self._row = process * _ROW_SIZE

    def add_search(self, channel: str, outcome: str, seconds: float) -> None:
        numbers, at = self._numbers, self._row + CHANNELS.index(channel) * _CHANNEL_SIZE
        with self._lock:
            numbers[at + OUTCOMES.index(outcome)] += 1
            numbers[at + len(OUTCOMES) + bisect_left(BUCKETS, seconds)] += 1
            numbers[at + _CHANNEL_SIZE - 1] += seconds

    def add_limited(self) -> None:
        with self._lock:
            self._numbers[self._row + _ROW_SIZE - 1] += 1

    def _sum(self, column: int) -> float:
        return sum(self._numbers[column::_ROW_SIZE])

    def searches(self, channel: str) -> Searches:
        at = CHANNELS.index(channel) * _CHANNEL_SIZE
        *counts, seconds = map(self._sum, range(at, at + _CHANNEL_SIZE))
        return Searches(counts[: len(OUTCOMES)], counts[len(OUTCOMES) :], seconds)

    def limited(self) -> float:
        return self._sum(_ROW_SIZE - 1)


class Allowances:
    """A token bucket for each client, which holds a minute's requests. It is stored as the time when it is full again.

    A client has two slots, by a keyed hash of its network, and goes by the fuller. So it is held up by others only if
    both of its slots are shared with clients that are over the limit. Processes that write at the same moment may lose
    a count, which errs on the client's side.
    """

    def __init__(self) -> None:
        self._full_at, self._key = _shared_numbers(2 * _SLOTS), secrets.token_bytes(16)
        self._slots_of = lru_cache(maxsize=4096)(self._slots)

    def _slots(self, address: str) -> tuple[int, int]:
        digest = blake2b(network_of(address).encode(errors="replace"), digest_size=8, key=self._key).digest()
        rest, first = divmod(int.from_bytes(digest), _SLOTS)
        return first, _SLOTS + rest % _SLOTS

    def take(self, address: str, a_minute: int, now: float) -> float:
        """Counts a request and returns 0; or else the seconds until one is allowed. `now` is `time.monotonic()`."""
        full_at, (first, second) = self._full_at, self._slots_of(address)
        owed = max(min(full_at[first], full_at[second]) - now, 0.0) + WINDOW_SECONDS / a_minute
        if owed > WINDOW_SECONDS + 1e-6:
            return owed - WINDOW_SECONDS
        full_at[first] = max(full_at[first], now + owed)
        full_at[second] = max(full_at[second], now + owed)
        return 0.0


class Traffic(NamedTuple):
    counts: Counts
    allowances: Allowances

    @classmethod
    def of(cls, processes: int) -> "Traffic":
        return cls(Counts(processes), Allowances())
