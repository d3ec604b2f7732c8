"""Tells whether there is a store worth opening, without making one or, for a file, loading SQLAlchemy."""

from indexer.config.home import Home
from indexer.config.settings import store_url


def has_stored(home: Home) -> bool:
    """False on a first start: there is no store's file yet, or its database holds no page, crawl or job."""
    if not store_url(home):
        return home.store_file.exists()
    from indexer.store.backup import is_in_use
    from indexer.store.database import Store

    with Store(home) as store, store.reading() as connection:
        return is_in_use(connection)
