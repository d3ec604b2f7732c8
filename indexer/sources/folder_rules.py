"""Records how the operator wants a folder indexed, and notices a folder that was indexed before under another name."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from indexer.errors import InputError
from indexer.lifecycle.removals import exclusion_place, remove_pages
from indexer.model.rules import FolderRule
from indexer.store import pages
from indexer.store import rules as stored_rules
from indexer.store.database import Connection
from indexer.store.folder_files import UNKNOWN, StoredFile, files_under, prefixes_of_runs
from indexer.urls.identity import page_id
from indexer.urls.local_links import path_of

_FILES_COMPARED = 20


def register(connection: Connection, asked: FolderRule, exclude: Sequence[str] | None) -> FolderRule:
    """Makes a command's options the folder's rule, and returns that. Without `exclude`, earlier patterns stay.

    What scavo.toml says of a folder stands: a command with no options follows it, and one against it is refused.
    """
    known = stored_rules.folders(connection).get(asked.path)
    if known and known.listed:
        if asked.public and (asked.url, asked.public) != (known.url, known.public):
            raise InputError(
                f"scavo.toml lists {path_of(asked.path)} with other options. "
                "Change its [[reading.folders]] table, or leave out --url and --public."
            )
        asked = known
    if exclude is None:
        exclude = known.exclude if known else ()
    folder = replace(asked, exclude=tuple(exclude))
    stored_rules.save_folder(connection, folder)
    return folder


def take_over_old_name(connection: Connection, folder: FolderRule) -> str:
    """If a new folder is a known one that has moved, removes the old pages and moves the rules for its inside along.

    Returns the old name. It is the same folder if that name is gone, and most files have their size and date here.
    """
    old = _old_prefix(connection, folder)
    if old is None:
        if earlier := _published_before(connection, folder):
            _copy_inner_rules(connection, earlier, folder)
        return ""
    urls = [file.url for file in files_under(connection, old)]
    # A published folder that stays at its address keeps its pages, which the run then reads from their new place.
    moved = [url for url in urls if not (folder.url and url.startswith(folder.url))]
    found = [page for url in moved for page in pages.states(connection, [page_id(url)]).values()]
    remove_pages(
        connection, old.removeprefix(UNKNOWN).strip(), found, f"its folder is now {path_of(folder.path)}"
    )
    _copy_inner_rules(connection, old, folder)
    return old.removeprefix(UNKNOWN).strip()


def _published_before(connection: Connection, folder: FolderRule) -> str:
    """The folder that has supplied most pages at this one's address, as when a link is turned to a new release."""
    counts = Counter(
        path
        for path in (stored_rules.folders(connection) if folder.url else ())
        for file in files_under(connection, path)
        if file.url == folder.url + file.file.removeprefix(path)
    )
    return max(counts, key=counts.__getitem__, default="")


def _copy_inner_rules(connection: Connection, old: str, folder: FolderRule) -> None:
    """Gives a folder the private subfolders and the exclusions of the one whose place it takes."""
    for path, inner in stored_rules.folders(connection).items():
        if path.startswith(old):
            if path != old and not inner.public:
                stored_rules.save_folder(connection, FolderRule(folder.path + path.removeprefix(old)))
            if path == old and not folder.exclude:
                stored_rules.save_folder(connection, replace(folder, exclude=inner.exclude))
    for address in stored_rules.exclusions(connection).values():
        if address.startswith(old):
            address = folder.path + address.removeprefix(old)
            stored_rules.exclude(connection, exclusion_place(address), address)


def _old_prefix(connection: Connection, folder: FolderRule) -> str | None:
    gone = [prefix for prefix in prefixes_of_runs(connection) if _is_unaccounted(prefix, folder)]
    for prefix in sorted(gone, key=len):
        files = [file for file in files_under(connection, prefix) if file.has_text][:_FILES_COMPARED]
        alike = Counter(_is_here(file, prefix, folder) for file in files)
        if alike[True] > alike[False]:
            return prefix
    return None


def _is_unaccounted(prefix: str, folder: FolderRule) -> bool:
    if prefix.startswith(UNKNOWN):
        return not folder.url  # one copy of a tree may well be published at two addresses
    return not (prefix.startswith(folder.path) or Path(path_of(prefix)).exists())


def _is_here(stored: StoredFile, prefix: str, folder: FolderRule) -> bool:
    try:
        status = os.lstat(path_of(folder.path + stored.file.removeprefix(prefix)))
    except OSError:
        return False
    return f" {status.st_size} {status.st_mtime_ns} " in (stored.etag or "")
