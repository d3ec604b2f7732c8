"""Backs up, restores and compacts a data folder.

A backup is a zip file of the store and the operator's files. It leaves out the index, which is rebuilt from
the store, and the password.
"""

import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

from indexer.config.directory import directory_file
from indexer.config.editing import locked
from indexer.config.home import Home
from indexer.config.settings import load_settings
from indexer.errors import InputError, ScavoError
from indexer.jobs import indexing
from indexer.store import jobs
from indexer.store.copying import (
    DamagedStoreError,
    check_store,
    copy_store,
    end_leases,
    is_being_crawled,
    shrink_store,
)
from indexer.store.database import Store


class Backup(NamedTuple):
    path: Path
    size: int
    made_at: float


def _operators_files(home: Home) -> list[Path]:
    folders = [home.path / "templates", home.path / "static"]
    return [home.settings_file, home.synonyms_file, home.common_words_file, directory_file(home), *folders]


def backups(home: Home) -> list[Backup]:
    """Those in the data folder, the newest first."""
    found = [
        Backup(path, path.stat().st_size, path.stat().st_mtime) for path in home.path.glob("backups/*.zip")
    ]
    return sorted(found, key=lambda backup: -backup.made_at)


def _new_name(home: Home, note: str = "") -> Path:
    folder, stamp = home.path / "backups", time.strftime("%Y-%m-%d-%H%M%S")
    folder.mkdir(exist_ok=True)
    earlier = len(list(folder.glob(f"scavo-{stamp}*")))
    return folder / f"scavo-{stamp}{f'-{earlier}' if earlier else ''}{note}.zip"


def back_up(home: Home, target: Path | None = None) -> Path:
    """Safe during a crawl. An existing file is never overwritten."""
    if not home.store_file.exists():
        raise ScavoError(f"Nothing has been crawled into {home.path}, so there is nothing to back up.")
    if target is not None and target.exists():
        raise InputError(f"{target} exists already; name a new file.")
    try:
        target = target or _new_name(home)
        with TemporaryDirectory(dir=target.parent, prefix=".backup-") as folder:
            store, draft = Path(folder, home.store_file.name), Path(folder, "draft")
            copy_store(home.store_file, store)
            draft.touch(0o600)  # it holds private pages
            with ZipFile(draft, "w", strict_timestamps=False) as archive:
                archive.write(store, store.name)
                for top in _operators_files(home):
                    for path in filter(Path.is_file, [top, *top.rglob("*")]):
                        archive.write(path, path.relative_to(home.path))
            return draft.replace(target)
    except OSError as error:
        raise ScavoError(f"Cannot write the backup {target or ''}: {error.strerror}.") from error


def restore(home: Home, backup: Path) -> tuple[int, Path | None]:
    """Returns the number of searchable pages, and where what was there before is kept."""
    home.create()
    try:
        with TemporaryDirectory(dir=home.path, prefix=".restore-") as folder:
            unpacked = _unpack(backup, Home(Path(folder)))
            previous = _set_aside(home)
            with Store(home) as store, store.reading() as connection:
                # Jobs belong to the present: this very restore may be one.
                present = jobs.latest(connection)
            with Store(unpacked) as store, store.writing() as connection:
                jobs.replace_all(connection, present)
                end_leases(connection)
            copy_store(unpacked.store_file, home.store_file)
            with locked(home):
                for ours, theirs in zip(_operators_files(home), _operators_files(unpacked), strict=True):
                    if ours.is_dir() or not theirs.exists():
                        _move_if_there(ours, unpacked.path / f"old-{ours.name}")
                    _move_if_there(theirs, ours)
    except OSError as error:
        raise ScavoError(f"Cannot restore into {home.path}: {error.strerror}.") from error
    return indexing.rebuild(home), previous


def _move_if_there(source: Path, target: Path) -> None:
    if source.exists():
        shutil.move(source, target)


def _unpack(backup: Path, unpacked: Home) -> Home:
    """Everything that can be wrong with a backup shows here, before anything is replaced."""
    try:
        with ZipFile(backup) as archive:
            if unpacked.store_file.name not in archive.namelist():
                raise BadZipFile("it holds no store")
            archive.extractall(unpacked.path)
        check_store(unpacked.store_file)
        load_settings(unpacked)
        Store(unpacked).close()
    except (BadZipFile, FileNotFoundError, ScavoError) as error:
        raise InputError(f"{backup} is not a sound Scavo backup: {error}") from None
    return unpacked


def _set_aside(home: Home) -> Path | None:
    if not home.store_file.exists():
        return None
    try:
        check_store(home.store_file)
    except DamagedStoreError:
        kept = _new_name(home, "-damaged").with_suffix("")
        kept.mkdir()
        for path in [*home.path.glob(f"{home.store_file.name}*"), *_operators_files(home)]:
            _move_if_there(path, kept / path.name)
        return kept
    with Store(home) as store, store.reading() as connection:
        if is_being_crawled(connection):
            raise ScavoError("A crawl is running, or was killed a moment ago. Restore when it has ended.")
    return back_up(home, _new_name(home, "-before-restore"))


def disk_use(home: Home) -> int:
    files = [*home.path.glob(f"{home.store_file.name}*"), *home.index_path.glob("*")]
    return sum(path.stat().st_size for path in files)


def compact(home: Home) -> int:
    """Drops deleted pages and unused words from the index, and gives the store's free space back to the disk."""
    if not home.store_file.exists():
        raise ScavoError(f"Nothing has been crawled into {home.path}, so there is nothing to compact.")
    count = indexing.compact(home)
    shrink_store(home.store_file)
    return count
