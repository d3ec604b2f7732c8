"""Moves an embedded installation's store to PostgreSQL, its index to OpenSearch, or both.

The settings change last, so a move that fails leaves the installation as it was.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from indexer.cluster.editing import edit_settings
from indexer.cluster.mirror import sync
from indexer.config.home import Home
from indexer.config.saving import locked, replace_file
from indexer.config.settings import SERVER_VARIABLES, check_server, load_settings, read_text
from indexer.config.store import without_password
from indexer.engines.registry import open_index
from indexer.errors import InputError, ScavoError
from indexer.indexing import update
from indexer.store import history, jobs
from indexer.store.backup import is_in_use
from indexer.store.crawl_runs import is_any_running
from indexer.store.database import Connection, Store
from indexer.store.presence import has_stored
from indexer.store.transfer import copy_tables


class Move(NamedTuple):
    places: dict[str, str]
    """Where the "store" and the "index" have gone, fit to be shown."""
    searchable: int


def move(home: Home, given: Mapping[str, str]) -> Move:
    """Moves to the URLs given for "store" and "index". With none, it uses the environment's and saves none."""
    for part, url in given.items():
        check_server(part, url, f"--{part}")
    targets = _targets(home, given)
    if not (home.store_file.exists() if "store" in targets else has_stored(home)):
        raise ScavoError(f"Nothing has been crawled into {home.path}. Set the URLs in scavo.toml, and crawl.")
    with ExitStack() as stack:
        # The old store stays locked, so that nothing is written there that the new one lacks.
        old = stack.enter_context(Store(home, "" if "store" in targets else None))
        source = stack.enter_context(old.writing()) if "store" in targets else None
        with old.reading() as connection:
            _check_idle(connection)
            last_change = history.last_change(connection)
        with _environment(targets):
            searchable = _fill(home, source, targets)
        _save_urls(home, given)
    with Store(home) as store:
        with store.reading() as connection:
            is_behind = source is None and history.last_change(connection) != last_change
        if is_behind:  # a crawl got in between, and the old index took its pages
            searchable = update.rebuild(store, load_settings(home))
    return Move({part: without_password(url) for part, url in targets.items()}, searchable)


def _targets(home: Home, given: Mapping[str, str]) -> dict[str, str]:
    asked = dict(given) or {
        part: url for part, variable in SERVER_VARIABLES.items() if (url := os.environ.get(variable))
    }
    if not asked:
        raise InputError("Say where to move: --store postgresql://user@host/name, --index URL, or both.")
    with _environment(dict.fromkeys(SERVER_VARIABLES, "")):
        settings = load_settings(home)
    for part, url in {"store": settings.store.url, "index": settings.index.url}.items():
        if part in asked and url:
            raise InputError(f"The {part} has been moved already, to {without_password(url)}.")
        if part in given and os.environ.get(SERVER_VARIABLES[part], given[part]) not in ("", given[part]):
            raise InputError(f"{SERVER_VARIABLES[part]} names another {part}, and would override the move.")
    return asked


def _check_idle(connection: Connection) -> None:
    if is_any_running(connection) or jobs.latest(connection, jobs.UNDER_WAY):
        raise ScavoError("A crawl or a job is running, or was killed a moment ago. Move when it has ended.")


def _fill(home: Home, source: Connection | None, targets: Mapping[str, str]) -> int:
    """Copies the store and builds the index at the targets. Returns the number of searchable pages."""
    settings = load_settings(home)
    if "index" in targets:
        _check_target(home, targets["index"], is_empty=not open_index(home, settings).census()[0])
    with Store(home) as store:
        if source is not None:
            with store.writing() as target:
                _check_target(home, targets["store"], is_empty=not is_in_use(target))
                copy_tables(source, target)
                _record_filled(home, targets["store"])
        if "index" not in targets:
            return update.update(store, settings)
        _record_filled(home, targets["index"])
        return update.rebuild(store, settings)


def _filled_targets_file(home: Home) -> Path:
    """Lists what an unfinished move has filled, and another try may therefore fill again."""
    return home.path / "unfinished-move.txt"


def _record_filled(home: Home, url: str) -> None:
    with locked(home):
        path = _filled_targets_file(home)
        replace_file(path, f"{read_text(path) or ''}{without_password(url)}\n".encode())


def _check_target(home: Home, url: str, is_empty: bool) -> None:
    name = without_password(url)
    if not is_empty and name not in (read_text(_filled_targets_file(home)) or "").split():
        raise ScavoError(f"{name} is not empty. Name one that is; nothing was moved.")


def _save_urls(home: Home, given: Mapping[str, str]) -> None:
    if given:
        with edit_settings(home) as document:
            for part, url in given.items():
                document.setdefault(part, {})
                document[part]["url"] = url
            if home.settings_file.exists() and any(url != without_password(url) for url in given.values()):
                home.settings_file.chmod(0o600)
    _filled_targets_file(home).unlink(missing_ok=True)
    sync(home)


@contextmanager
def _environment(urls: Mapping[str, str]) -> Iterator[None]:
    """Overrides the settings for this process and for the workers that it starts."""
    before = {SERVER_VARIABLES[part]: os.environ.get(SERVER_VARIABLES[part], "") for part in urls}
    os.environ.update({SERVER_VARIABLES[part]: url for part, url in urls.items()})
    try:
        yield
    finally:
        os.environ.update(before)
