"""The URLs that one crawler has leased, queued by host so that a slow host does not hold up the others."""

from collections import Counter, deque

from indexer.model.visit import FrontierEntry, StoredPage
from indexer.urls.identity import origin_of

Leased = tuple[FrontierEntry, StoredPage | None]

_MAX_ACTIVE_A_HOST = 32
"""Enough to keep a host's connections and the extractors busy."""


class HostQueues:
    """An entry is waiting until it is popped, and then active until its visit is done."""

    def __init__(self) -> None:
        self._queues: dict[str, deque[Leased]] = {}
        self._active_by_origin: Counter[str] = Counter()
        self._delayed: set[str] = set()
        self.ids: set[int] = set()
        self.waiting = self.active = 0

    def add(self, entry: FrontierEntry, stored: StoredPage | None) -> None:
        if entry.id in self.ids:  # its lease had lapsed, and has come back
            return
        self.ids.add(entry.id)
        self._queues.setdefault(origin_of(entry.url), deque()).append((entry, stored))
        self.waiting += 1

    def mark_delayed(self, origin: str) -> None:
        """Notes that the origin takes one request at a time."""
        self._delayed.add(origin)

    def next_origin(self) -> str | None:
        """The first origin that has a waiting entry and room for it."""
        for origin in self._queues:
            if self._active_by_origin[origin] < (2 if origin in self._delayed else _MAX_ACTIVE_A_HOST):
                return origin
        return None

    def pop(self) -> Leased | None:
        if (origin := self.next_origin()) is None:
            return None
        queue = self._queues.pop(origin)
        leased = queue.popleft()
        if queue:
            self._queues[origin] = queue  # to the back
        self._active_by_origin[origin] += 1
        self.waiting -= 1
        self.active += 1
        return leased

    def done(self, entry: FrontierEntry) -> None:
        self._active_by_origin[origin_of(entry.url)] -= 1
        self.active -= 1
        self.ids.discard(entry.id)
