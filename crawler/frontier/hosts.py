"""What one crawler knows of hosts: which are the operator's own, and how each is bearing up."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from indexer.config.settings import Site
from indexer.urls.subtrees import host_of, typed_page

_SLOW_SECONDS, _SLOWER = 0.5, 3
"""A host has slowed when its answers take that long, and so many times longer than at its best."""


@dataclass
class OwnHosts:
    """They are not paced as strangers are, and may have private addresses."""

    named: set[str] = field(default_factory=set)
    """The hosts of the operator's starts, in this crawl or an earlier one."""
    origins: set[str] = field(default_factory=set)
    """Where this crawl's starts have led."""

    def includes(self, origin: str, sites: Sequence[Site]) -> bool:
        """Whether the operator named this very host and port: as a start, or in a `[[site]]` table."""
        host = host_of(origin)
        is_a_start = origin in self.origins or host in self.named
        return is_a_start or any(host == host_of(typed_page(site.url)) for site in sites)


@dataclass
class Pace:
    """Adapts the load on one host to its response times."""

    max_window: int
    window: float
    """The requests that it is given at once: halved when it slows or fails, and raised as it answers well."""
    rest: float = 0
    """Seconds between requests, when even one at a time is too many."""
    usual: float | None = None
    best: float = float("inf")

    def answered(self, seconds: float) -> None:
        self.usual = seconds if self.usual is None else 0.7 * self.usual + 0.3 * seconds
        # The best creeps up, so that a slow part of a site comes to count as normal.
        self.best = min(self.best * 1.02 + 0.001, self.usual)
        if self.usual > max(_SLOW_SECONDS, _SLOWER * self.best):
            self.rest = min(self.usual, 10) if self.window == 1 else 0
            self.failed()
        else:
            self.rest = 0
            self.window = min(self.max_window, self.window + 1 / self.window)

    def failed(self) -> None:
        self.window = max(1, self.window / 2)


@dataclass
class HostState:
    name: str
    pace: Pace
    admission: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Lets requests out in the order in which they came."""
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    slots: int = 0
    """The requests that this crawler may send at once: its share of `crawl.parallel`."""
    slots_asked: int = 0
    active: int = 0
    waiting: int = 0
    has_delay_lock: bool = False
    owes_unlock: bool = False
    """The store was away when the delay lock was to be released."""
    asked_at: float = 0
    unlocked_at: float = 0
    paused_until: float = 0
    failures: int = 0
    pauses: int = 0
    down_until: float = 0
    last_failure: str = ""
    last_good_url: str = ""
    health_check: asyncio.Task[None] | None = None

    @property
    def demand(self) -> int:
        return min(self.active + self.waiting, self.pace.max_window)
