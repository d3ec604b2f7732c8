"""Takes back a removal, or all that a crawl did. What an undo displaces is kept too, so it can be undone in turn."""

from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from indexer.batching import batches
from indexer.errors import InputError
from indexer.lifecycle import changes
from indexer.lifecycle.rules import load_rules
from indexer.lifecycle.transitions import Action, Restored
from indexer.model.page import Version
from indexer.model.rules import EXCLUDED, excluded_branch_reason
from indexer.model.visit import Outcome
from indexer.store import history, jobs, pages, pending_changes, removals, reports, revisits, versions
from indexer.store import rules as stored_rules
from indexer.store.crawl_runs import CrawlRun, CrawlState
from indexer.store.database import Connection, now
from indexer.store.removals import Removal
from indexer.store.versions import OVERWRITTEN_DAYS

_AT_ONCE = 100


class Undone(NamedTuple):
    put_back: int = 0
    """Pages that are searchable with their earlier text."""
    taken_out: int = 0
    """Pages that the crawl had added."""
    kept_out: int = 0
    """Pages that stay out of searches: they are excluded, closed, or were removed later."""
    changed_since: int = 0
    """Pages that stay as they are, because a later crawl has changed them."""


def undo_removal(connection: Connection, removal_id: int) -> Undone:
    removal = removals.find(connection, removal_id)
    if removal.undone:
        raise InputError(f"Removal {removal_id} has been undone already.")
    if removal.crawl_id is not None:
        return _undo(connection, removal, history.crawl(connection, removal.crawl_id))
    if removal.reason == EXCLUDED:
        stored_rules.lift_exclusion(connection, url=removal.url)
        reports.forget_skip_reason(connection, excluded_branch_reason(removal.url))
    for schedule in removal.schedules:
        jobs.restore_schedule(connection, schedule)
    return _undo(connection, removal, None)


def undo_crawl(connection: Connection, crawl_id: int) -> Undone:
    """Puts back what a crawl removed or overwrote, takes out what it added, and drops what it is held for."""
    crawl = history.crawl(connection, crawl_id)
    if crawl.state == CrawlState.UNDONE:
        raise InputError(f"Crawl {crawl_id} has been undone already.")
    if crawl.started_at < now(connection) - OVERWRITTEN_DAYS * 86400:
        raise InputError(
            f"Crawl {crawl_id} is more than {OVERWRITTEN_DAYS} days old, so the text that it replaced is gone."
        )
    return _undo(connection, removals.find(connection, removals.of_crawl(connection, crawl_id)), crawl)


def _undo(connection: Connection, removal: Removal, crawl: history.Crawl | None) -> Undone:
    what = f"crawl {crawl.id}" if crawl else f"removal {removal.id}"
    reason = f"{what} was undone"
    removal_for_displaced = cache(lambda: removals.add(connection, removal.url, f"the undoing of {what}"))
    removals.lift_deletions(connection, [removal.id])
    rules = load_rules(connection)
    if crawl:
        CrawlRun(crawl.id).end(connection, CrawlState.UNDONE)
        pending_changes.drop_crawl(connection, crawl.id)
        for batch in batches(history.added_by(connection, crawl.id)):
            added = list(pages.states(connection, batch).values())
            versions.keep_absences(connection, removal.id, crawl.id, added)
    counts = dict.fromkeys(Undone._fields, 0)
    refused, left = [], []
    for batch in batches(versions.page_ids(connection, removal.id), _AT_ONCE):
        earlier = versions.load(connection, removal.id, batch)
        undone_before = versions.of_undone(connection, batch)
        earlier = {key: _before_undone(key, version, undone_before) for key, version in earlier.items()}
        events = {key: Restored(version, removal.at, reason) for key, version in earlier.items()}
        done = changes.apply(connection, rules, events, removal_for_displaced)
        restored = [change.before.id for change in done if change.step.action is Action.REPLACE]
        revisits.forget_reach(connection, restored)
        versions.restore_reach(connection, removal.id, restored)
        for change in done:
            had_text = earlier[change.before.id].visit.outcome is Outcome.KEPT
            if change.step.action is Action.REFUSE and had_text:
                refused.append(change.before.id)
            if change.step.action is not Action.REPLACE:
                left.append(change.before.id)
            if kind := _kind_of(change, had_text):
                counts[kind] += 1
    # A page that was changed or deleted later can still come back, once that is undone too.
    versions.delete(connection, removal.id, but=left)
    removals.note_undone(connection, removal.id, is_whole=not refused)
    return Undone(**counts)


def _before_undone(key: int, version: Version, undone: dict[tuple[int, int | None], Version]) -> Version:
    """Goes further back while the version is the work of something that has been undone itself."""
    while version.changed_by is not None and (earlier := undone.pop((key, version.changed_by), None)):
        version = replace(earlier, replaced_by=version.replaced_by)
    return version


def _kind_of(change: changes.Change, had_text: bool) -> str:
    """The field of `Undone` that counts a page; empty for one that never had text, such as a redirect."""
    before, step = change
    if step.action is Action.IGNORE:
        return "changed_since" if had_text or before.has_text else ""
    if had_text:
        return "put_back" if step.page.is_searchable else "kept_out"
    return "taken_out" if before.has_text and not step.page.has_text else ""
