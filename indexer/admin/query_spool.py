"""Where queries wait to be counted, so that no search waits for the store.

A line holds no address and no time of day.
"""

import time
from contextlib import suppress
from functools import cache
from io import FileIO
from pathlib import Path

from indexer.config.home import Home

_MAX_BYTES = 8 << 20
"""With no worker and no admin to empty it, the file stops growing here."""
_MAX_CHARACTERS = 200


@cache
def spool_file(home: Home) -> Path:
    return home.path / "queries.spool"


def today() -> int:
    return int(time.time() // 86400)


def spool(home: Home, query: str, found: bool) -> None:
    if words := " ".join(query.lower().split())[:_MAX_CHARACTERS]:
        append(home, f"{today()} {found:d} {words}\n")


def append(home: Home, lines: str) -> None:
    """Appends in one unbuffered write, which is atomic between processes. A full disk must not fail a search."""
    with suppress(OSError), FileIO(spool_file(home), "a") as file:
        if file.tell() < _MAX_BYTES:
            file.write(lines.encode(errors="replace"))
