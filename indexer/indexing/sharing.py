"""Lets the one writer on OpenSearch share its work with feeders on all nodes, and with those who index pings.

A claim on a share only saves work: a share that two processes write comes out right. So a claim needs neither a
lock nor a clock. When the writer has nothing else left, it waits a while, and then writes the claimed shares itself.
"""

import time
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, closing, suppress
from functools import partial
from itertools import chain, islice

from msgspec import msgpack

from indexer.engines.opensearch.feeding import Share
from indexer.engines.opensearch.updating import SHARE_SIZE, Updater, write_alone
from indexer.errors import ScavoError
from indexer.indexing.feeders import INTERIM_LOCK, Feeders
from indexer.processes.allocator import keep_freed_memory
from indexer.store import outbox, shares
from indexer.store.database import Lock, Store
from indexer.store.outbox import Change

_MAX_UNFINISHED = 200
"""Shares in the store at once."""
_PATIENCE_SECONDS = 5.0
"""A claim is waited for so long, or twice as long as the writer's slowest share took."""
_POLL_SECONDS = 0.05


class Sharing:
    """Its maker holds the writer's lock."""

    def __init__(self, store: Store, lock: Lock, beside_crawl: bool) -> None:
        self._store, self._beside_crawl = store, beside_crawl
        self.check_lock = lock.check
        self._patience = _PATIENCE_SECONDS
        store.alongside(shares.withdraw_all)  # those of a writer that has died

    def spread(self, updater: Updater, work: Iterator[Share]) -> None:
        first = list(islice(work, 2))
        if len(first) < 2:
            write_alone(updater, iter(first))
            return
        keep_freed_memory()
        try:
            with closing(Feeders(self._store.home, spared_cores=1)) as feeders:
                self._write_all(updater, map(msgpack.encode, chain(first, work)), feeders)
        except BaseException:
            with suppress(ScavoError):  # then the next writer does it
                self.check_lock()
                self._store.alongside(shares.withdraw_all)
            raise

    def _write_all(self, updater: Updater, work: Iterator[bytes], feeders: Feeders) -> None:
        idle_since = time.monotonic()
        while rows := self._offer_more(work):
            if claimed := self._store.alongside(shares.claim):
                if not self._beside_crawl:  # which needs this node's cores
                    feeders.start(len(rows))
                self._write(updater, claimed, again=False)
                idle_since = time.monotonic()
            elif time.monotonic() < idle_since + self._patience:
                time.sleep(_POLL_SECONDS)
            elif claimed := self._store.alongside(partial(shares.take_over, row=rows[0])):
                self._write(updater, claimed, again=True)

    def _offer_more(self, work: Iterator[bytes]) -> list[int]:
        """Returns the rows of the unfinished shares."""
        rows = self._store.alongside(shares.unfinished)
        if more := list(islice(work, max(0, _MAX_UNFINISHED - len(rows)))):
            self._store.alongside(partial(shares.offer, shares=more))
            rows = self._store.alongside(shares.unfinished)
        # The next writer withdraws all shares, so none being left means nothing without the lock.
        self.check_lock()
        return rows if rows or not more else self._offer_more(work)

    def _write(self, updater: Updater, claimed: shares.Claim, again: bool) -> None:
        self.check_lock()
        started = time.monotonic()
        updater.write(msgpack.decode(claimed.packed, type=Share), again)
        self._patience = max(self._patience, 2 * (time.monotonic() - started))
        self._store.alongside(partial(shares.finish, claimed=claimed))

    def without_interim(self) -> AbstractContextManager[object]:
        return self._store.lock(INTERIM_LOCK)

    def interim_ids(self) -> Collection[int]:
        """Also the first awaited ones, which a process may have written just before it died."""
        with self._store.reading() as connection:
            awaited = outbox.pending(connection, Change.AWAITED, SHARE_SIZE).keys
            return awaited | outbox.pending(connection, Change.INTERIM).keys
