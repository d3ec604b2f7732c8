"""Edits the operator's files. In a cluster, an edit starts from the store's copy and reaches every node."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager

from indexer import operator_files
from indexer.cluster.mirror import is_mirror
from indexer.cluster.sync import reconciled
from indexer.config.home import Home
from indexer.config.inheritance import Table
from indexer.config.saving import locked
from indexer.config.settings import parse_settings, settings_text
from indexer.config.toml_editing import rewritten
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
def edit_settings(home: Home) -> Iterator[Table]:
    """Yields the tables of scavo.toml, and saves the changes to them if they are valid. Comments stay."""
    with editing(home):
        text = settings_text(home)
        parse_settings(home, text)
        yield (tables := tomllib.loads(text))
        # A command line may hold bytes that are not UTF-8. The check then refuses them.
        operator_files.save(home, home.settings_file, rewritten(text, tables).encode(errors="surrogatepass"))
