"""What is searchable, and where it is kept."""

from msgspec import Struct

from indexer.admin.meaning_status import MeaningStatus, meaning_status
from indexer.admin.scan_status import ScanStatus, scan_status
from indexer.config.home import Home
from indexer.config.settings import Settings
from indexer.engines.registry import open_index
from indexer.store import pages, pings
from indexer.store.database import Store


class Status(Struct, frozen=True):
    pages: int
    sites: dict[str, int]
    index_path: str
    index_bytes: int
    store_path: str
    store_bytes: int
    meaning: MeaningStatus | None
    scans: ScanStatus | None
    pushed: int = 0
    pings: int = 0
    """The pinged pages that wait to be fetched."""
    files: int = 0
    """The local files that have no web address, and so are in no site."""


def status(home: Home, settings: Settings, store: Store | None) -> Status:
    """`store` is None if there is none yet, since opening one would create it."""
    index = open_index(home, settings)
    index.verify()
    if store is None:
        return Status(*index.census(), index.location, index.size(), str(home.store_file), 0, None, None)
    with store.reading() as connection:
        meaning, scans = meaning_status(connection, settings), scan_status(connection)
        counts = pages.pushed_count(connection), pings.waiting_count(connection)
    sizes = index.location, index.size(), store.name, store.size()
    return Status(*index.census(), *sizes, meaning, scans, *counts, index.counts_below(None).get("", 0))
