"""Decides on crawls that have not taken effect: those that are held, and those that were interrupted."""

from indexer.config.settings import Settings
from indexer.errors import InputError
from indexer.indexing.update import update
from indexer.lifecycle import finalize
from indexer.processes.operations import operation
from indexer.store import history, removals
from indexer.store.crawl_runs import CrawlRun, CrawlState
from indexer.store.database import Store


def approve(store: Store, settings: Settings, hold_id: int) -> int:
    """Applies what is held. Returns the id of the removal by which the hold's crawl can be undone."""
    with operation(store.home):
        crawl_id = finalize.approve(store, hold_id)
        update(store, settings, keeps_fields=True)
    with store.writing() as connection:
        return removals.of_crawl(connection, crawl_id)


def drop(store: Store, hold_id: int) -> None:
    with store.writing() as connection:
        finalize.drop(connection, hold_id)


def abandon(store: Store, settings: Settings, crawl_id: int) -> None:
    """Ends an interrupted crawl. What it fetched counts, and the pages that it did not reach stay."""
    with store.reading() as connection:
        if history.crawl(connection, crawl_id).finished_at is not None:
            raise InputError(f"Crawl {crawl_id} has ended already.")
    with operation(store.home):
        finalize.finalize(store, CrawlRun(crawl_id), (), settings.crawl.hold_share)
        with store.writing() as connection:
            CrawlRun(crawl_id).note(connection, state=CrawlState.ABANDONED)
        update(store, settings)
