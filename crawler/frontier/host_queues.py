"""The URLs that one crawler has leased, dealt out so that a slow host does not hold up the others."""

from collections import Counter, deque

from indexer.model.visit import FrontierEntry, StoredPage
from indexer.urls.identity import origin_of

Leased = tuple[FrontierEntry, StoredPage | None]

_OUT_A_HOST = 32
"""Enough to keep a host's connections and the readers busy."""


class HostQueues:
    def __init__(self) -> None:
        self._waiting: dict[str, deque[Leased]] = {}
        self._out: Counter[str] = Counter()
        self._held: set[int] = set()
        self.waiting = self.out = 0
        self.paced: set[str] = set()
        """The origins that take one request at a time."""

    def add(self, lead: FrontierEntry, known: StoredPage | None) -> None:
        if lead.id in self._held:  # its lease had lapsed, and has come back
            return
        self._held.add(lead.id)
        self._waiting.setdefault(origin_of(lead.url), deque()).append((lead, known))
        self.waiting += 1

    def next_origin(self) -> str | None:
        """Whose URL can be dealt now."""
        for origin in self._waiting:
            if self._out[origin] < (2 if origin in self.paced else _OUT_A_HOST):
                return origin
        return None

    def deal(self) -> Leased | None:
        if (origin := self.next_origin()) is None:
            return None
        queue = self._waiting.pop(origin)
        leased = queue.popleft()
        if queue:
            self._waiting[origin] = queue  # to the back
        self._out[origin] += 1
        self.waiting, self.out = self.waiting - 1, self.out + 1
        return leased

    def done(self, lead: FrontierEntry) -> None:
        self._out[origin_of(lead.url)] -= 1
        self.out -= 1
        self._held.discard(lead.id)

    def keys(self) -> list[int]:
        return list(self._held)
