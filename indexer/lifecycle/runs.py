"""Saves the visits of one crawl or folder run.

A new page is searchable at once, and a page that closes is hidden at once. What would replace or remove a page's
text is a pending change until the run has ended: only the whole run shows whether a site was edited or broke.
"""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from indexer.batching import batches
from indexer.lifecycle import changes, holds
from indexer.lifecycle.changes import Change
from indexer.lifecycle.rules import load_rules
from indexer.lifecycle.transitions import Action, Fetched, failed_if_unread
from indexer.lifecycle.visibility import Rules
from indexer.model.page import Page, PageState
from indexer.model.visit import FrontierEntry, Outcome, Visit
from indexer.store import counters, pages, pending_changes, removals, revisits
from indexer.store.counters import CounterKind
from indexer.store.crawl_runs import CrawlRun, RunFacts
from indexer.store.database import Connection
from indexer.store.revisits import Reach
from indexer.urls.identity import page_id

_RECENT_URLS = 5


def save_visits(connection: Connection, run: CrawlRun, visits: Sequence[Visit]) -> None:
    """Saves visits that no crawler's frontier led to."""
    save_reached(connection, run, [(page_id(visit.url), visit, Reach()) for visit in visits])


def save_reached(connection: Connection, run: CrawlRun, reached: Sequence[tuple[int, Visit, Reach]]) -> None:
    """Saves visits, each with its page's id and with how the crawl came to it."""
    if not reached:
        return
    with pages.locked(connection, [key for key, _, _ in reached]):
        rules, facts = load_rules(connection), run.facts(connection)
        for batch in batches(reached):
            _save_batch(connection, rules, run, facts, batch)
    run.note(connection, recent=[visit.url for _, visit, _ in reached[-_RECENT_URLS:]])


def queue_for_refresh(connection: Connection, entries: Sequence[FrontierEntry]) -> None:
    """Makes pages due, on the operator's order. Those that are searchable stay so."""
    rules = load_rules(connection)
    for batch in batches(entries):
        reason = "it is queued for the next refresh"
        events = {entry.id: Fetched(Visit(entry.url, Outcome.WAITING, reason)) for entry in batch}
        changes.apply(connection, rules, events)
        revisits.note_queued(connection, batch)
        _lift_deletions(connection, rules, [entry.url for entry in batch])


def removal_of(connection: Connection, run: CrawlRun) -> int:
    """The one removal under which all crawlers of a run keep what it replaces."""
    run.lock(connection)
    return removals.of_crawl(connection, run.id)


def _save_batch(
    connection: Connection,
    rules: Rules,
    run: CrawlRun,
    facts: RunFacts,
    batch: list[tuple[int, Visit, Reach]],
) -> None:
    visits = {key: visit for key, visit, _ in batch}
    events = {
        key: Fetched(visit, facts.source, run.id, facts.ordered_at, facts.started_at)
        for key, visit in visits.items()
    }
    done = changes.apply(connection, rules, events, partial(removal_of, connection, run), facts.is_awaited)
    visits = {before.id: failed_if_unread(visits[before.id], before.has_good_copy) for before, _ in done}
    holds.defer(connection, run, facts, [change for change in done if change.step.action is Action.DEFER])
    refused = {before.id for before, step in done if step.action is Action.REFUSE}
    found = (
        (key, reach)
        for key, visit, reach in batch
        if key not in refused and visit.outcome is not Outcome.UNREACHED
    )
    revisits.note_reached_by(connection, run.id, found)
    _note_answers(connection, run, done, visits)
    run.lock(connection)
    _lift_deletions(
        connection, rules, [before.url for before, step in done if _gains_text(before, step.page)]
    )
    _count(connection, run, facts, done, visits)


def _note_answers(
    connection: Connection, run: CrawlRun, done: list[Change], visits: dict[int, Visit]
) -> None:
    saved = [before.id for before, step in done if step.action in (Action.UPDATE, Action.REPLACE)]
    failed = {key for key in saved if visits[key].outcome is Outcome.FAILED}
    revisits.note_checked(connection, [key for key in saved if key not in failed], changed=False)
    # A redirect that this run has saved may since have turned out to be a circle.
    pending_changes.delete(connection, failed, crawl_id=run.id)


def _gains_text(before: Page, after: Page) -> bool:
    return after.has_text and not before.has_text


def _lift_deletions(connection: Connection, rules: Rules, added: list[str]) -> None:
    """Once the operator has had a deleted branch crawled again, it may gain pages like any other."""
    if rules.deletions:
        lifted = {deletion.id for url in added if (deletion := rules.deletion(url, since=0))}
        removals.lift_deletions(connection, lifted)


def _count(
    connection: Connection, run: CrawlRun, facts: RunFacts, done: list[Change], visits: dict[int, Visit]
) -> None:
    kinds: Counter[str] = Counter()
    examined: Counter[str] = Counter()
    new: Counter[str] = Counter()
    for before, step in done:
        outcome = visits[before.id].outcome
        if step.action is Action.REFUSE or (step.action is Action.IGNORE and outcome is Outcome.UNREACHED):
            continue
        if step.history:
            kinds[step.history[0]] += 1
        if outcome is Outcome.FAILED:
            kinds["failed"] += 1
        if outcome in (Outcome.FAILED, Outcome.CLOSED):
            is_still_closed = outcome is Outcome.CLOSED and before.state is PageState.CLOSED
            kinds["stale"] += int(before.has_text and not is_still_closed)
        elif holds.is_protected(before):
            examined[holds.part_of(before, facts)] += 1
            if step.action in (Action.UPDATE, Action.REPLACE) and not step.history:
                kinds["unchanged"] += 1
        elif step.page.is_searchable:
            new[holds.part_of(step.page, facts)] += 1
    counters.add(connection, run.id, CounterKind.CHANGE, kinds)
    counters.add(connection, run.id, CounterKind.HOST_EXAMINED, examined)
    counters.add(connection, run.id, CounterKind.HOST_NEW, new)
