"""Finishes what an interrupted operation left undone, and brings the pages under the rules that scavo.toml has now."""

import math
import time

from indexer.admin.restore import finish_restore
from indexer.cluster.mirror import sync
from indexer.config.home import Home
from indexer.config.settings import load_settings
from indexer.indexing.update import current_rules, update
from indexer.lifecycle.finalize import finish_interrupted
from indexer.lifecycle.rules import adopt_settings
from indexer.processes.operations import indexed_rules, interrupted, note_indexed_rules
from indexer.store import outbox, pages, rules
from indexer.store.database import Connection, Store, now
from indexer.store.outbox import Change
from indexer.store.presence import has_stored


def recover(home: Home) -> None:
    """Call it when `indexer.processes.operations.needs_recovery` says so. Several processes may do that at once."""
    marks = interrupted(home)
    finish_restore(home)
    sync(home)  # a node of a cluster must not bring back rules that another has changed
    settings = load_settings(home)
    if has_stored(home) or settings.store.url:
        with Store(home) as store:
            with store.reading() as connection:
                has_expired = bool(pages.expired(connection, now(connection)))
            # Another process may have hidden the page in the store, and not yet in the index.
            has_expired = has_expired or time.time() >= (indexed_rules(home).next_expiry or math.inf)
            adopt_settings(store, settings)
            if marks:
                finish_interrupted(store)
            with store.reading() as connection:
                # New rules that touch no page must not hold up searches for a new field's rebuild, say.
                is_behind = (
                    marks or has_expired or not (rules.are_indexed(connection) or _is_untouched(connection))
                )
                indexed, edition = current_rules(connection), rules.applied_edition(connection)
            if is_behind and has_stored(home):
                update(store, settings)
            else:
                with store.writing() as connection:
                    rules.note_indexed(connection, edition)
                note_indexed_rules(home, indexed)
    for mark in marks:
        mark.unlink(missing_ok=True)


def _is_untouched(connection: Connection) -> bool:
    """Whether all pages are under today's rules, and the index has caught up with every change to a page."""
    changes = (kind for kind in Change if kind is not Change.VECTORS)
    is_waiting = any(outbox.pending(connection, kind).rows for kind in changes)
    return not is_waiting and rules.unapplied_edition(connection) is None
