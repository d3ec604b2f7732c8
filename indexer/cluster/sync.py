"""Brings a node's files and the store's copies together.

The node notes what each file was when the two last agreed, which tells who has changed it since. If both have,
the store's copy stands and the node's is kept in `conflicts/`. A node with no notes has deleted nothing, so its
folder can be thrown away.
"""

import hashlib
import logging
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import DecodeError, Struct, json

from indexer.cluster import shared_files
from indexer.config.home import Home
from indexer.config.reloading import FileSignature, file_signature
from indexer.config.saving import locked, replace_file
from indexer.errors import ScavoError
from indexer.store import files
from indexer.store.database import Connection, Store

_SETTLING_SECONDS = 0.3
"""An editor that is saving, or an `rm -r` of the whole folder, must not be taken at its word halfway."""

logger = logging.getLogger(__name__)


class _Note(Struct, frozen=True):
    stored: str | None = None
    """The digest of the store's copy; None if the store has never had the file."""
    own: str = ""
    """That of the node's. It differs where the node's URLs were put into the settings."""
    stamp: FileSignature | None = None
    is_behind: bool = False
    """Whether the store's copy changed while the node's had a mistake in it."""


_Notes = dict[str, _Note]


def reconcile(home: Home, store: Store) -> None:
    """When nothing has changed, this is one small query and takes no lock."""
    with store.reading() as connection:
        stored = files.digests(connection)
    notes = _read_notes(home)
    seen = {name: note.stamp for name, note in notes.items() if note.stamp}
    while (stamps := shared_files.stamps(home)) != seen and notes:
        seen = stamps
        time.sleep(_SETTLING_SECONDS)
    if _changed(notes, stored, stamps) or not home.mirror_file.exists():
        with reconciled(home, store):
            pass


@contextmanager
def reconciled(home: Home, store: Store) -> Iterator[None]:
    """Inside, the node's files are the latest and no node may edit them. What is changed there is handed in."""
    with locked(home):
        with store.writing() as connection:
            before, stored = _read_notes(home), files.digests(connection)
            notes = _settle_all(home, connection, before)
            # Should the edit fail, what was pulled stays pulled, and what was handed in is rolled back.
            pulled = {name: note for name, note in notes.items() if note.stored == stored.get(name)}
            replace_file(home.mirror_file, json.encode(before | pulled))
            yield
            notes = _settle_all(home, connection, notes)
        replace_file(home.mirror_file, json.encode(notes))


def _read_notes(home: Home) -> _Notes:
    try:
        return json.decode(home.mirror_file.read_bytes(), type=_Notes)
    except (OSError, DecodeError):
        return {}


def _changed(notes: _Notes, stored: dict[str, str], stamps: dict[str, FileSignature]) -> list[str]:
    return [
        name
        for name in sorted({*notes, *stored, *stamps})
        if (note := notes.get(name, _Note())).stored != stored.get(name) or note.stamp != stamps.get(name)
    ]


def _settle_all(home: Home, connection: Connection, notes: _Notes) -> _Notes:
    stored, notes = files.digests(connection), dict(notes)
    for name in _changed(notes, stored, shared_files.stamps(home)):
        if shared_files.is_shared(home, name):
            notes[name] = _settle(home, connection, name, notes.get(name, _Note()), stored.get(name))
        else:  # a later version of Scavo may share more
            notes[name] = _Note(stored.get(name))
    return notes


def _settle(home: Home, connection: Connection, name: str, note: _Note, stored: str | None) -> _Note:
    stamp, is_overtaken = (
        file_signature(home.path / name),
        note.is_behind or stored not in (None, note.stored),
    )
    try:
        content = shared_files.read(home, name)
    except ScavoError as error:
        logger.error("%s is not shared with other nodes until this is mended: %s", name, error)
        return _Note(stored, note.own, stamp, is_behind=is_overtaken)
    own = _digest(content)
    if own == stored or (own == note.own and stored == note.stored and not is_overtaken):
        return _Note(stored, own, stamp)
    if not is_overtaken:
        files.save(connection, name, own, content)
        return _Note(own, own, stamp)
    if content is not None and own != note.own:
        _set_aside(home, name)
    shared_files.write(home, name, files.content(connection, name))
    return _Note(stored, _digest(shared_files.read(home, name)), file_signature(home.path / name))


def _set_aside(home: Home, name: str) -> None:
    kept = home.conflicts_path / f"{name}.{time.strftime('%Y-%m-%d-%H%M%S')}"
    kept.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(home.path / name, kept)
    logger.error(
        "%s was changed both here and on another node. That node's stands; ours is in %s.", name, kept
    )


def _digest(content: bytes | None) -> str:
    return "" if content is None else hashlib.sha256(content).hexdigest()
