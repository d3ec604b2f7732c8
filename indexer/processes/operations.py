"""Tells, without opening the store, whether a data folder's index may show pages that it should not.

That is so if an operation was interrupted, if scavo.toml has other rules than the index was made under, or if a
page has passed its `unavailable_after`. Whatever opens the folder next then calls `indexer.admin.recovery.recover`.
"""

import fcntl
import math
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec import DecodeError, Struct, json

from indexer.config.home import Home
from indexer.config.policy import policy_hashes, policy_of
from indexer.config.saving import locked, replace_file
from indexer.config.settings import Settings, load_settings
from indexer.errors import InputError, ScavoError
from indexer.model.rules import Policy


class IndexedRules(Struct, frozen=True):
    """The rules under which the index was last brought up to date."""

    policy_hashes: tuple[int, int] | None = None
    next_expiry: float | None = None

    def hold_for(self, policy: Policy) -> bool:
        return policy_hashes(policy) == self.policy_hashes and time.time() < (self.next_expiry or math.inf)


def needs_recovery(home: Home, settings: Settings | None = None) -> bool:
    """Settings that cannot be read change no rule: the earlier ones stand until the mistake is mended."""
    if home.restoring_path.exists():
        return True
    try:
        settings = settings or load_settings(home)
    except ScavoError:
        return False
    if not (settings.store.url or home.store_file.exists()):
        return False
    return bool(interrupted(home)) or not indexed_rules(home).hold_for(policy_of(home, settings))


def indexed_rules(home: Home) -> IndexedRules:
    try:
        return json.decode(home.indexed_rules_file.read_bytes(), type=IndexedRules)
    except (OSError, DecodeError):
        return IndexedRules()


def note_indexed_rules(home: Home, rules: IndexedRules) -> None:
    if indexed_rules(home) != rules:
        with locked(home):
            if rules.policy_hashes and rules.policy_hashes[0] == policy_hashes(Policy())[0]:
                home.has_rules_file.unlink(missing_ok=True)
            else:
                home.has_rules_file.touch()
            replace_file(home.indexed_rules_file, json.encode(rules))


def note_expiry(home: Home, next_expiry: float | None) -> None:
    """Notes a page that has come into the index, if it expires before all others.

    While no rules are noted, the next process recovers anyway.
    """
    noted = indexed_rules(home)
    if noted.policy_hashes and next_expiry and next_expiry < (noted.next_expiry or math.inf):
        note_indexed_rules(home, IndexedRules(noted.policy_hashes, next_expiry))


class Operation:
    """Marks work that changes the store and then the index. Unless it is finished, the mark stays behind."""

    def __init__(self, home: Home) -> None:
        self._mark = home.operations_path / uuid.uuid4().hex
        draft = self._mark.with_suffix(".new")
        home.create()
        try:
            home.operations_path.mkdir(exist_ok=True)
            self._file = draft.open("w")
            # The lock is on the open file and not on its name, so the mark is never seen unlocked while we live.
            fcntl.flock(self._file, fcntl.LOCK_EX)
            draft.rename(self._mark)
        except OSError as error:
            raise ScavoError(f"Cannot write in {home.path}: {error.strerror}.") from error

    def finish(self) -> None:
        self._mark.unlink(missing_ok=True)

    def close(self) -> None:
        self._file.close()


@contextmanager
def operation(home: Home) -> Iterator[None]:
    """Runs its block as an `Operation`. One that is refused for its input has changed nothing, and leaves no mark."""
    with closing(Operation(home)) as running:
        try:
            yield
        except InputError:
            running.finish()
            raise
        running.finish()


def interrupted(home: Home) -> list[Path]:
    """The marks of operations whose process has given up or died."""
    marks = []
    for mark in home.operations_path.glob("*"):
        try:
            with mark.open() as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                if not mark.suffix and mark.exists():
                    marks.append(mark)
        except (BlockingIOError, FileNotFoundError):
            continue
    return marks
