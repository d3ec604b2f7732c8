"""Compiles the kernels with Numba, and keeps the result in a folder for other processes to load."""

import os
import platform
import re
import shutil
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pkgutil import iter_modules
from typing import Any, get_args, get_type_hints

import numpy as np
from xxhash import xxh3_64_hexdigest

from indexer import kernels, schema
from indexer.kernels.kernel import KERNELS, SUBROUTINES
from indexer.model import positions
from indexer.processes.file_locks import file_lock

_LOCK, _WHOLE = "kernels.lock", "whole"
_PROCESSOR = re.compile(rb"^(?:model name|flags|CPU part|Features)\s*:.*", re.MULTILINE)


def writable_folder(spare: Path | None) -> Path | None:
    """Where compiled code is kept. Numba keeps none for sources that are no files, as in a zipped egg.

    It also loads none from a folder that it cannot write to, such as one that another user has filled.
    """
    if Path(__file__).is_file():
        for folder in filter(None, [Path(__file__).with_name("__pycache__"), spare]):
            inside = filter(os.path.exists, [folder / _LOCK, folder / _edition()])
            if all(
                os.access(path, os.W_OK) for path in [folder if folder.exists() else folder.parent, *inside]
            ):
                return folder
    return None


def is_compiled(folder: Path) -> bool:
    return (folder / _edition() / _WHOLE).exists()


def run_compiled(folder: Path | None) -> None:
    """Makes this process's kernels run compiled. The code is loaded from the folder, or else written to it."""
    if folder is None:
        _compile(None)
        return
    if not is_compiled(folder):
        folder.mkdir(exist_ok=True)
        with file_lock(folder / _LOCK, wait=True):
            if not is_compiled(folder):
                _write(folder)
                return
    try:
        _compile(folder / _edition())
    except Exception:  # a damaged pickle raises nearly anything
        (folder / _edition() / _WHOLE).unlink(missing_ok=True)
        raise


def _write(folder: Path) -> None:
    """First deletes the installation's earlier code, and what is damaged or unfinished. Needs the folder's lock."""
    for earlier in list(folder.glob(f"{_edition().rpartition('-')[0]}-*")):
        shutil.rmtree(earlier, ignore_errors=True)
    _compile(folder / _edition())
    (folder / _edition() / _WHOLE).touch()


@cache
def _edition() -> str:
    """A name for all that compiled code depends on. Numba itself would notice a change only in a kernel's own file."""
    numba = find_spec("numba")
    sources = sorted(map(str, Path(__file__).parent.glob("*.py")))
    files = [*sources, schema.__file__, positions.__file__, numba.origin if numba else None]
    stamps = [(path, Path(path).stat().st_mtime_ns) for path in files if path]
    machine = repr((sys.prefix, sys.version, platform.machine(), _processor())).encode()
    return f"kernels-{xxh3_64_hexdigest(machine)}-{xxh3_64_hexdigest(repr(stamps).encode())}"


def _processor() -> list[bytes]:
    """Its model and features, where Linux tells them. Numba compiles again for another one."""
    try:
        with Path("/proc/cpuinfo").open("rb") as file:
            return _PROCESSOR.findall(file.read(8192).partition(b"\n\n")[0])
    except OSError:
        return []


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
