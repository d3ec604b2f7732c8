"""Holds answers back while the index may show pages that today's rules hide, and has that mended.

While nothing has changed, a request costs a few calls to the file system, and the store stays shut.
"""

import logging
import os
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from math import inf
from pathlib import Path
from threading import Lock, Thread
from typing import NamedTuple

from indexer.admin.recovery import recover
from indexer.config.home import Home
from indexer.config.policy import policy_of
from indexer.config.reloading import file_signature, wait_until_saved
from indexer.config.settings import Settings, load_settings
from indexer.errors import ScavoError, UnavailableError
from indexer.indexing.update import update
from indexer.processes.operations import indexed_rules, interrupted, needs_recovery
from indexer.store.database import Store

WAIT_SECONDS = 5

logger = logging.getLogger(__name__)


class _Recovery(NamedTuple):
    problem: Future[str]
    """Empty if it succeeded."""
    started_at: float


class CurrentRules:
    def __init__(self, home: Home, last_valid_settings: Callable[[], Settings]) -> None:
        self._home = home
        self._last_valid_settings = last_valid_settings
        self._settings_file = str(home.settings_file)
        self._accounts_file = str(home.accounts_file)
        self._indexed_rules_file = str(home.indexed_rules_file)
        self._operations_path = str(home.operations_path)
        self._restoring_path = str(home.restoring_path)
        self._checked: tuple[object, float] = (None, inf)
        """The signatures of the three files when they were last found to agree, and when the next page expires."""
        self._indexed_marks: set[Path] = set()
        """Interrupted operations that the index has caught up with, though they could not yet be finished."""
        self._lock = Lock()
        self._recovery: _Recovery | None = None

    def require(self) -> None:
        """Returns once the index follows today's rules. Raises `UnavailableError` if that fails or takes long.

        A recovery that has already taken long is not waited for, or waiting requests would hold every thread.
        """
        arrived_at = time.monotonic()
        while self._is_behind():
            recovery = self._running_recovery()
            seconds_left = min(arrived_at, recovery.started_at) + WAIT_SECONDS - time.monotonic()
            if seconds_left <= 0 or not wait([recovery.problem], seconds_left).done:
                raise UnavailableError("The index is being brought in line with the rules and the store.")
            if problem := recovery.problem.result():
                raise UnavailableError(f"The index may show pages that should be hidden. {problem}")

    def seconds_until_expiry(self) -> float:
        """How long it is until the next page passes its `unavailable_after`; infinite if none will."""
        return max(0.0, self._checked[1] - time.time())

    def _is_behind(self) -> bool:
        if self._has_unfinished_operation():
            return True
        files = self._settings_file, self._accounts_file, self._indexed_rules_file
        signatures = tuple(map(file_signature, files))
        checked_signatures, next_expiry = self._checked
        if signatures == checked_signatures and time.time() < next_expiry:
            return False
        next_expiry = indexed_rules(self._home).next_expiry or inf
        if settings := self._valid_settings():
            is_behind = needs_recovery(self._home, settings)
        else:
            is_behind = time.time() >= next_expiry
        if not is_behind:
            self._checked = signatures, next_expiry
        return is_behind

    def _has_unfinished_operation(self) -> bool:
        if os.access(self._restoring_path, os.F_OK):
            return True
        has_marks = os.access(self._operations_path, os.F_OK) and os.listdir(self._operations_path)  # noqa: PTH208
        return bool(has_marks) and not self._indexed_marks.issuperset(interrupted(self._home))

    def _valid_settings(self) -> Settings | None:
        try:
            settings = load_settings(self._home)
            policy_of(self._home, settings)
        except ScavoError:
            return None
        return settings

    def _running_recovery(self) -> _Recovery:
        """The recovery that is under way in this process, which is started if there is none."""
        with self._lock:
            if self._recovery is None or self._recovery.problem.done():
                self._recovery = _Recovery(Future(), time.monotonic())
                Thread(target=self._report_recovery, args=[self._recovery.problem], daemon=True).start()
            return self._recovery

    def _report_recovery(self, problem: Future[str]) -> None:
        try:
            self._recover()
        except ScavoError as error:
            problem.set_result(str(error))
        except Exception as error:  # requests are waiting, and the next one must be able to try again
            logger.exception("The index cannot be brought up to date.")
            problem.set_result(repr(error))
        else:
            problem.set_result("")

    def _recover(self) -> None:
        wait_until_saved(self._home.settings_file)
        if self._valid_settings() or self._home.restoring_path.exists():
            recover(self._home)
            return
        # The store's rules stand while scavo.toml has a mistake. Ours may be older, so they are not adopted.
        marks = interrupted(self._home)
        settings = self._last_valid_settings()
        with Store(self._home, settings.store.url) as store:
            update(store, settings)
        self._indexed_marks = set(marks)
