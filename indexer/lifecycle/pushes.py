"""Saves and deletes pushed documents. No run judges them: each takes effect at once."""

from collections.abc import Sequence
from typing import NamedTuple

from indexer.batching import batches
from indexer.lifecycle import changes
from indexer.lifecycle.changes import Change
from indexer.lifecycle.rules import load_rules
from indexer.lifecycle.transitions import Action, KeptPrivate, Pushed, Withdrawn
from indexer.lifecycle.visibility import Rules
from indexer.model.page import Page
from indexer.model.visit import Visit
from indexer.store import revisits
from indexer.store.database import Connection
from indexer.urls.identity import page_id

NOT_PUSHED = "no pushed document has this address"


class Saved(NamedTuple):
    refusals: dict[int, str]
    """The cause, by the page's id."""
    hides: bool
    """Whether someone could find a page that they may no longer see."""


def save_pushed(connection: Connection, visits: Sequence[Visit]) -> Saved:
    """Saves a few hundred documents. Of two with one address, the later counts."""
    rules = load_rules(connection)
    events = {page_id(visit.url): Pushed(visit) for visit in visits}
    done = changes.apply(connection, rules, events, is_awaited=True)
    revisits.forget_reach(connection, [before.id for before, _ in done if before.reached_at is not None])
    refusals = {
        before.id: rules.exclusion(before.url) for before, step in done if step.action is Action.REFUSE
    }
    return Saved(refusals, any(map(_hides, done)))


def withdraw(connection: Connection, urls: Sequence[str]) -> Saved:
    """Deletes a few hundred documents."""
    events = dict.fromkeys(map(page_id, urls), Withdrawn())
    done = changes.apply(connection, load_rules(connection), events, is_awaited=True)
    refusals = {before.id: NOT_PUSHED for before, step in done if step.action is Action.IGNORE}
    return Saved(refusals, any(map(_hides, done)))


def keep_private(connection: Connection, private: Sequence[Page]) -> None:
    """In a backup, makes those documents private that have been pushed as private since."""
    for batch in batches(private):
        changes.apply(connection, Rules(), {page.id: KeptPrivate() for page in batch})


def _hides(change: Change) -> bool:
    before, after = change.before, change.step.page
    return before.is_searchable and not (after.is_searchable and after.visibility.covers(before.visibility))
