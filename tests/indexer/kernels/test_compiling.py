"""When the kernels are compiled, and where the result is kept. The oracle checks what they compute."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from indexer.kernels.postings import ANY_FIELD, word_places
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
    assert searched(scavo, egg.rename(egg.with_suffix(".egg")), times=200) == "1 True"


@pytest.mark.parametrize(("slot", "last", "run_end"), [(1 << 30, 1, 1), (0, 1 << 30, 1), (0, 1, 1 << 30)])
def test_damaged_postings_raise_an_error_and_read_no_other_memory(slot, last, run_end):
    slots, firsts, positions = (np.array(each, np.uint32) for each in ([slot], [0, last], [0]))
    one = np.zeros(1, np.int64)
    with pytest.raises(IndexError):
        word_places(slots, firsts, one, np.array([0, run_end]), np.ones(1), 12, ANY_FIELD, positions, one[:0])
