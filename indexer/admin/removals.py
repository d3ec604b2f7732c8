"""Takes pages, branches and sites out of the index, and puts them back."""

from indexer.admin.crawls import reading, update_index
from indexer.config.home import Home
from indexer.errors import InputError
from indexer.store import pages, revisits
from indexer.store import removals as stored
from indexer.store.database import Store
from indexer.store.removals import Removal
from indexer.urls.identity import page_id
from indexer.urls.subtrees import spellings_of, typed_page, typed_subtree

__all__ = ["Removal"]


def remove(home: Home, url: str, subtree: bool) -> Removal:
    """`refresh` leaves removed pages alone; a crawl that finds a link to them brings them back."""
    with Store(home) as store, store.writing() as connection:
        if subtree:
            keys = pages.ids_under(connection, typed_subtree(url))
            revisits.forget_under(connection, typed_subtree(url))
        else:
            keys = list(map(page_id, spellings_of(url)))
        removal = stored.remove(connection, typed_page(url), keys, "the operator removed it")
        if removal is None:
            raise InputError(f"No page is stored {'under' if subtree else 'at'} {url}.")
    update_index(home)
    return removal


def exclude(home: Home, url: str) -> Removal | None:
    """Removes a branch and keeps crawls out of it. Undoing the removal lifts the exclusion."""
    place, address = typed_subtree(url), typed_page(url)
    with Store(home) as store, store.writing() as connection:
        stored.exclude(connection, place, address)
        removal = stored.remove(connection, address, pages.ids_under(connection, place), stored.EXCLUDED)
    if removal is not None:
        update_index(home)
    return removal


def exclusions(home: Home) -> list[str]:
    with reading(home) as connection:
        return list(stored.excluded(connection).values())


def lift(home: Home, url: str) -> None:
    with Store(home) as store, store.writing() as connection:
        if not stored.lift(connection, typed_subtree(url)):
            raise InputError(f"{url} is not an excluded branch.")


def undo(home: Home, removal_id: int) -> int:
    """Returns the number of pages that are back."""
    with Store(home) as store, store.writing() as connection:
        count = stored.undo(connection, removal_id)
    update_index(home)
    return count


def removals(home: Home, limit: int = 20) -> list[Removal]:
    """The newest first, the crawls' own among them."""
    with reading(home) as connection:
        return stored.latest(connection, limit)
