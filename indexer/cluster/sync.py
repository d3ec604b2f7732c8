"""Syncs a node's files with the store's copies, both ways.

In `mirror.json` the node records each file as it was at the last sync. That base tells who has changed it since.
If both have, the store's copy wins and the node's is kept in `conflicts/`. A node with no bases has deleted
nothing, so its folder can be thrown away.
"""

import hashlib
import logging
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import DecodeError, Struct, field, json

from indexer.cluster import shared_files
from indexer.config.home import Home
from indexer.config.reloading import FileSignature, file_signature
from indexer.config.saving import locked, replace_file
from indexer.errors import InputError, ScavoError
from indexer.store import files
from indexer.store.database import Connection, Store

_DEBOUNCE_SECONDS = 0.3
"""Files must be unchanged for this long, or half a save or half an `rm -r` would reach the other nodes."""

logger = logging.getLogger(__name__)


class _Base(Struct, frozen=True):
    stored: str | None = None
    """The digest of the store's copy; None if the store has never had the file."""
    own: str = ""
    """The digest of the node's copy. It differs where the node's URLs were put into the settings."""
    signature: FileSignature | None = field(default=None, name="stamp")
    is_behind: bool = False
    """Whether the store's copy changed while the node's had a mistake in it."""


_Bases = dict[str, _Base]


def reconcile(home: Home, store: Store) -> None:
    """Syncs every file. When nothing has changed, this is one small query and takes no lock."""
    with store.reading() as connection:
        stored = files.digests(connection)
    bases = _read_bases(home)
    seen = {name: base.signature for name, base in bases.items() if base.signature}
    while (signatures := shared_files.signatures(home)) != seen and bases:
        seen = signatures
        time.sleep(_DEBOUNCE_SECONDS)
    if any(_changed_names(bases, stored, signatures)) or not home.mirror_file.exists():
        with reconciled(home, store):
            pass


@contextmanager
def reconciled(home: Home, store: Store) -> Iterator[None]:
    """Syncs before and after the block. Inside it, no other node can edit the files."""
    with locked(home):
        with store.writing() as connection:
            before = _read_bases(home)
            stored = files.digests(connection)
            bases = _sync_files(home, connection, before)
            # Should the edit fail, what was pulled stays pulled, and what was pushed is rolled back.
            pulled = {name: base for name, base in bases.items() if base.stored == stored.get(name)}
            replace_file(home.mirror_file, json.encode(before | pulled))
            yield
            bases = _sync_files(home, connection, bases)
        replace_file(home.mirror_file, json.encode(bases))


def _read_bases(home: Home) -> _Bases:
    try:
        return json.decode(home.mirror_file.read_bytes(), type=_Bases)
    except (OSError, DecodeError):
        return {}


def _changed_names(
    bases: _Bases, stored: dict[str, str], signatures: dict[str, FileSignature]
) -> Iterator[str]:
    for name in sorted({*bases, *stored, *signatures}):
        base = bases.get(name, _Base())
        if base.stored != stored.get(name) or base.signature != signatures.get(name):
            yield name


def _sync_files(home: Home, connection: Connection, before: _Bases) -> _Bases:
    stored = files.digests(connection)
    return before | {
        name: _sync_file(home, connection, name, before.get(name, _Base()), stored.get(name))
        for name in _changed_names(before, stored, shared_files.signatures(home))
    }


def _sync_file(home: Home, connection: Connection, name: str, base: _Base, stored: str | None) -> _Base:
    """Pushes or pulls one file, and returns its new base. `stored` is the digest that the store has now."""
    if not shared_files.is_shared(home, name):  # a later version of Scavo may share more
        return _Base(stored)
    signature = file_signature(home.path / name)
    if signature is None and home.path / name == home.settings_file and home.has_rules_file.exists():
        base = _Base()  # it was lost, so it comes back from the store, and no other node drops its rules
    changed_in_store = base.is_behind or stored not in (None, base.stored)
    try:
        content = shared_files.read(home, name)
    except ScavoError as error:
        logger.error("%s is not shared with other nodes until this is mended: %s", name, error)
        return _Base(stored, base.own, signature, is_behind=changed_in_store)
    own = _digest(content)
    if own == stored or (own == base.own and stored == base.stored and not changed_in_store):
        return _Base(stored, own, signature)
    if not changed_in_store:
        files.save(connection, name, own, content)
        return _Base(own, own, signature)
    if content is not None and own != base.own:
        _keep_as_conflict(home, name)
    try:
        shared_files.write(home, name, files.content(connection, name))
    except InputError as error:  # another version of Scavo has accepted it
        if content is None and home.path / name == home.settings_file:
            raise  # with no settings at all, this node would drop the rules that keep pages private
        logger.error("This node keeps its own %s, since the store's has a mistake. %s", name, error)
        return _Base(stored, own, signature)
    return _Base(stored, _digest(shared_files.read(home, name)), file_signature(home.path / name))


def _keep_as_conflict(home: Home, name: str) -> None:
    kept = home.conflicts_path / f"{name}.{time.strftime('%Y-%m-%d-%H%M%S')}"
    kept.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(home.path / name, kept)
    logger.error("%s was changed both here and on another node, whose copy wins. Ours is in %s.", name, kept)


def _digest(content: bytes | None) -> str:
    return "" if content is None else hashlib.sha256(content).hexdigest()
