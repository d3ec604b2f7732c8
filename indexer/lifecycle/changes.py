"""Stores what `transition` decides. This is the one way in which a page changes."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from indexer.lifecycle.transitions import Action, Event, Fetched, Pushed, Transition, transition
from indexer.lifecycle.visibility import Rules
from indexer.model.page import Page
from indexer.model.visit import Outcome
from indexer.store import history, pages, pending_changes, versions
from indexer.store.database import Connection


class Change(NamedTuple):
    before: Page
    step: Transition


def apply(
    connection: Connection,
    rules: Rules,
    events: Mapping[int, Event],
    removal_for_versions: Callable[[], int] | None = None,
    is_awaited: bool = False,
) -> list[Change]:
    """Applies an event to each of a few hundred pages, by id. All are of one kind, and from one run.

    Where a page loses its text, the old version is kept under the removal whose id `removal_for_versions` gives.
    Visits that must wait for their run's judgement are only returned: the caller keeps them.
    Changes that someone awaits are indexed before those that a crawl has queued.
    """
    stored = pages.states(connection, events)
    changes = []
    for key, event in events.items():
        before = stored.get(key) or Page(key, event.visit.url if isinstance(event, Fetched | Pushed) else "")
        changes.append(Change(before, transition(before, event, rules)))
    replaced = [(before, step.page) for before, step in changes if step.keeps_version]
    if replaced and removal_for_versions:
        versions.keep(connection, removal_for_versions(), replaced)
    pages.save(
        connection,
        [
            (before, step.page, step.visit)
            for before, step in changes
            if step.action is Action.REPLACE or (step.action is Action.UPDATE and step.page != before)
        ],
        is_awaited,
    )
    overtaken = [
        before.id
        for before, step in changes
        if before.has_text and _overtakes_pending_change(events[before.id], step)
    ]
    pending_changes.delete(connection, overtaken)
    if happened := [(before.id, *step.history) for before, step in changes if step.history]:
        first = events[happened[0][0]]
        history.record(connection, first.crawl_id if isinstance(first, Fetched) else None, happened)
    return changes


def _overtakes_pending_change(event: Event, step: Transition) -> bool:
    """Whether the event tells more of the page than any earlier answer that waits to be judged."""
    if isinstance(event, Fetched):
        is_answer = step.page.outcome not in (Outcome.FAILED, Outcome.WAITING)
        return is_answer and step.action in (Action.UPDATE, Action.REPLACE)
    return step.keeps_version or (isinstance(event, Pushed) and step.action is Action.REPLACE)
