"""Keeps the frequencies of the commonest words in all documents. They cost most to add up, and are asked for most."""

from threading import Lock

from cachetools import LFUCache

from indexer.index.arrays import Array

ROOM = 48 << 20


class RecentSums:
    """Threads may share it."""

    def __init__(self) -> None:
        self._sums, self._lock = LFUCache[object, Array](ROOM, getsizeof=lambda sums: sums.nbytes), Lock()

    def get(self, term: object) -> Array | None:
        with self._lock:
            return self._sums.get(term)

    def put(self, term: object, sums: Array) -> None:
        with self._lock:
            if sums.nbytes <= self._sums.maxsize:
                self._sums[term] = sums
