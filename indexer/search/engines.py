"""Opens the index that the settings name."""

from indexer.config.home import Home
from indexer.search.embedded.index import EmbeddedIndex
from indexer.search.engine import Index


def open_index(home: Home, earlier: Index | None = None) -> Index:
    """Its latest state, which is empty if nothing was indexed yet. What `earlier` has open is used again."""
    return EmbeddedIndex(home.index_path, earlier if isinstance(earlier, EmbeddedIndex) else None)
