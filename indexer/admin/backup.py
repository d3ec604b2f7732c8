"""Backs up, restores and compacts a data folder.

A backup is a zip file of the store, as SQLite wherever it is from, and the operator's files. It leaves out the
index, which is rebuilt from the store, the passwords and the servers' URLs.
"""

import re
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

from indexer.cluster import shared_files
from indexer.cluster.editing import editing
from indexer.config.home import Home
from indexer.config.settings import Settings, load_settings, store_url
from indexer.errors import InputError, ScavoError
from indexer.indexing import update
from indexer.store import jobs
from indexer.store.backup import DamagedStoreError, check_store, copy_store, end_leases, is_being_crawled
from indexer.store.database import Store
from indexer.store.presence import has_stored
from indexer.store.transfer import copy_tables


class Backup(NamedTuple):
    path: Path
    size: int
    made_at: float


def backups(home: Home) -> list[Backup]:
    """Returns the backups in the data folder, the newest first."""
    paths = home.path.glob("backups/*.zip")
    found = [Backup(path, path.stat().st_size, path.stat().st_mtime) for path in paths]
    return sorted(found, key=lambda backup: -backup.made_at)


def _new_name(home: Home, note: str = "") -> Path:
    folder = home.path / "backups"
    stamp = time.strftime("%Y-%m-%d-%H%M%S")
    folder.mkdir(parents=True, exist_ok=True)
    earlier = len(list(folder.glob(f"scavo-{stamp}*")))
    return folder / f"scavo-{stamp}{f'-{earlier}' if earlier else ''}{note}.zip"


def back_up(store: Store, target: Path | None = None) -> Path:
    """Writes a backup, even during a crawl. An existing file is never overwritten."""
    home = store.home
    if target is not None and target.exists():
        raise InputError(f"{target} exists already; name a new file.")
    try:
        target = target or _new_name(home)
        with TemporaryDirectory(dir=target.parent, prefix=".backup-") as folder:
            copy = Home(Path(folder))
            draft = Path(folder, "draft")
            _copy_out(store, copy)
            draft.touch(0o600)  # it holds private pages
            with ZipFile(draft, "w", strict_timestamps=False) as archive:
                archive.write(copy.store_file, copy.store_file.name)
                for top in home.operators_files:
                    for path in filter(Path.is_file, [top, *top.rglob("*")]):
                        if path == home.settings_file:
                            archive.writestr(path.name, _settings_without_urls(home))
                        else:
                            archive.write(path, path.relative_to(home.path))
            return draft.replace(target)
    except OSError as error:
        raise ScavoError(f"Cannot write the backup {target or ''}: {error.strerror}.") from error


def _copy_out(store: Store, copy: Home) -> None:
    if store_url(store.home):
        with Store(copy, "") as copied, store.reading() as source, copied.writing() as target:
            copy_tables(source, target)
    else:
        copy_store(store.home.store_file, copy.store_file)


def _settings_without_urls(home: Home) -> bytes:
    try:
        return shared_files.read(home, home.settings_file.name) or b""
    except ScavoError:  # a file with a mistake is worth keeping too, less what may be a password
        return re.sub(rb"(?<=://)\S*@|(?<=password=)[^&\s\"']*", b"", home.settings_file.read_bytes())


def restore(home: Home, backup: Path) -> tuple[int, Path | None]:
    """Restores a backup. Returns the number of searchable pages, and where the earlier data is kept."""
    home.create()
    try:
        with TemporaryDirectory(dir=home.path, prefix=".restore-") as folder:
            unpacked = _unpack(backup, Home(Path(folder)))
            previous = _set_aside(home)
            _copy_in(unpacked, home)
            with editing(home):
                for ours, theirs in zip(home.operators_files, unpacked.operators_files, strict=True):
                    if ours == home.settings_file:
                        shared_files.write(home, ours.name, shared_files.read(unpacked, ours.name))
                        continue
                    if ours.is_dir() or not theirs.exists():
                        _move_if_there(ours, unpacked.path / f"old-{ours.name}")
                    _move_if_there(theirs, ours)
    except OSError as error:
        raise ScavoError(f"Cannot restore into {home.path}: {error.strerror}.") from error
    with Store(home) as store:
        return update.rebuild(store, load_settings(home)), previous


def _copy_in(unpacked: Home, home: Home) -> None:
    with Store(home) as ours, Store(unpacked, "") as theirs:
        with ours.reading() as present, theirs.writing() as past:
            # Jobs belong to the present: this very restore may be one.
            jobs.replace_all(past, jobs.latest(present))
            end_leases(past)
        if store_url(home):
            with theirs.reading() as source, ours.writing() as target:
                copy_tables(source, target, but=["jobs"])
            return
    copy_store(unpacked.store_file, home.store_file)


def _move_if_there(source: Path, target: Path) -> None:
    if source.exists():
        shutil.move(source, target)


def _unpack(backup: Path, unpacked: Home) -> Home:
    """Unpacks and checks a backup, so that whatever is wrong with it shows before anything is replaced."""
    try:
        with ZipFile(backup) as archive:
            if unpacked.store_file.name not in archive.namelist():
                raise BadZipFile("it holds no store")
            archive.extractall(unpacked.path)
        check_store(unpacked.store_file)
        load_settings(unpacked)
        Store(unpacked, "").close()
    except (BadZipFile, FileNotFoundError, ScavoError) as error:
        raise InputError(f"{backup} is not a sound Scavo backup: {error}") from None
    return unpacked


def _set_aside(home: Home) -> Path | None:
    if not has_stored(home):
        return None
    try:
        if not store_url(home):
            check_store(home.store_file)
    except DamagedStoreError:
        kept = _new_name(home, "-damaged").with_suffix("")
        kept.mkdir()
        for path in [*home.path.glob(f"{home.store_file.name}*"), *home.operators_files]:
            if path == home.settings_file and path.exists():  # it may say where the index is
                shutil.copy(path, kept)
            else:
                _move_if_there(path, kept / path.name)
        return kept
    with Store(home) as store:
        with store.reading() as connection:
            if is_being_crawled(connection):
                raise ScavoError("A crawl is running, or was killed a moment ago. Restore when it has ended.")
        return back_up(store, _new_name(home, "-before-restore"))


def disk_use(store: Store, settings: Settings) -> int:
    """The bytes of the store, and of the index unless OpenSearch holds it."""
    index_files = [] if settings.index.url else store.home.index_path.glob("*")
    return store.size() + sum(path.stat().st_size for path in index_files)


def compact(store: Store, settings: Settings) -> int:
    """Drops deleted pages and unused words from the index, and gives the store's free space back to the disk."""
    count = update.compact(store, settings)
    store.shrink()
    return count
