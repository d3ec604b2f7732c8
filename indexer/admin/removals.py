"""Takes pages, branches and sites out of the index, and puts them back."""

from indexer.config.settings import Settings
from indexer.errors import InputError
from indexer.indexing.update import update
from indexer.store import pages, revisits
from indexer.store import removals as stored
from indexer.store.database import Store
from indexer.store.removals import Removal
from indexer.urls.identity import page_id
from indexer.urls.subtrees import spellings_of, typed_page, typed_subtree


def remove(store: Store, settings: Settings, url: str, subtree: bool) -> Removal:
    """Removes a page or a subtree. `refresh` leaves it alone; a crawl that finds a link to it brings it back."""
    with store.writing() as connection:
        if subtree:
            page_ids = pages.ids_under(connection, typed_subtree(url))
            revisits.forget_under(connection, typed_subtree(url))
        else:
            page_ids = list(map(page_id, spellings_of(url)))
        removal = stored.remove(connection, typed_page(url), page_ids, "the operator removed it")
        if removal is None:
            raise InputError(f"No page is stored {'under' if subtree else 'at'} {url}.")
    update(store, settings)
    return removal


def exclude(store: Store, settings: Settings, url: str) -> Removal | None:
    """Removes a branch and keeps crawls out of it. Undoing the removal lifts the exclusion."""
    subtree, address = typed_subtree(url), typed_page(url)
    with store.writing() as connection:
        stored.exclude(connection, subtree, address)
        removal = stored.remove(connection, address, pages.ids_under(connection, subtree), stored.EXCLUDED)
    if removal is not None:
        update(store, settings)
    return removal


def exclusions(store: Store) -> list[str]:
    with store.reading() as connection:
        return list(stored.excluded(connection).values())


def lift(store: Store, url: str) -> None:
    with store.writing() as connection:
        if not stored.lift(connection, typed_subtree(url)):
            raise InputError(f"{url} is not an excluded branch.")


def undo(store: Store, settings: Settings, removal_id: int) -> int:
    """Undoes a removal, and returns the number of pages that are back."""
    with store.writing() as connection:
        count = stored.undo(connection, removal_id)
    update(store, settings)
    return count


def removals(store: Store, limit: int = 20) -> list[Removal]:
    """Returns the latest removals, the newest first, including those that crawls made."""
    with store.reading() as connection:
        return stored.latest(connection, limit)
