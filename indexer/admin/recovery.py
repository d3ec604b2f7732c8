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
from indexer.store import pages, rules
from indexer.store.database import Store, now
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
                is_behind = marks or has_expired or not rules.are_indexed(connection)
                indexed = current_rules(connection)
            if is_behind and has_stored(home):
                update(store, settings, keeps_fields=not marks)
            else:
                note_indexed_rules(home, indexed)
    for mark in marks:
        mark.unlink(missing_ok=True)
