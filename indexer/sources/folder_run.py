"""The store's side of indexing a folder: what it knew of the files, and what it is told of them."""

from indexer.admin.crawls import hold_problem
from indexer.batching import batches
from indexer.config.home import Home
from indexer.config.settings import Settings
from indexer.index import corruption_marker
from indexer.model.visit import Visit
from indexer.sources.folder_scan import FolderScan
from indexer.store import history, links, outbox, removals
from indexer.store.crawl_runs import FOLDER, CrawlRun
from indexer.store.database import Store
from indexer.store.finalize import finalize
from indexer.store.folder_files import files_under, make_private
from indexer.store.outbox import Change

_AT_ONCE = 10_000


def walk_known(home: Home, scan: FolderScan) -> bool:
    """Has the scan compare its folder with the store. Returns whether any crawl is held."""
    with Store(home) as store:
        with store.reading() as connection:
            known, excluded = files_under(connection, scan.root), removals.excluded(connection)
            is_held = bool(history.open_holds(connection))
        if scan.private and (exposed := [key for key, stored in known.items() if not stored.private]):
            with store.writing() as connection:
                make_private(connection, exposed)
    scan.walk(known, excluded, home.path)
    return is_held


class FolderRun:
    def __init__(self, home: Home, scan: FolderScan) -> None:
        self._survey, self.store = scan, Store(home)
        try:
            with self.store.writing() as connection:
                self._run = CrawlRun.begin(connection, FOLDER, scan.root)
        except BaseException:
            self.store.close()
            raise

    def save(self, visits: list[Visit]) -> None:
        with self.store.writing() as connection:
            self._run.save(connection, visits)

    def finalize(self, hold_share: float) -> tuple[int, str]:
        """The number of pages that went; and why the run is held, if it is."""
        scan = self._survey
        for batch in batches(scan.unread(), _AT_ONCE):
            self.save(batch)
        ended = finalize(self.store, self._run, [scan.root], hold_share)
        return ended.gone, hold_problem(ended)


def is_index_behind(store: Store, settings: Settings) -> bool:
    """An index on a server is not asked, and is taken to be."""
    if (
        settings.index.url
        or not store.home.index_path.exists()
        or corruption_marker.is_set(store.home.index_path)
    ):
        return True
    with store.reading() as connection:
        return links.has_unfiled(connection) or any(outbox.pending(connection, kind).rows for kind in Change)
