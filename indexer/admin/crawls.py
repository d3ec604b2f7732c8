"""Reads the history of crawls: what they changed, how far they are, and which are held."""

import time

from indexer.store import history as stored
from indexer.store.crawl_runs import CrawlState
from indexer.store.database import Store
from indexer.store.history import Crawl, Event, Hold, Progress
from indexer.store.versions import OVERWRITTEN_DAYS
from indexer.urls.identity import page_id
from indexer.urls.subtrees import spellings_of


def crawls(store: Store, limit: int = 20, skipped: int = 0) -> list[Crawl]:
    """Returns the latest crawls, the newest first."""
    with store.reading() as connection:
        return stored.latest(connection, limit, skipped)


def crawl_count(store: Store) -> int:
    with store.reading() as connection:
        return stored.count(connection)


def offers_undo(found: Crawl) -> bool:
    """Whether the crawl has stopped, has done something that can be undone, and is recent enough for that."""
    has_stopped = found.state not in (CrawlState.RUNNING, CrawlState.UNDONE)
    has_changes = found.new or found.changed or found.gone or found.holds
    return has_stopped and bool(has_changes) and found.started_at > time.time() - OVERWRITTEN_DAYS * 86400


def crawl(store: Store, crawl_id: int) -> Crawl:
    with store.reading() as connection:
        return stored.crawl(connection, crawl_id)


def progress(store: Store, job: str) -> Progress | None:
    """Returns the progress of the crawl that was last started or resumed with `-a _job=JOB`."""
    with store.reading() as connection:
        return stored.progress(connection, job)


def explored(store: Store, job: str) -> list[str]:
    """Returns the URLs that a crawl with `-a explore=1` would have kept."""
    with store.reading() as connection:
        found = stored.progress(connection, job)
        return stored.explored(connection, found.crawl.id) if found else []


def changes(store: Store, crawl_id: int, limit: int = 100, kind: str | None = None) -> list[Event]:
    with store.reading() as connection:
        return stored.changes(connection, stored.crawl(connection, crawl_id).id, limit, kind)


def history(store: Store, url: str, limit: int = 100) -> list[Event]:
    page_ids = map(page_id, spellings_of(url))
    with store.reading() as connection:
        return [event for each in page_ids for event in stored.of_page(connection, each, limit)]


def holds(store: Store) -> list[Hold]:
    with store.reading() as connection:
        return stored.open_holds(connection)


def held_pages(store: Store, hold_id: int, limit: int = 100) -> list[tuple[str, str]]:
    """Returns the URLs of a hold, each with what would become of it."""
    with store.reading() as connection:
        return stored.held_pages(connection, hold_id, limit)


def summary_lines(found: Crawl) -> list[str]:
    counts = {
        "new": found.new,
        "changed": found.changed,
        "unchanged": found.unchanged,
        "gone": found.gone,
        "closed": found.closed,
    }
    listed = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    return [f"  {listed}"] if listed else []
