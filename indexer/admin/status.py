"""What is searchable, and where it is kept."""

from msgspec import Struct

from indexer.config.home import Home
from indexer.config.settings import Settings, load_settings
from indexer.engines.registry import open_index


class Status(Struct, frozen=True):
    pages: int
    sites: dict[str, int]
    index_path: str
    index_bytes: int
    store_path: str
    store_bytes: int


def status(home: Home) -> Status:
    settings = load_settings(home)
    index = open_index(home, settings)
    index.verify()
    return Status(*index.census(), index.location, index.size(), *_store(home, settings))


def _store(home: Home, settings: Settings) -> tuple[str, int]:
    if not settings.store.url:  # opening it would make it
        return str(home.store_file), home.store_file.stat().st_size if home.store_file.exists() else 0
    from indexer.store.database import Store

    with Store(home) as store:
        return store.name, store.size()
