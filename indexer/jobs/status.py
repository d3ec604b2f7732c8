"""What is searchable, and where it is kept."""

from msgspec import Struct

from indexer.config.home import Home
from indexer.index.snapshot import Snapshot
from indexer.search.facets import facets


class Status(Struct, frozen=True):
    pages: int
    sites: dict[str, int]
    index_path: str
    index_bytes: int
    store_path: str
    store_bytes: int


def status(home: Home) -> Status:
    snapshot = Snapshot.open(home.index_path)
    live = snapshot.live.nonzero()[0]
    return Status(
        pages=len(live),
        sites=facets(snapshot, live)["site"],
        index_path=str(home.index_path),
        index_bytes=sum(segment.size for segment in snapshot.segments),
        store_path=str(home.store_file),
        store_bytes=home.store_file.stat().st_size if home.store_file.exists() else 0,
    )
