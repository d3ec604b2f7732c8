"""Keeps today's rules in the store, and the pages in line with them.

Every save reads the rules from the store, in its own transaction. So a crawl that started under other settings,
or on another machine, obeys a new rule from the moment it is made.
"""

from msgspec.structs import replace

from indexer.batching import batches
from indexer.config.policy import policy_of
from indexer.config.settings import Settings, lost_settings
from indexer.lifecycle import changes
from indexer.lifecycle.transitions import RulesChanged
from indexer.lifecycle.visibility import Rules
from indexer.model.rules import FolderRule, Policy
from indexer.store import pages, removals, revisits
from indexer.store import rules as stored
from indexer.store.database import Connection, Store, now

_PAGES_AT_ONCE = 5000


def load_rules(connection: Connection) -> Rules:
    return Rules(
        stored.policy(connection),
        stored.folders(connection),
        stored.exclusions(connection),
        removals.deletions(connection),
        now(connection),
    )


def adopt_settings(store: Store, settings: Settings) -> None:
    """Makes these settings today's rules, and applies those to every page."""
    policy = policy_of(store.home, settings)
    with store.reading() as connection:
        is_new = stored.policy(connection) != policy
    if is_new:
        if not store.home.settings_file.exists():  # the store may have been copied here without it
            raise lost_settings(store.home)
        with store.writing() as connection:
            save_policy(connection, policy)
    apply_rules(store)


def save_policy(connection: Connection, policy: Policy) -> None:
    """Stores the policy and the folders that it lists. A folder that it no longer lists turns private."""
    known = stored.folders(connection)
    listed = {folder.path: folder for folder in policy.folders}
    for path, folder in known.items():
        if folder.listed and path not in listed:
            stored.save_folder(connection, FolderRule(path, exclude=folder.exclude))
    for path, folder in listed.items():
        stored.save_folder(connection, replace(folder, exclude=known.get(path, folder).exclude))
    stored.save_policy(connection, policy)


def apply_rules(store: Store) -> None:
    """Hides and shows the pages for which the rules have changed. If it is interrupted, the next call does it."""
    with store.reading() as connection:
        edition = stored.unapplied_edition(connection)
        expired = pages.expired(connection, now(connection))
    _apply_to(store, expired)
    if edition is None:
        return
    last = None
    while True:
        with store.reading() as connection:
            rules = load_rules(connection)
            some = pages.states_after(connection, last, _PAGES_AT_ONCE)
        if not some:
            break
        _apply_to(store, [page.id for page in some if rules.visibility(page) != page.visibility])
        last = some[-1].id
    with store.writing() as connection:
        stored.note_applied(connection, edition)


def _apply_to(store: Store, page_ids: list[int]) -> None:
    for batch in batches(page_ids):
        with store.writing() as connection:
            done = changes.apply(connection, load_rules(connection), dict.fromkeys(batch, RulesChanged()))
            # A running crawl has kept away from these, which must not count as finding no way to them.
            shown = [before.id for before, step in done if before.is_hidden and not step.page.is_hidden]
            revisits.note_reached(connection, shown)
