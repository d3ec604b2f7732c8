"""In a cluster the store holds the operator's files, and a node's data folder mirrors them.

So whatever reads those files reads them the same way on one machine and on many. With an embedded store,
nothing here loads any store machinery.
"""

import logging

from indexer.config.home import Home
from indexer.config.settings import store_url
from indexer.errors import InputError, ScavoError, UnavailableError

logger = logging.getLogger(__name__)


def is_mirror(home: Home) -> bool:
    """Whether the store is on a server, and so holds the files."""
    try:
        return bool(store_url(home))
    except InputError:  # SCAVO_STORE_URL is wrong
        raise
    except ScavoError:  # a mistake in scavo.toml must not lock the admin out of one machine
        return home.mirror_file.exists()


def sync(home: Home) -> None:
    """Pulls what other nodes have changed, and pushes what was changed here by hand."""
    if is_mirror(home):  # this picks the back end: one machine loads no store
        from indexer.cluster.sync import reconcile
        from indexer.store.database import Store

        with Store(home) as store:
            reconcile(home, store)


def sync_if_possible(home: Home) -> None:
    """Syncs unless the store is away. Even then it raises on a node that has never had the files."""
    try:
        sync(home)
    except UnavailableError as error:
        if not home.mirror_file.exists():
            raise
        logger.warning("Going on with the settings that this node saw last. %s", error)


def conflicts(home: Home) -> list[str]:
    """The paths of this node's edits by hand that lost to another node's edit."""
    return sorted(str(path) for path in home.conflicts_path.rglob("*") if path.is_file())
