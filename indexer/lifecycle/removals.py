"""The operator takes pages, branches and sites out of the index: for now, or with an exclusion for good."""

from msgspec.structs import replace

from indexer.batching import batches
from indexer.errors import InputError
from indexer.lifecycle import changes
from indexer.lifecycle.rules import load_rules
from indexer.lifecycle.transitions import Removed
from indexer.lifecycle.visibility import Rules
from indexer.model.page import Page, PageState
from indexer.model.rules import EXCLUDED
from indexer.store import jobs, pages, removals, revisits
from indexer.store import rules as stored_rules
from indexer.store.crawl_runs import CrawlRun, CrawlState
from indexer.store.database import Connection
from indexer.store.jobs import JobState
from indexer.store.removals import Removal
from indexer.urls.identity import page_id
from indexer.urls.local_links import real_url
from indexer.urls.subtrees import (
    host_of,
    moved_place,
    page_place,
    path_spellings,
    spellings_of,
    subtrees_of,
    typed_page,
    typed_subtree,
)

_REMOVED = "the operator removed it"
_AT_ONCE = 100


def remove_page(connection: Connection, typed: str) -> Removal:
    """Removes a page under all its spellings, such as `/team/` and `/team/index.html`, even those found later."""
    typed = real_url(typed)
    named = _named_pages(connection, typed)
    found = {page.id: page for page in named}
    for page in named:
        end = pages.redirect_end(connection, page.id)
        for other in [end, *pages.duplicates_of(connection, end.id)] if end else ():
            if _is_spelling(other.url, of=page.url):
                found[other.id] = other
    place = page_place(typed_page(typed))
    if removal := remove_pages(connection, typed_page(typed), list(found.values()), _REMOVED, place):
        return removal
    advice = " To remove all that lies under it, add --subtree." if typed.endswith("/") else ""
    raise InputError(f"No page is stored at {typed}.{advice}")


def _named_pages(connection: Connection, typed: str) -> list[Page]:
    """The pages at the typed address. If no crawl has met it, those at its other spellings."""
    urls = spellings_of(typed)
    others = [other for url in urls for other in path_spellings(url)]
    named = pages.states(connection, list(map(page_id, urls)))
    return list((named or pages.states(connection, list(map(page_id, others)))).values())


def _is_spelling(url: str, of: str) -> bool:
    """Whether a page with the same text is the same page. A print view is its article, but not the other way."""

    def plain(address: str) -> str:
        return page_place(address.partition("?")[0]).lower()

    return plain(url) == plain(of) and of.partition("?")[2] in ("", url.partition("?")[2])


def remove_branch(connection: Connection, typed: str) -> Removal:
    """Removes a branch or a site, with the schedules, jobs and unfinished crawls that would bring it back."""
    typed = real_url(typed)
    place = typed_subtree(typed)
    removal = remove_pages(connection, typed_page(typed), pages.under(connection, place), _REMOVED, place)
    if removal is None:
        raise InputError(f"No page is stored under {typed}.")
    revisits.forget_under(connection, place)
    _stop_crawling(connection, removal, place)
    return removals.find(connection, removal.id)


def exclude(connection: Connection, typed: str) -> Removal | None:
    """Removes a branch, in which `*` is any text, and keeps everything out of it. None if nothing was stored."""
    address = typed_page(real_url(typed))
    place = exclusion_place(address)
    if "*" in place.partition("/")[0]:
        raise InputError(f"In {typed}, the host may not hold a *. Exclude each site by itself.")
    stored_rules.exclude(connection, place, address)
    only_this = Rules(exclusions={place: address})
    host = host_of(address).removeprefix("www.")
    inside = [
        page
        for each in (host, f"www.{host}")
        for page in pages.under(connection, each, lambda page: bool(only_this.exclusion(page.url, page.file)))
    ]
    return remove_pages(connection, address, inside, EXCLUDED)


def move_deletions(connection: Connection, old_root: str, new_root: str) -> None:
    """Makes what was deleted under a root stay out at the root's new address too."""
    known = removals.deletions(connection)
    for deletion in known:
        place = moved_place(deletion.place, old_root, new_root)
        if replace(deletion, place=place) not in known:
            removals.add_place(connection, deletion.id, place)


def exclusion_place(address: str) -> str:
    """What an exclusion is stored as: a subtree, or a pattern if the address has a `*`."""
    return address.partition("//")[2] if "*" in address else typed_subtree(address)


def remove_pages(
    connection: Connection, url: str, found: list[Page], reason: str, place: str | None = None
) -> Removal | None:
    """Removes pages, and keeps them for `undo`. None if all of them were removed already."""
    keys = [page.id for page in found if page.state is not PageState.REMOVED]
    if not keys:
        return None
    removal_id = removals.add(connection, url, reason, place=place)
    rules = load_rules(connection)
    for batch in batches(keys, _AT_ONCE):
        changes.apply(
            connection, rules, dict.fromkeys(batch, Removed(removal_id, reason)), lambda: removal_id
        )
        revisits.forget_reach(connection, batch)
    return removals.find(connection, removal_id)


def _stop_crawling(connection: Connection, removal: Removal, place: str) -> None:
    def is_inside(start: str) -> bool:
        return bool(start) and place in subtrees_of(typed_page(start))

    schedules = [schedule for schedule in jobs.all_schedules(connection) if is_inside(schedule.url)]
    for schedule in schedules:
        jobs.delete_schedule(connection, schedule.url)
    removals.note_schedules(connection, removal.id, schedules)
    for job in jobs.latest(connection, jobs.OPEN):
        if job.is_crawl and is_inside(job.arguments.get("start", "")):
            jobs.move(connection, job, JobState.CANCELLING if job.started_at else JobState.CANCELLED)
    for run, start in CrawlRun.all_unfinished(connection):
        if "://" in start and is_inside(start):
            run.end(connection, CrawlState.ABANDONED)
