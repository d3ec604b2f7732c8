"""Decides when the kernels are compiled, so that searches do not wait for the compiler.

Compiling takes several seconds, and is done once for each installation, by a process of its own. Loading the result
takes half a second, which a search or two on a small index would not win back. So a process interprets the kernels
until it has been asked for enough work. If that other process fails, or there is no folder for its result, this one
compiles for itself after much more work. No such failure makes a search fail.
"""

import logging
import subprocess
from math import inf
from pathlib import Path
from threading import Lock
from time import monotonic

from indexer.kernels.compiled_code import is_compiled, run_compiled, writable_folder
from indexer.processes.commands import PYTHON_MODULE

WORTH_LOADING = 100 << 20
"""Bytes of index. Interpreting searches of so many takes about as long as loading."""
WORTH_WAITING = 2000 << 20
"""Interpreting searches of so many may take longer than the compiler."""
_LEAST_WORK = 1 << 20
"""The smallest index has as many results to rank as one of this size."""
_COMPILER_SECONDS = 600
"""After so long, the compiler is taken to have failed. A forked process cannot ask how it ended."""

logger = logging.getLogger(__name__)


class _Loader:
    def __init__(self) -> None:
        self.is_settled = False
        """The kernels run compiled, or never will."""
        self.spare_folder: Path | None = None
        self._work, self._lock = 0, Lock()
        self._compiler: subprocess.Popen[bytes] | None = None
        self._deadline = inf
        self._has_folder_failed = False

    def folder(self) -> Path | None:
        return None if self._has_folder_failed else writable_folder(self.spare_folder)

    def expect(self, size: int, times: int) -> None:
        self._work += times * max(size, _LEAST_WORK)
        if self._work < WORTH_LOADING:
            return
        folder = self.folder()
        if folder and size < WORTH_WAITING and not is_compiled(folder):
            self.keep_compiler_going(folder)
        elif folder or self._work >= WORTH_WAITING:
            self._work = 0  # so that other threads go on meanwhile
            self._try_to_load(folder)

    def keep_compiler_going(self, folder: Path) -> None:
        """Starts it, or notes that it has failed. It may outlive this process, so it holds none of its pipes."""
        with self._lock:
            if self._compiler is None:
                command, silent = [*PYTHON_MODULE, "indexer.kernels", str(folder)], subprocess.DEVNULL
                try:
                    self._compiler = subprocess.Popen(
                        command, stdin=silent, stdout=silent, stderr=silent, start_new_session=True
                    )
                except OSError as error:
                    self._give_up_on(folder, error)
                self._deadline = monotonic() + _COMPILER_SECONDS
            elif self._compiler.poll() or monotonic() > self._deadline:
                self._give_up_on(folder, f"`python -m indexer.kernels {folder}` fails")

    def load(self, folder: Path | None) -> None:
        with self._lock:
            if not self.is_settled:
                run_compiled(folder)
                self.is_settled = True

    def _try_to_load(self, folder: Path | None) -> None:
        try:
            self.load(folder)
        except Exception as error:  # Numba's errors have no narrower base
            if folder:
                self._give_up_on(folder, error)
            else:
                self.is_settled = True
                logger.error("Searches stay slow, because Numba cannot compile here: %s", error)

    def _give_up_on(self, folder: Path, cause: object) -> None:
        self._has_folder_failed = True
        logger.error(
            "Searches are slow for a while, because %s has no usable compiled code: %s", folder, cause
        )


_loader = _Loader()


def keep_in(folder: Path) -> None:
    """Names a folder for compiled code, in case the installation is read-only."""
    _loader.spare_folder = folder


def expect(size: int, times: int = 1) -> None:
    """Notes that the kernels are about to search so many bytes, and loads or compiles them if that is worth it."""
    if not _loader.is_settled:
        _loader.expect(size, times)


def load(folder: Path | None = None) -> None:
    """Runs the kernels compiled from now on, even if that means waiting for the compiler."""
    _loader.load(folder or _loader.folder())


def compile_ahead(size: int) -> None:
    """Has the kernels compiled, if the first search of an index this large will want them. It does not wait."""
    if size >= WORTH_LOADING // 4 and (folder := _loader.folder()) and not is_compiled(folder):
        _loader.keep_compiler_going(folder)
