"""Gives the admin's views the store and the settings. A serving process opens one store, on first use."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock
from typing import cast

from flask import current_app, g

from indexer.config.home import Home
from indexer.config.settings import Settings, load_settings, store_url
from indexer.store.database import Store
from webui.services import services


class _SharedStore:
    """Opens the store anew after a move to PostgreSQL, and after a restore has replaced a damaged file."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._lock = Lock()
        self._store: Store | None = None
        self._identity: str | int | None = None
        self._users = 0

    def _identify(self) -> str | int | None:
        """The server's URL, else the file's inode, else None."""
        file = self._home.store_file
        return store_url(self._home) or (file.stat().st_ino if file.exists() else None)

    @contextmanager
    def borrow(self) -> Iterator[Store]:
        with self._lock:
            if self._store is None or self._identify() != self._identity:
                self._store = Store(self._home)
                self._identity = self._identify()
            store = self._store
            self._users += 1
        try:
            yield store
        finally:
            with self._lock:
                self._users -= 1
                # An idle server holds no connection, which would keep SQLite's log from being merged into
                # its file. A closed store connects again when it is used.
                if not self._users or store is not self._store:
                    store.close()


def store() -> Store:
    """The store, until the request ends."""
    if "store" not in g:
        shared = current_app.extensions.setdefault("scavo.store", _SharedStore(services().home))
        g.borrowed = ExitStack()
        g.store = g.borrowed.enter_context(shared.borrow())
    return cast(Store, g.store)


def return_store(_error: BaseException | None) -> None:
    if g.pop("store", None):
        g.borrowed.close()


def settings() -> Settings:
    return load_settings(services().home)
