"""Indexes the pushed documents that a lost node of a cluster has stored. Its mark is lost with it."""

from indexer.config.home import Home
from indexer.config.settings import load_settings
from indexer.indexing.feeders import WRITER_LOCK
from indexer.indexing.update import update_awaited
from indexer.store import outbox
from indexer.store.database import Store
from indexer.store.outbox import Change


class Leftovers:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._oldest: list[int] = []

    def step(self) -> None:
        """A change is left over if it waited at the last step too, and nobody is writing the index."""
        with Store(self._home) as store:
            with store.reading() as connection:
                oldest = outbox.pending(connection, Change.AWAITED, enough=1).rows
            was_waiting, self._oldest = oldest == self._oldest, oldest
            if oldest and was_waiting and not store.is_locked(WRITER_LOCK):
                update_awaited(store, load_settings(self._home), hides=True)
