"""Takes pages, branches and sites out of the index, and undoes that, or a crawl."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from indexer.config.settings import Settings
from indexer.errors import InputError
from indexer.indexing.update import update
from indexer.lifecycle import removals as lifecycle
from indexer.lifecycle.undo import Undone, undo_crawl, undo_removal
from indexer.model.rules import excluded_branch_reason
from indexer.processes.operations import operation
from indexer.sources.hidden_subfolders import note_samples
from indexer.store import removals as stored
from indexer.store import reports, rules, versions
from indexer.store.database import Connection, Store
from indexer.store.removals import Removal
from indexer.urls.local_links import path_of, real_url
from indexer.urls.patterns import why_regex_fails
from indexer.urls.subtrees import typed_page, typed_subtree


@contextmanager
def _changing(store: Store, settings: Settings) -> Iterator[Connection]:
    """Opens a transaction, after which the index is brought up to date: by the next command, if this one dies."""
    with operation(store.home):
        with store.writing() as connection:
            yield connection
        update(store, settings, keeps_fields=True)


def remove(store: Store, settings: Settings, url: str, subtree: bool) -> Removal:
    """Removes a page or a subtree. Only a crawl that the operator orders afterwards brings it back."""
    with _changing(store, settings) as connection:
        return lifecycle.remove_branch(connection, url) if subtree else lifecycle.remove_page(connection, url)


def exclude(store: Store, settings: Settings, url: str) -> Removal | None:
    """Removes a branch and keeps crawls out of it. Undoing the removal lifts the exclusion."""
    if cause := why_regex_fails(url):
        raise InputError(f"{cause}.")
    with _changing(store, settings) as connection:
        removal = lifecycle.exclude(connection, url)
    if (address := real_url(url)).startswith("file:///") and Path(path_of(address)).is_dir():
        note_samples(store, [address.removesuffix("/") + "/"])
    return removal


def exclusions(store: Store) -> list[str]:
    with store.reading() as connection:
        return list(rules.exclusions(connection).values())


def lift(store: Store, settings: Settings, url: str) -> int:
    """Lets crawls into an excluded branch again, and puts back what excluding it removed. Returns how many pages."""
    with _changing(store, settings) as connection:
        address, known = typed_page(real_url(url)), rules.exclusions(connection)
        places = lifecycle.exclusion_place(address), typed_subtree(url if "://" in url else address)
        if (place := next((place for place in places if place in known), None)) is None:
            raise InputError(f"{url} is not an excluded branch.")
        rules.lift_exclusion(connection, place=place)
        reports.forget_skip_reason(connection, excluded_branch_reason(known[place]))
        return sum(
            undo_removal(connection, key).put_back for key in stored.of_exclusion(connection, known[place])
        )


def undo(store: Store, settings: Settings, removal_id: int) -> Undone:
    """Undoes one of `removals`. If that is a crawl's, the whole crawl is undone."""
    with _changing(store, settings) as connection:
        return undo_removal(connection, removal_id)


def undo_whole_crawl(store: Store, settings: Settings, crawl_id: int) -> Undone:
    with _changing(store, settings) as connection:
        return undo_crawl(connection, crawl_id)


def removals(store: Store, limit: int | None = 20) -> list[Removal]:
    """Returns the latest removals, the newest first, including those that crawls made."""
    with store.reading() as connection:
        return stored.latest(connection, limit)


def removal_with_urls(store: Store, removal_id: int) -> tuple[Removal, list[str]]:
    """Returns a removal, and the pages that it keeps for undoing."""
    with store.reading() as connection:
        return stored.find(connection, removal_id), versions.urls(connection, removal_id)


def describe(undone: Undone) -> str:
    sentences = {
        "Pages that it had added, taken out: {:,}.": undone.taken_out,
        "Still out of searches, since they are excluded, closed or were removed later: {:,}.": undone.kept_out,
        "Left as they are, since a later crawl has changed them: {:,}. Undo that crawl too.": undone.changed_since,
    }
    more = (sentence.format(count) for sentence, count in sentences.items() if count)
    return " ".join([f"Pages put back: {undone.put_back:,}.", *more])
