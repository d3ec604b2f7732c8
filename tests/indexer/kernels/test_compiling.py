"""When the kernels are compiled, and where the result is kept. The oracle checks what they compute."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from indexer.kernels import compiling
from indexer.kernels.compiled_code import writable_folder
from tests.support.loopback import page
from tests.support.product import PROJECT

SEARCH = """
import os, sys
from indexer.config.home import Home
from indexer.kernels import compiling
from indexer.search.request import Request
from indexer.search.searcher import Searcher
{before}
searcher = Searcher(Home.locate(), cached_hits=0)
totals = {{searcher.search(Request("late fees")).total for _ in range({times})}}
print(*totals, "numba" in sys.modules)
if compiling._loader._compiler:
    compiling._loader._compiler.wait()
"""
# Root may write anywhere, so the program is told that it may not.
READ_ONLY = (
    "access = os.access; os.access = lambda path, mode: 'new/indexer' not in str(path) and access(path, mode)"
)


def searched(scavo, root, times, before=""):
    environment = os.environ | {"SCAVO_HOME": str(scavo.home.path), "PYTHONPATH": str(root)}
    program = [sys.executable, "-P", "-c", SEARCH.format(times=times, before=before)]
    return subprocess.check_output(program, env=environment, text=True).strip()


@pytest.fixture
def installation(scavo, tmp_path):
    """A copy of the source that nothing has been compiled for."""
    scavo.index({"/": page("Top", "late fees")})
    shutil.copytree(
        PROJECT / "indexer", tmp_path / "new/indexer", ignore=shutil.ignore_patterns("__pycache__")
    )
    return tmp_path / "new"


def test_one_search_of_a_small_index_does_not_load_numba(scavo):
    scavo.index({"/": page("Top", "late fees")})
    assert searched(scavo, PROJECT, times=1) == "1 False"


@pytest.mark.slow
def test_searches_go_on_while_another_process_compiles_and_the_next_process_loads_that(scavo, installation):
    assert (
        searched(scavo, installation, times=1, before="compiling.expect(compiling.WORTH_LOADING)")
        == "1 False"
    )
    assert searched(scavo, installation, times=200) == "1 True"
    assert not scavo.home.compiled_path.exists()


@pytest.mark.slow
def test_a_read_only_installation_keeps_compiled_code_in_the_data_folder(scavo, installation):
    assert searched(scavo, installation, times=200, before=READ_ONLY).startswith("1 ")
    assert list(scavo.home.compiled_path.glob("*/whole"))
    assert not list(installation.rglob("whole"))
    assert searched(scavo, installation, times=200, before=READ_ONLY) == "1 True"


@pytest.mark.slow
def test_a_zipped_installation_compiles_for_itself(scavo, installation):
    egg = Path(shutil.make_archive(installation / "scavo", "zip", installation, "indexer"))
    egg = egg.rename(egg.with_suffix(".egg"))
    assert searched(scavo, egg, times=1, before="compiling.expect(compiling.WORTH_LOADING)") == "1 False"
    assert searched(scavo, egg, times=1, before="compiling.expect(compiling.WORTH_WAITING)") == "1 True"


@pytest.mark.slow
def test_damaged_code_fails_no_search_and_is_compiled_again(scavo, installation):
    searched(scavo, installation, times=200)
    for path in installation.rglob("*.nbc"):
        path.write_bytes(b"")
    assert searched(scavo, installation, times=200) == "1 True"
    assert not list(installation.rglob("whole"))
    searched(scavo, installation, times=200)
    assert list(installation.rglob("whole"))
    assert all(path.stat().st_size for path in installation.rglob("*.nbc"))


@pytest.fixture
def compiled_into(monkeypatch, tmp_path):
    """Starts as a process that has loaded nothing. Lists the folders with which it then compiles for itself."""
    folders = []
    monkeypatch.setattr(compiling, "_loader", compiling._Loader())
    monkeypatch.setattr(compiling, "writable_folder", lambda _spare: tmp_path)
    monkeypatch.setattr(compiling, "run_compiled", folders.append)
    return folders


@pytest.mark.parametrize(("program", "seconds"), [("false", 600), ("no-such-program", 600), ("true", -1)])
def test_a_process_whose_compiler_fails_compiles_for_itself_after_enough_work(
    compiled_into, monkeypatch, caplog, program, seconds
):
    monkeypatch.setattr(compiling, "PYTHON_MODULE", [program])
    monkeypatch.setattr(compiling, "_COMPILER_SECONDS", seconds)
    compiling.expect(compiling.WORTH_LOADING)
    if compiling._loader._compiler:
        compiling._loader._compiler.wait()
    compiling.expect(compiling.WORTH_LOADING)
    assert (compiled_into, caplog.text.count("no usable compiled code")) == ([], 1)
    compiling.expect(compiling.WORTH_LOADING, times=20)
    assert compiled_into == [None]


def test_searches_work_where_numba_does_not(scavo, compiled_into, monkeypatch, caplog):
    scavo.index({"/": page("Top", "late fees")})
    monkeypatch.setattr(compiling, "run_compiled", Mock(side_effect=ImportError("needs another NumPy")))
    for _ in range(3):
        compiling.expect(compiling.WORTH_WAITING)
    assert scavo.search("late fees").total == 1
    assert caplog.text.count("Numba cannot compile here: needs another NumPy") == 1


def test_code_that_another_user_has_compiled_is_passed_over(monkeypatch, tmp_path):
    own = writable_folder(tmp_path)
    monkeypatch.setattr(os, "access", lambda path, _mode: path.parent != own)
    assert writable_folder(tmp_path) == tmp_path
