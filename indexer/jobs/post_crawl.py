"""What follows every crawl. With no directory and no standing checks, it loads nothing more."""

from indexer.config.home import Home
from indexer.config.settings import load_settings
from indexer.store.database import Store


def after_crawl(home: Home) -> list[str]:
    """Returns lines for the crawl's summary."""
    if home.directory_file.exists():
        from indexer.admin.directory import describe_new_sites

        with Store(home) as store:
            describe_new_sites(store)
    mail = load_settings(home).mail
    if not mail.check:
        return []
    from indexer.admin.checks import try_checks
    from indexer.jobs.queue import enqueue
    from indexer.search.searcher import Searcher

    failed = [f"Check failed: {verdict}" for verdict in try_checks(Searcher(home)) if not verdict.passed]
    if failed and mail.host:
        with Store(home) as store:
            enqueue(store, "notify")
    return failed
