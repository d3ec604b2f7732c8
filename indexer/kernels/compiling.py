"""Decides when the kernels are compiled, so that no search waits for the compiler.

Compiling takes several seconds, and is done once for each installation, by a process of its own. Loading the result
takes half a second, which a search or two on a small index would not win back. So a process interprets the kernels
until it has been asked for enough work.
"""

import logging
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pkgutil import iter_modules
from threading import Lock
from typing import Any, get_args, get_type_hints

import numpy as np
from xxhash import xxh3_64_hexdigest

from indexer import kernels, schema
from indexer.kernels.kernel import KERNELS, SUBROUTINES
from indexer.model import positions
from indexer.processes.commands import PYTHON_MODULE
from indexer.processes.file_locks import file_lock

WORTH_LOADING = 100 << 20
"""Bytes of index. Interpreting searches of so many takes about as long as loading."""
_LEAST_WORK = 1 << 20
"""The smallest index has as many results to rank as one of this size."""
_WORTH_WAITING = 2000 << 20
"""In an index this large, one interpreted search may take longer than the compiler."""

logger = logging.getLogger(__name__)


class _Loader:
    def __init__(self) -> None:
        self.is_loaded = False
        self.spare_folder: Path | None = None
        self._work, self._lock = 0, Lock()
        self._compiler: subprocess.Popen[bytes] | None = None

    def expect(self, size: int, times: int) -> None:
        self._work += times * max(size, _LEAST_WORK)
        if self._work < WORTH_LOADING:
            return
        if (folder := self.folder()) is None or size >= _WORTH_WAITING or _is_compiled(folder):
            self.load(folder)
        else:
            self.start_compiler(folder)

    def start_compiler(self, folder: Path) -> None:
        """It goes on if this process ends first, so it holds none of this one's pipes."""
        with self._lock:
            if self._compiler is None:
                command, silent = [*PYTHON_MODULE, "indexer.kernels", str(folder)], subprocess.DEVNULL
                self._compiler = subprocess.Popen(
                    command, stdin=silent, stdout=silent, stderr=silent, start_new_session=True
                )
            elif self._compiler.returncode is None and self._compiler.poll():
                logger.error("Searches stay slow, because `python -m indexer.kernels %s` fails.", folder)

    def load(self, folder: Path | None) -> None:
        with self._lock:
            if not self.is_loaded:
                _compile_into(folder)
                self.is_loaded = True

    def folder(self) -> Path | None:
        """Where compiled code is kept. Numba keeps none for sources that are no files, as in a zipped egg."""
        if Path(__file__).is_file():
            for folder in filter(None, [Path(__file__).with_name("__pycache__"), self.spare_folder]):
                if os.access(folder if folder.exists() else folder.parent, os.W_OK):
                    return folder
        return None


_loader = _Loader()


def keep_in(folder: Path) -> None:
    """Names a folder for compiled code, in case the installation is read-only."""
    _loader.spare_folder = folder


def expect(size: int, times: int = 1) -> None:
    """Notes that the kernels are about to search so many bytes, and loads or compiles them if that is worth it."""
    if not _loader.is_loaded:
        _loader.expect(size, times)


def load(folder: Path | None = None) -> None:
    """Runs the kernels compiled from now on, even if that means waiting for the compiler."""
    _loader.load(folder or _loader.folder())


def compile_ahead(size: int) -> None:
    """Has the kernels compiled, if the first search of an index this large will want them. It does not wait."""
    if size >= WORTH_LOADING // 4 and (folder := _loader.folder()) and not _is_compiled(folder):
        _loader.start_compiler(folder)


def _compile_into(folder: Path | None) -> None:
    """Makes this process's kernels run compiled. Code that the folder has is loaded, and the rest is added to it."""
    if folder is None:
        _compile(None)
    elif _is_compiled(folder):
        _compile(folder / _edition())
    else:
        folder.mkdir(exist_ok=True)
        with file_lock(folder / "kernels.lock", wait=True):
            _compile(folder / _edition())
            (folder / _edition() / "whole").touch()
            for earlier in set(folder.glob(f"{_edition().rpartition('-')[0]}-*")) - {folder / _edition()}:
                with suppress(OSError):
                    shutil.rmtree(earlier)


def _is_compiled(folder: Path) -> bool:
    return (folder / _edition() / "whole").exists()


@cache
def _edition() -> str:
    """A name for all that compiled code depends on. Numba itself would notice a change only in a kernel's own file."""
    numba = find_spec("numba")
    sources = sorted(map(str, Path(__file__).parent.glob("*.py")))
    files = [*sources, schema.__file__, positions.__file__, numba.origin if numba else None]
    stamps = [(path, Path(path).stat().st_mtime_ns) for path in files if path]
    machine = repr((sys.prefix, sys.version, platform.machine())).encode()
    return f"kernels-{xxh3_64_hexdigest(machine)}-{xxh3_64_hexdigest(repr(stamps).encode())}"


def _compile(folder: Path | None) -> None:
    import numba
    from numba.extending import register_jitable

    for module in iter_modules(kernels.__path__):
        if module.name != "__main__":
            import_module(f"{kernels.__name__}.{module.name}")
    numba.config.CACHE_DIR = str(folder or "")  # type: ignore[attr-defined]
    for source in SUBROUTINES:
        # Without `_nrt`, each call would count references to its arrays, which takes longer than most of them.
        register_jitable(error_model="numpy", _nrt=False, forceinline=True)(source)
    for each in KERNELS:
        compiled = numba.njit(_signature(each.source), cache=bool(folder), nogil=True, error_model="numpy")
        each.run = compiled(each.source)


def _signature(source: Callable[..., Any]) -> tuple[Any, ...]:
    from numba import from_dtype, types

    def numba_type(name: str, hint: Any) -> Any:
        if hint in (int, float, bool):
            return from_dtype(np.dtype(hint))
        (item,) = get_args(get_args(hint)[1])
        return types.Array(from_dtype(np.dtype(item)), 1, "C", readonly=not name.startswith("out"))

    return tuple(numba_type(*pair) for pair in get_type_hints(source).items() if pair[0] != "return")
