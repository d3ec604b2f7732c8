"""Keeps a private or excluded subfolder hidden when it is renamed or moved within its folder.

Rules name paths, and Scavo stores no excluded file. So each run notes a sample of each hidden subfolder's files.
Inode numbers would not do: a share may make them up, and a disk gives a deleted folder's number to the next one.
"""

import os
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from indexer.lifecycle.removals import exclusion_place
from indexer.lifecycle.rules import load_rules
from indexer.lifecycle.visibility import Rules
from indexer.model.page import Page, PageSource
from indexer.model.rules import FolderRule
from indexer.sources.folder_listing import entries
from indexer.store import folder_files
from indexer.store import rules as stored_rules
from indexer.store.database import Store
from indexer.store.folder_files import Sample
from indexer.urls.local_links import parent_of, path_of

_SAMPLED_FILES = 20


class Rename(NamedTuple):
    """Both paths are `file:` URLs with a final slash."""

    old: str
    new: str
    is_excluded: bool
    """If not, it is private."""


def note_samples(store: Store, paths: Iterable[str]) -> None:
    """Samples those of these subfolders that a rule hides, apart from any that it hides with their parent."""
    with store.reading() as connection:
        rules, known = load_rules(connection), folder_files.samples(connection)
    hidden = [path for path in paths if _secrecy(rules, path) > _secrecy(rules, parent_of(path))]
    changed = {path: sample for path in hidden if (sample := _sample_of(path)) and sample != known.get(path)}
    if changed:
        with store.writing() as connection:
            folder_files.save_samples(connection, changed)


def follow_renames(store: Store, top: str, new_paths: Collection[str]) -> list[Rename]:
    """Gives each hidden subfolder of `top` that is now at one of these paths the rule of its old one."""
    with store.reading() as connection:
        rules, samples = load_rules(connection), folder_files.samples(connection)
    gone = [old for old in samples if old.startswith(top) and not os.path.lexists(path_of(old))]
    if not gone:
        return []
    renames = [
        Rename(old, new, _is_excluded(rules, old))
        for old in gone
        for new in new_paths
        if _secrecy(rules, old) > _secrecy(rules, new) and _has_sample(new, samples[old])
    ]
    with store.writing() as connection:
        for old, new, is_excluded in renames:
            if is_excluded:
                stored_rules.exclude(connection, exclusion_place(new), new)
            else:
                stored_rules.save_folder(connection, FolderRule(new))
            folder_files.save_samples(connection, {new: samples[old]})
        folder_files.forget_samples(connection, [rename.old for rename in renames])
    return renames


def _secrecy(rules: Rules, path: str) -> int:
    """0 if everyone finds a subfolder's files, 1 if they are private or in no folder, 2 if they are excluded."""
    if _is_excluded(rules, path):
        return 2
    page = Page(0, _url_of(rules, path), source=PageSource.FOLDER, file=path, fetched_privately=True)
    return 1 if rules.privacy(page) else 0


def _is_excluded(rules: Rules, path: str) -> bool:
    return bool(rules.exclusion(_url_of(rules, path), path))


def _url_of(rules: Rules, path: str) -> str:
    folder = rules.folder_of(path)
    return folder.url_of(path) if folder else path


def _sample_of(path: str) -> Sample:
    top = path_of(path)
    return {
        quote(os.fsencode(os.path.relpath(file, top))): _stamp(status)
        for file, status in islice(entries(top, leave_out=()), _SAMPLED_FILES)
        if not isinstance(status, OSError)
    }


def _has_sample(path: str, sample: Sample) -> bool:
    """Whether at least half of the sampled files are in this subfolder, and one of them is as it was."""
    stamps = {}
    for name in sample:
        try:
            stamps[name] = _stamp(Path(path_of(path + name)).lstat())
        except OSError:
            continue
    return 2 * len(stamps) >= len(sample) and any(stamp == sample[name] for name, stamp in stamps.items())


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns}"
