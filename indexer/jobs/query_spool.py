"""Where queries wait to be counted, so that no search waits for the store.

A line holds no address and no time of day.
"""

import time
from contextlib import suppress
from pathlib import Path

from indexer.config.home import Home

_MAX_BYTES = 8 << 20
"""With no worker and no admin to empty it, the file stops growing here."""
_MAX_CHARACTERS = 200


def spool_file(home: Home) -> Path:
    return home.path / "queries.spool"


def today() -> int:
    return int(time.time() // 86400)


def spool(home: Home, query: str, found: bool) -> None:
    if words := " ".join(query.lower().split())[:_MAX_CHARACTERS]:
        # One unbuffered append is atomic between processes. A full disk must not trouble the searcher.
        with suppress(OSError), spool_file(home).open("ab", buffering=0) as file:
            if file.tell() < _MAX_BYTES:
                file.write(f"{today()} {found:d} {words}\n".encode(errors="replace"))
