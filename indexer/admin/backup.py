"""Backs up and compacts a data folder.

A backup is a zip file of the store, as SQLite wherever it is from, and the operator's files. It leaves out the
index, which is rebuilt from the store, the passwords, the tokens and the servers' URLs.
"""

import re
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from zipfile import ZipFile

from indexer.admin import account_backup, audit
from indexer.cluster import shared_files
from indexer.config.home import Home
from indexer.config.settings import Settings, store_url
from indexer.errors import InputError, ScavoError
from indexer.indexing import update
from indexer.store.backup import copy_store
from indexer.store.database import Store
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


def new_name(home: Home, note: str = "") -> Path:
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
        target = target or new_name(home)
        with TemporaryDirectory(dir=target.parent, prefix=".backup-") as folder:
            copy = Home(Path(folder))
            draft = Path(folder, "draft")
            audit.hand_in(store)
            _copy_out(store, copy)
            draft.touch(0o600)  # it holds private pages
            with ZipFile(draft, "w", strict_timestamps=False) as archive:
                archive.write(copy.store_file, copy.store_file.name)
                with suppress(ScavoError):  # a damaged accounts.json must not cost the backup
                    if people := account_backup.saved_accounts(home):
                        archive.writestr(account_backup.FILE_NAME, people)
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


def disk_use(store: Store, settings: Settings) -> int:
    """The bytes of the store, and of the index unless OpenSearch holds it."""
    index_files = [] if settings.index.url else store.home.index_path.glob("*")
    return store.size() + sum(path.stat().st_size for path in index_files)


def compact(store: Store, settings: Settings) -> int:
    """Drops deleted pages and unused words from the index, and gives the store's free space back to the disk."""
    count = update.compact(store, settings)
    store.shrink()
    return count
