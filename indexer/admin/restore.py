"""Goes back to a backup. Once it has begun to replace anything, whoever opens the data folder next finishes it.

A backup brings back pages, and not permissions: what today's rules hide, or keep private, stays so.
"""

import shutil
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

from indexer.admin.account_backup import accounts_in, restore_accounts
from indexer.admin.backup import back_up, new_name
from indexer.batching import batches
from indexer.cluster import shared_files
from indexer.cluster.editing import editing
from indexer.config.home import Home
from indexer.config.policy import policy_of
from indexer.config.settings import Settings, load_settings, store_url
from indexer.errors import InputError, ScavoError
from indexer.indexing.update import rebuild
from indexer.lifecycle import changes
from indexer.lifecycle.pushes import keep_private
from indexer.lifecycle.rules import load_rules, save_policy
from indexer.lifecycle.transitions import Fetched
from indexer.lifecycle.visibility import Rules
from indexer.model.page import Page
from indexer.model.visit import Outcome, Visit
from indexer.processes.file_locks import file_lock
from indexer.processes.operations import operation
from indexer.store import audit_log, jobs, outbox, pages
from indexer.store import rules as stored_rules
from indexer.store.backup import DamagedStoreError, check_store, copy_store, end_leases
from indexer.store.crawl_runs import is_any_running
from indexer.store.database import Connection, Store, now
from indexer.store.outbox import Change
from indexer.store.presence import has_stored
from indexer.store.transfer import copy_tables


class Restoration(NamedTuple):
    searchable: int
    previous: Path | None
    """Where what was there before is kept."""
    unused_settings: Path | None
    """Where the backup's scavo.toml was put, if it would have shown pages that today's does not."""
    exclusions: list[str]
    """The branches that were excluded after the backup was made, and still are."""
    unused_files: dict[Path, str]
    """Where each of the backup's files that has a mistake was put, and the mistake."""
    accounts: int
    """How many were added."""


def restore(home: Home, backup: Path) -> Restoration:
    with operation(home):
        finish_restore(home)
        with file_lock(home.path / "restore.lock", wait=True):
            unpacked = Home(home.path / ".unpacking")
            try:
                _unpack(backup, unpacked)
                unused_files = _replace_broken_files(backup, home, unpacked)
                previous = _set_aside(home)
                unused_settings, exclusions = _carry_over_rules(home, unpacked)
                accounts = restore_accounts(home, unpacked)
                unpacked.path.rename(home.restoring_path)  # from here on, the restore will be finished
            except OSError as error:
                raise ScavoError(f"Cannot restore into {home.path}: {error.strerror}.") from error
            finally:
                shutil.rmtree(unpacked.path, ignore_errors=True)
            _put_in_place(home)
        with Store(home) as store:
            searchable = rebuild(store, load_settings(home))
        return Restoration(searchable, previous, unused_settings, exclusions, unused_files, accounts)


def finish_restore(home: Home) -> None:
    """Waits for a restore that is replacing the store and the files, or finishes one that was interrupted there."""
    if home.restoring_path.exists():
        with file_lock(home.path / "restore.lock", wait=True):
            if home.restoring_path.exists():
                _put_in_place(home)


def _unpack(backup: Path, unpacked: Home) -> None:
    """Unpacks and checks a backup, so that whatever is wrong with it shows before anything is replaced."""
    shutil.rmtree(unpacked.path, ignore_errors=True)
    try:
        with ZipFile(backup) as archive:
            if unpacked.store_file.name not in archive.namelist():
                raise BadZipFile("it holds no store")
            archive.extractall(unpacked.path)
        check_store(unpacked.store_file)
        Store(unpacked, "").close()
        accounts_in(unpacked)
    except (BadZipFile, FileNotFoundError, ScavoError) as error:
        raise InputError(f"{backup} is not a sound Scavo backup: {error}") from None


def _replace_broken_files(backup: Path, home: Home, unpacked: Home) -> dict[Path, str]:
    """Gives the unpacked backup today's file for each that would break a start. Returns `unused_files`."""
    unused = {}
    for theirs in filter(Path.is_file, unpacked.operators_files):
        if mistake := _mistake_in(unpacked, theirs.name):
            ours = home.path / theirs.name
            kept = _unused_name(ours)
            shutil.move(theirs, kept)
            unused[kept] = mistake.replace(str(theirs), theirs.name)
            if ours.exists() and not _mistake_in(home, ours.name):
                shutil.copy(ours, theirs)
            elif ours == home.settings_file:  # with no settings at all, private pages could turn public
                raise InputError(
                    f"Nothing was restored, since {backup} has a mistake in {unused[kept]}\n"
                    f"That file is now in {kept}. Mend it, rename it to {ours.name}, and restore again."
                )
    return unused


def _mistake_in(home: Home, name: str) -> str:
    try:
        shared_files.read(home, name)
    except ScavoError as error:
        return str(error)
    return ""


def _unused_name(path: Path) -> Path:
    return path.with_stem(f"{path.stem}.from-backup")


def _set_aside(home: Home) -> Path | None:
    """Backs up what is there now. A damaged store is moved out of the way instead."""
    if not has_stored(home):
        return None
    try:
        if not store_url(home):
            check_store(home.store_file)
    except DamagedStoreError:
        kept = new_name(home, "-damaged").with_suffix("")
        kept.mkdir()
        for path in filter(Path.exists, home.operators_files):
            (shutil.copytree if path.is_dir() else shutil.copy)(path, kept / path.name)
        for path in home.path.glob(f"{home.store_file.name}*"):
            shutil.move(path, kept / path.name)
        return kept
    with Store(home) as store:
        with store.reading() as connection:
            if is_any_running(connection):
                raise ScavoError("A crawl or a folder run is going on. Restore when it has ended.")
        return back_up(store, new_name(home, "-before-restore"))


