"""What follows every crawl: describing the directory's new sites, and running the standing checks."""

from indexer.admin.directory import describe_new_sites
from indexer.admin.meaning_status import meaning_status
from indexer.admin.scan_status import scan_status
from indexer.config.home import Home
from indexer.config.settings import Settings, load_settings
from indexer.jobs.wakeup import has_worker
from indexer.store.database import Store


def after_crawl(home: Home) -> list[str]:
    """Returns lines for the crawl's summary."""
    settings = load_settings(home)
    with Store(home) as store:
        describe_new_sites(store)
        return [*scans_hint(store), *enrich_hint(store, settings), *failed_checks(store, settings)]


def failed_checks(store: Store, settings: Settings) -> list[str]:
    """Tries the standing checks, and returns a line for each that fails."""
    if not settings.mail.check:
        return []
    # This runs in the crawler's process, which otherwise loads neither NumPy nor Whoosh.
    from indexer.jobs.check_watch import review_checks
    from indexer.search.searcher import Searcher

    return [f"Check failed: {result}" for result in review_checks(store, Searcher(store.home))]


def scans_hint(store: Store) -> list[str]:
    """A line that says how many scanned pages wait, and what they need."""
    with store.reading() as connection:
        status = scan_status(connection)
    return [str(status)] if status and (status.waiting or status.needs_operator) else []


def enrich_hint(store: Store, settings: Settings) -> list[str]:
    """A line that says how pages come to be found by their meaning, if some wait and no worker will see to them."""
    with store.reading() as connection:
        waiting = meaning_status(connection, settings).waiting
    if not waiting or has_worker(store):
        return []
    return [
        "The pages are found by their words now. `scavo enrich`, or a running server, adds their meaning."
    ]
