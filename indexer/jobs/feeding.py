"""Runs feeders beside the jobs of every node's worker, while the writer on OpenSearch offers shares."""

import time
from math import inf

from indexer.config.home import Home
from indexer.config.settings import load_settings
from indexer.indexing.feeders import WRITER_LOCK, Feeders
from indexer.store import shares
from indexer.store.database import Store

_RETRY_SECONDS = 60
"""A feeder that fails leaves a claimed share behind, which the writer has to take over."""


class Feeding:
    def __init__(self, home: Home) -> None:
        self._home, self._feeders = home, Feeders(home)
        self._retry_at = -inf

    def step(self) -> None:
        if self._feeders.collect_ended():
            self._retry_at = time.monotonic() + _RETRY_SECONDS
        if time.monotonic() < self._retry_at or not load_settings(self._home).index.url:
            return
        with Store(self._home) as store:
            with store.reading() as connection:
                offered = shares.offered_count(connection)
            if offered and store.is_locked(WRITER_LOCK):
                self._feeders.start(offered)

    def close(self) -> None:
        self._feeders.close()
