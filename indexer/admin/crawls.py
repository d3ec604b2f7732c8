"""Reads the history of crawls: what they changed, how far they are, and which are held."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from indexer.admin.crawl_states import with_job_states
from indexer.store import history as stored
from indexer.store.crawl_runs import CrawlState
from indexer.store.database import Store
from indexer.store.history import Crawl, Event, Hold, Progress
from indexer.store.jobs import UNDER_WAY, JobState
from indexer.store.versions import OVERWRITTEN_DAYS
from indexer.urls.identity import folder_of, page_id
from indexer.urls.subtrees import path_spellings, spellings_of, typed_page

CrawlTest = Callable[[str, str], bool]
"""Chooses crawls by their spider and their start."""


def crawls(store: Store, limit: int = 20, skipped: int = 0, wanted: CrawlTest | None = None) -> list[Crawl]:
    """Returns the latest crawls, the newest first."""
    with store.reading() as connection:
        keys = stored.ids(connection, wanted)[skipped:][:limit]
        return with_job_states(connection, stored.by_id(connection, keys))


def last_of_each(store: Store, wanted: CrawlTest, limit: int) -> list[Crawl]:
    """Returns the last crawl from each start, the newest first."""
    seen: set[str] = set()

    def is_newest(spider: str, start: str) -> bool:
        if start in seen or not wanted(spider, start):
            return False
        seen.add(start)
        return True

    return crawls(store, limit, wanted=is_newest)


def reach_of(spider: str, start: str) -> str:
    """The place that a crawl goes through. For that of a site, it is all of the folder that its start lies in."""
    return folder_of(typed_page(start)) if spider == "site" else start


def crawl_count(store: Store, wanted: CrawlTest | None = None) -> int:
    with store.reading() as connection:
        return len(stored.ids(connection, wanted))


def is_at_work(found: Crawl) -> bool:
    """Whether a process is at work on the crawl, or is about to be."""
    return found.state in (*UNDER_WAY, JobState.QUEUED)


def offers_undo(found: Crawl) -> bool:
    """Whether the crawl has stopped, has done something that can be undone, and is recent enough for that."""
    has_stopped = not is_at_work(found) and found.state != CrawlState.UNDONE
    has_changes = found.new or found.changed or found.gone or found.holds
    return has_stopped and bool(has_changes) and found.started_at > time.time() - OVERWRITTEN_DAYS * 86400


def crawl(store: Store, crawl_id: int) -> Crawl:
    with store.reading() as connection:
        return with_job_states(connection, [stored.crawl(connection, crawl_id)])[0]


def progress(store: Store, job: str) -> Progress | None:
    """Returns the progress of the crawl that was last started or resumed with `-a _job=JOB`."""
    with store.reading() as connection:
        found = stored.progress(connection, job)
        return found and replace(found, crawl=with_job_states(connection, [found.crawl])[0])


def explored(store: Store, job: str) -> list[str]:
    """Returns the URLs that a crawl with `-a explore=1` would have kept."""
    with store.reading() as connection:
        found = stored.progress(connection, job)
        return stored.explored(connection, found.crawl.id) if found else []


def changes(store: Store, crawl_id: int, limit: int = 100, kind: str | None = None) -> list[Event]:
    with store.reading() as connection:
        return stored.changes(connection, stored.crawl(connection, crawl_id).id, limit, kind)


def history(store: Store, url: str, limit: int = 100) -> list[Event]:
    """A page's events. If its address as typed has none, those of the nearest spelling that has."""
    with store.reading() as connection:
        for urls in zip(*map(path_spellings, spellings_of(url)), strict=True):
            if events := [
                event for each in urls for event in stored.of_page(connection, page_id(each), limit)
            ]:
                return events
    return []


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


def held_urls(store: Store, hold_id: int) -> list[str]:
    with store.reading() as connection:
        return stored.held_urls(connection, hold_id)


def changed_urls(store: Store, crawl_id: int) -> list[str]:
    """Returns the pages that a crawl has changed, or is held for."""
    with store.reading() as connection:
        return stored.changed_urls(connection, crawl_id)
