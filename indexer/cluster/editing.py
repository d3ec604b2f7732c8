"""Edits the operator's files. In a cluster, an edit starts from the store's copy and reaches every node."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import tomlkit

from indexer.cluster.mirror import is_mirror
from indexer.cluster.sync import reconciled
from indexer.config.home import Home
from indexer.config.saving import checked, locked, replace_file
from indexer.config.settings import load_settings, read_text
from indexer.store.database import Store


@contextmanager
def editing(home: Home) -> Iterator[None]:
    """Locks the files against other editors, on every node, until the block ends. Not reentrant."""
    if is_mirror(home):
        with Store(home) as store, reconciled(home, store):
            yield
    else:
        with locked(home):
            yield


@contextmanager
def edit_settings(home: Home) -> Iterator[Any]:
    """Yields scavo.toml as a tomlkit document, and saves it, comments and all, if it is still valid."""
    with editing(home):
        load_settings(home)
        document = tomlkit.parse(read_text(home.settings_file) or "")
        yield document
        text = tomlkit.dumps(document)
        checked(tomlkit.parse(text).unwrap())
        replace_file(home.settings_file, text.encode())
