"""Keeps today's rules in the store, and the pages in line with them.

Every save reads the rules from the store, in its own transaction. So a crawl that started under other settings,
or on another machine, obeys a new rule from the moment it is made.
"""

from msgspec.structs import replace

from indexer.batching import batches
from indexer.config.policy import of_settings, policy_of
from indexer.config.settings import Settings, lost_settings
from indexer.lifecycle import changes
from indexer.lifecycle.thumbnails import image_visibility
from indexer.lifecycle.transitions import RulesChanged
from indexer.lifecycle.visibility import Rules
from indexer.model.rules import FolderRule, Policy
from indexer.store import pages, removals, revisits, thumbnails
from indexer.store import rules as stored
from indexer.store.database import Connection, Store, now
from indexer.urls.subtrees import host_of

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
        known = stored.policy(connection)
    if known != policy:
        # The store may have been copied here without the file.
        if of_settings(known) != of_settings(policy) and not store.home.settings_file.exists():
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
    stored.save_policy(connection, policy, changes_pages=not _changes_no_page(connection, policy))


def _changes_no_page(connection: Connection, policy: Policy) -> bool:
    """Whether it differs only in the sites of accounts and tokens, on hosts with no private pages.

    That is the usual case, and must not hold searches back while every page is looked at.
    """
    known = stored.policy(connection)
    hosts = {host_of(f"//{place}") for place in known.scoped_places ^ policy.scoped_places}
    return (
        bool(hosts) and of_settings(known) == of_settings(policy) and not pages.has_private(connection, hosts)
    )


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
    _apply_to_images(store)
    with store.writing() as connection:
        stored.note_applied(connection, edition)


def _apply_to(store: Store, page_ids: list[int]) -> None:
    for batch in batches(page_ids):
        with store.writing() as connection:
            done = changes.apply(connection, load_rules(connection), dict.fromkeys(batch, RulesChanged()))
            # A running crawl has kept away from these, which must not count as finding no way to them.
            shown = [before.id for before, step in done if before.is_hidden and not step.page.is_hidden]
            revisits.note_reached(connection, shown)


def _apply_to_images(store: Store) -> None:
    with store.reading() as connection:
        rules = load_rules(connection)
        changed = [
            key
            for key, addresses, seen_by in thumbnails.visibilities(connection)
            if image_visibility(rules, addresses) != seen_by
        ]
    for batch in batches(changed):
        with store.writing() as connection:
            rules = load_rules(connection)
            for key, addresses, _ in list(thumbnails.visibilities(connection, batch)):
                thumbnails.save_visibility(connection, key, image_visibility(rules, addresses))
