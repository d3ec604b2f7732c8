"""Opens the index that the settings name."""

from indexer.config.home import Home
from indexer.config.settings import Settings
from indexer.engines.embedded.index import EmbeddedIndex
from indexer.engines.protocol import Index


def open_index(home: Home, settings: Settings, earlier: Index | None = None) -> Index:
    """Its latest state, which is empty if nothing was indexed yet. What `earlier` has open is used again."""
    if settings.index.url:
        from indexer.engines.opensearch.index import OpenSearchIndex

        return OpenSearchIndex(settings.index)
    return EmbeddedIndex(home.index_path, earlier if isinstance(earlier, EmbeddedIndex) else None)
