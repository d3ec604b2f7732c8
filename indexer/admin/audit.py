"""The log of who changed what.

Most code need not call this. Each successful changing request to the admin or the API is logged by
`webui.auth.auditing`, whose `describe` sets the words, and each changing command by `indexer.cli.auditing`.

An entry waits in a file until it is handed in to the store. So logging neither waits for the store nor creates
one, and works while the store is damaged.
"""

import fcntl
import logging
import os
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from msgspec import DecodeError, json

from indexer.cluster.mirror import is_mirror
from indexer.config.home import Home
from indexer.errors import ScavoError
from indexer.model.audit import Entry, Via

if TYPE_CHECKING:
    from indexer.store.database import Store

__all__ = ["Entry", "Via", "entries", "hand_in", "record"]

_MAX_CHARACTERS = 500
_HAND_IN_BYTES, _MAX_BYTES = 256 << 10, 16 << 20
_SECRETS = re.compile(
    r"(?<=://)(?:[^\s/:]*:\S*|[^\s/]*)(?=@)"  # a URL's user and password
    r"|\bscavo_[0-9a-f]{16,}"
    r"|(?P<name>[?&;][\w.-]{0,30}(?:pass|pwd|secret|token|key|sig|auth|session)[\w.-]{0,30}=)[^&\s]*",
    re.IGNORECASE,
)

logger = logging.getLogger(__name__)


def record(home: Home, who: str, via: Via, what: str, url: str = "") -> None:
    """Logs a change that has been made. It never raises, and blanks whatever looks like a secret.

    `what` is a plain sentence, such as "Put 3 documents." `url` is the page or site that it was about, if any.
    Call it outside the store's transactions.
    """
    entry = Entry(secrets.randbits(62), time.time(), _cleaned(who), via, _cleaned(what), _cleaned(url))
    try:
        with _spool(home) as spool:
            if (size := spool.seek(0, os.SEEK_END)) < _MAX_BYTES:
                spool.write(
                    b"\n" + json.encode(entry)
                )  # the break comes first, after a line that a crash cut
        if size > _HAND_IN_BYTES or is_mirror(home):  # a node's folder may be thrown away
            from indexer.store.database import Store

            with Store(home) as store:
                hand_in(store)
    except (OSError, ScavoError) as error:
        logger.warning("The log of changes is not up to date. %s", error)


def _cleaned(text: str) -> str:
    line = " ".join(text[: 20 * _MAX_CHARACTERS].encode(errors="replace").decode().replace("\0", " ").split())
    line = _SECRETS.sub(lambda found: f"{found['name'] or ''}…", line)
    return line if len(line) <= _MAX_CHARACTERS else f"{line[: _MAX_CHARACTERS - 1]}…"


def _spool_file(home: Home) -> Path:
    return home.path / "audit.spool"


@contextmanager
def _spool(home: Home) -> Iterator[BinaryIO]:
    """Opens and locks the file of waiting entries."""
    with os.fdopen(os.open(_spool_file(home), os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600), "r+b") as file:
        if os.geteuid() == 0:  # after `sudo scavo`, the server must still write to it
            folder = home.path.stat()
            os.fchown(file.fileno(), folder.st_uid, folder.st_gid)
        fcntl.flock(file, fcntl.LOCK_EX)
        yield file


def hand_in(store: "Store") -> None:
    """Moves the waiting entries into the store. After a crash it hands some in again, which adds none twice."""
    from indexer.store import audit_log

    if not _spool_file(store.home).exists():
        return
    try:
        with _spool(store.home) as spool:
            taken = spool.read()
        if not taken:
            return
        waiting = []
        for line in taken.splitlines():
            with suppress(DecodeError, UnicodeDecodeError):
                waiting.append(json.decode(line, type=Entry))
        store.alongside(lambda connection: audit_log.add(connection, waiting))
        with _spool(store.home) as spool:
            rest = spool.read().removeprefix(taken)
            spool.seek(0)
            spool.write(rest)
            spool.truncate()
    except OSError as error:
        raise ScavoError(f"Cannot use {_spool_file(store.home)}: {error.strerror}.") from error


def entries(store: "Store", limit: int, skip: int = 0, who: str = "", text: str = "") -> list[Entry]:
    """The newest entries first: all, or those by one name, or those that hold some text."""
    from indexer.store import audit_log

    hand_in(store)
    with store.reading() as connection:
        return audit_log.latest(connection, limit, skip, _cleaned(who), _cleaned(text))
