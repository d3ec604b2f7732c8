"""Shows crawls and what they changed, and acts on those that are held or interrupted."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from indexer.config.home import Home
from indexer.config.settings import load_settings
from indexer.errors import InputError
from indexer.store import finalize
from indexer.store import history as stored
from indexer.store.crawl_runs import CrawlRun, CrawlState
from indexer.store.database import Connection, Store
from indexer.store.history import Crawl, Event, Hold, Progress
from indexer.urls.identity import page_id
from indexer.urls.subtrees import spellings_of

__all__ = ["Crawl", "Event", "Hold", "Progress"]


@contextmanager
def reading(home: Home) -> Iterator[Connection]:
    with Store(home) as store, store.reading() as connection:
        yield connection


def update_index(home: Home) -> None:
    from indexer.indexing.update import update  # NumPy and Whoosh, which reading the history does not need

    update(home)


def crawls(home: Home, limit: int = 20) -> list[Crawl]:
    """The newest first."""
    with reading(home) as connection:
        return stored.latest(connection, limit)


def crawl(home: Home, crawl_id: int) -> Crawl:
    with reading(home) as connection:
        return stored.crawl(connection, crawl_id)


def progress(home: Home, job: str) -> Progress | None:
    """Of the crawl that was last started or resumed with `-a _job=JOB`."""
    with reading(home) as connection:
        return stored.progress(connection, job)


def explored(home: Home, job: str) -> list[str]:
    """What a crawl with `-a explore=1` would have kept."""
    with reading(home) as connection:
        found = stored.progress(connection, job)
        return stored.explored(connection, found.crawl.id) if found else []


def changes(home: Home, crawl_id: int, limit: int = 100, kind: str | None = None) -> list[Event]:
    with reading(home) as connection:
        return stored.changes(connection, stored.crawl(connection, crawl_id).id, limit, kind)


def history(home: Home, url: str, limit: int = 100) -> list[Event]:
    with reading(home) as connection:
        return [
            event for each in spellings_of(url) for event in stored.of_page(connection, page_id(each), limit)
        ]


def holds(home: Home) -> list[Hold]:
    with reading(home) as connection:
        return stored.open_holds(connection)


def held_pages(home: Home, hold_id: int, limit: int = 100) -> list[tuple[str, str]]:
    """URLs, and what would become of them."""
    with reading(home) as connection:
        return stored.held_pages(connection, hold_id, limit)


def approve(home: Home, hold_id: int) -> None:
    with Store(home) as store:
        finalize.approve(store, hold_id)
    update_index(home)


def drop(home: Home, hold_id: int) -> None:
    with Store(home) as store, store.writing() as connection:
        finalize.drop(connection, hold_id)


def abandon(home: Home, crawl_id: int) -> None:
    """Ends an interrupted crawl. What it fetched counts; no page goes for not having been reached."""
    with Store(home) as store:
        with store.reading() as connection:
            if stored.crawl(connection, crawl_id).finished_at is not None:
                raise InputError(f"Crawl {crawl_id} has ended already.")
        finalize.finalize(store, CrawlRun(crawl_id), (), load_settings(home).crawl.hold_share)
        with store.writing() as connection:
            CrawlRun(crawl_id).note(connection, state=CrawlState.ABANDONED)
    update_index(home)


def local_time(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def summary_lines(found: Crawl) -> list[str]:
    counts = {"new": found.new, "changed": found.changed, "unchanged": found.unchanged, "gone": found.gone}
    listed = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    return [f"  {listed}"] if listed else []


def hold_problem(found: Crawl) -> str:
    """Empty unless the crawl is held for some site."""
    return "\n".join(
        f"The crawl is held for {hold.site}, whose pages stay searchable. {hold.reason}. "
        f"If that is right, `scavo approve {hold.id}`; if not, `scavo drop {hold.id}`."
        for hold in found.holds
    )
