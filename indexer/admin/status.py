"""What is searchable, and where it is kept."""

from typing import TYPE_CHECKING

from msgspec import Struct

from indexer.config.home import Home
from indexer.config.settings import Settings
from indexer.engines.registry import open_index

if TYPE_CHECKING:
    from indexer.store.database import Store


class Status(Struct, frozen=True):
    pages: int
    sites: dict[str, int]
    index_path: str
    index_bytes: int
    store_path: str
    store_bytes: int


def status(home: Home, settings: Settings, store: "Store | None" = None) -> Status:
    """Without `store`, the SQLite file is measured and not opened, since opening it would create it."""
    index = open_index(home, settings)
    index.verify()
    if store:
        store_path, store_bytes = store.name, store.size()
    else:
        store_path = str(home.store_file)
        store_bytes = home.store_file.stat().st_size if home.store_file.exists() else 0
    return Status(*index.census(), index.location, index.size(), store_path, store_bytes)
