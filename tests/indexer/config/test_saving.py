"""The lock under which the data folder's files are changed."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from indexer.config.home import Home
from indexer.config.saving import locked, replace_file
from indexer.errors import ScavoError


def test_threads_lose_none_of_each_others_changes(tmp_path):
    file = tmp_path / "count"
    file.write_text("0")

    def add_one(_):
        with locked(Home(tmp_path)):
            replace_file(file, b"%d" % (int(file.read_text()) + 1))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add_one, range(20)))
    assert file.read_text() == "20"


def test_a_lock_file_that_cannot_be_opened_gives_a_clear_error(tmp_path):
    (tmp_path / "edit.lock").mkdir()
    with pytest.raises(ScavoError, match=r"Cannot write in .*: Is a directory"), locked(Home(tmp_path)):
        pass
