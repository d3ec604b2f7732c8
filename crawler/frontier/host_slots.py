"""Shares each host with the other crawlers, through the store: its slots, its delay lock and its pauses."""

import asyncio
import time
from collections.abc import Callable
from typing import TypeVar

from crawler.control import CrawlControl
from crawler.frontier.hosts import HostState
from crawler.frontier.store_client import StoreClient
from indexer.errors import ScavoError, UnavailableError
from indexer.store import hosts
from indexer.store.database import Connection
from indexer.store.lease_owners import this_process

T = TypeVar("T")

TICK_SECONDS = 0.25


class HostSlots:
    def __init__(self, store: StoreClient, control: CrawlControl, slots_a_host: int) -> None:
        self._store, self._control, self._slots_a_host = store, control, slots_a_host
        self._owner = this_process()
        self._in_use: dict[str, HostState] = {}
        self._urgent: dict[str, HostState] = {}
        self._sharing: asyncio.Task[None] | None = None

    def close(self) -> None:
        if self._sharing is not None:
            self._sharing.cancel()

    def acquire_delay_lock(self, host: HostState, delay: float) -> float:
        """Returns zero if the lock was taken, or else the seconds after which to try again."""
        try:
            wait = self._store.write(
                lambda connection: hosts.acquire_delay_lock(connection, host.name, self._owner, delay or None)
            )
        except UnavailableError:
            return TICK_SECONDS
        host.has_delay_lock = not wait
        if host.has_delay_lock:
            host.owes_unlock = False
        return wait

    def release_delay_lock(self, host: HostState) -> None:
        def release(connection: Connection) -> bool:
            hosts.release_delay_lock(connection, host.name, self._owner)
            return True

        host.has_delay_lock = False
        host.unlocked_at = time.time()
        host.owes_unlock = not self._try_write(release)

    def ask_for_slots(self, host: HostState) -> None:
        """Asks at once, in one transaction for all hosts that need slots. After a refusal it asks at each tick."""
        self._in_use[host.name] = host
        self._sharing = self._sharing or asyncio.create_task(self._keep_sharing())
        got_all_it_asked = host.slots == host.slots_asked
        could_use_more = host.slots < min(host.demand, int(host.pace.window))
        if got_all_it_asked and could_use_more:
            if not self._urgent:
                asyncio.get_running_loop().call_soon(self._share_urgent)
            self._urgent[host.name] = host

    def _share_urgent(self) -> None:
        urgent, self._urgent = self._urgent, {}
        self.share(list(urgent.values()))

    async def _keep_sharing(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            for host in self._in_use.values():
                if host.owes_unlock:
                    self.release_delay_lock(host)
            self.share(list(self._in_use.values()))

    def share(self, states: list[HostState]) -> None:
        """Tells the store this crawler's demand and pauses, and learns its slots and other crawlers' pauses."""
        if not states:
            return
        now, demands = time.time(), {}
        for host in states:
            demands[host.name] = hosts.SlotDemand(host.demand, host.active, host.paused_until - now)
            host.slots_asked = host.demand
            host.changed.set()
        grants = self._try_write(
            lambda connection: hosts.share_slots(connection, self._owner, self._slots_a_host, demands)
        )
        if not grants:
            return
        for host in states:
            host.slots, pause = grants[host.name]
            if pause > max(0, demands[host.name].pause):  # another crawler's
                host.paused_until = time.time() + pause
            if not host.demand:
                self._in_use.pop(host.name, None)

    def _try_write(self, work: Callable[[Connection], T]) -> T | None:
        """Returns None while the store is away. No other crawler gets a slot or a delay lock then either."""
        try:
            return self._store.write(work) if self._control.is_running else None
        except UnavailableError:
            return None
        except ScavoError as error:
            self._control.fail(error)
            return None