def _carry_over_rules(home: Home, unpacked: Home) -> tuple[Path | None, list[str]]:
    """Gives the unpacked backup today's rules. Returns `unused_settings` and `exclusions` of `Restoration`."""
    today, closed, private = Rules(), [], []
    if is_in_use := has_stored(home):
        with Store(home) as store, store.reading() as connection:
            today, closed = load_rules(connection), pages.closed(connection)
            private = pages.pushed_as_private(connection)
    settings, unused_settings = load_settings(unpacked), None
    with Store(unpacked, "") as store, store.writing() as connection:
        exclusions = [
            url for place, url in today.exclusions.items() if place not in stored_rules.exclusions(connection)
        ]
        _close_again(connection, closed)
        keep_private(connection, private)
        restored = _install_rules(connection, today, home, settings)
        if is_in_use and (current := _settings_in_use(home)):
            stricter = _install_rules(connection, today, home, current)
            grants_more = settings.web.grants_more_than(current.web)
            if grants_more or _first_exposed(connection, restored, stricter):
                settings, unused_settings = current, _keep_unused_settings(home, unpacked)
                shutil.copy(home.settings_file, unpacked.settings_file)
            _install_rules(connection, today, home, settings)
        elif is_in_use and (exposed := _first_exposed(connection, restored, today)):
            raise InputError(
                f"Nothing was restored, since the backup's settings would show {exposed}, which today's rules "
                f"keep from visitors. They are now in {_keep_unused_settings(home, unpacked)}. Add the rules "
                f"that you made since, rename the file to {home.settings_file.name}, and restore again."
            )
        outbox.note(connection, Change.EVERYTHING, [0])
        end_leases(connection)
    return unused_settings, exclusions


def _close_again(connection: Connection, closed: list[Page]) -> None:
    """Only its site can open a page. No rule may refuse this, so it comes before the rules are installed."""
    for batch in batches(closed):
        known = pages.states(connection, [page.id for page in batch])
        events = {
            page.id: Fetched(Visit(page.url, Outcome.CLOSED, page.reason, page.status), page.source)
            for page in batch
            if page.id in known
        }
        changes.apply(connection, Rules(now=now(connection)), events)


def _keep_unused_settings(home: Home, unpacked: Home) -> Path:
    kept = _unused_name(home.settings_file)
    kept.write_bytes(shared_files.read(unpacked, home.settings_file.name) or b"")
    return kept


def _settings_in_use(home: Home) -> Settings | None:
    """None if scavo.toml is lost or broken, which may be the reason for the restore."""
    try:
        return load_settings(home) if home.settings_file.exists() else None
    except ScavoError:
        return None


def _install_rules(connection: Connection, today: Rules, home: Home, settings: Settings) -> Rules:
    for folder in today.folders.values():
        stored_rules.save_folder(connection, folder)
    for place, url in today.exclusions.items():
        stored_rules.exclude(connection, place, url)
    save_policy(connection, policy_of(home, settings))
    return load_rules(connection)


def _first_exposed(connection: Connection, one: Rules, other: Rules) -> str:
    """The URL of a page that one set of rules shows more widely than the other; empty if there is none."""
    return min((page.url for page in pages.matching(connection) if _shows_more(one, other, page)), default="")


def _shows_more(one: Rules, other: Rules, page: Page) -> bool:
    shown, otherwise = one.visibility(page), other.visibility(page)
    if not page.has_text or shown.hidden_because:
        return False
    return bool(otherwise.hidden_because) or (otherwise.private and not shown.private)


def _put_in_place(home: Home) -> None:
    """Replaces the store and then the operator's files. Each step can be repeated after a crash."""
    unpacked, done = Home(home.restoring_path), home.path / ".restored"
    try:
        if unpacked.store_file.exists():
            _copy_store_in(unpacked, home)
            unpacked.store_file.unlink()
        with editing(home):
            for ours, theirs in zip(home.operators_files, unpacked.operators_files, strict=True):
                if theirs.is_dir() or ours.is_dir():
                    shutil.rmtree(ours, ignore_errors=True)
                    if theirs.is_dir():
                        shutil.copytree(theirs, ours, dirs_exist_ok=True)
                else:
                    shared_files.write(home, ours.name, shared_files.read(unpacked, ours.name))
        shutil.rmtree(done, ignore_errors=True)
        shutil.rmtree(unpacked.path.rename(done))
    except OSError as error:
        raise ScavoError(f"Cannot restore into {home.path}: {error.strerror}.") from error


def _copy_store_in(unpacked: Home, home: Home) -> None:
    with Store(home) as ours, Store(unpacked, "") as theirs:
        with ours.reading() as present, theirs.writing() as past:
            # Jobs belong to the present: this very restore may be one.
            jobs.replace_all(past, jobs.latest(present))
            audit_log.add(past, audit_log.latest(present))
        if store_url(home):
            with theirs.reading() as source, ours.writing() as target:
                copy_tables(source, target, but=["jobs"])
            return
    copy_store(unpacked.store_file, home.store_file)
