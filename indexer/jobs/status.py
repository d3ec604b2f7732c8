"""What is searchable, and where it is kept."""

from msgspec import Struct

from indexer.config.home import Home
from indexer.search.engines import open_index


class Status(Struct, frozen=True):
    pages: int
    sites: dict[str, int]
    index_path: str
    index_bytes: int
    store_path: str
    store_bytes: int


def status(home: Home) -> Status:
    index = open_index(home)
    pages, sites = index.census()
    return Status(
        pages=pages,
        sites=sites,
        index_path=index.location,
        index_bytes=index.size(),
        store_path=str(home.store_file),
        store_bytes=home.store_file.stat().st_size if home.store_file.exists() else 0,
    )
