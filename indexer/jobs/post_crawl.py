"""What follows every crawl: describing the directory's new sites, and running the standing checks."""

from indexer.admin.directory import describe_new_sites
from indexer.config.home import Home
from indexer.config.settings import load_settings
from indexer.jobs.queue import enqueue
from indexer.store.database import Store


def after_crawl(home: Home) -> list[str]:
    """Returns lines for the crawl's summary."""
    mail = load_settings(home).mail
    with Store(home) as store:
        describe_new_sites(store)
        if not mail.check:
            return []
        # This runs in the crawler's process, which otherwise loads neither NumPy nor Whoosh.
        from indexer.admin.checks import run_checks
        from indexer.search.searcher import Searcher

        failed = [f"Check failed: {result}" for result in run_checks(Searcher(home)) if not result.passed]
        if failed and mail.host:
            enqueue(store, "notify")
    return failed
