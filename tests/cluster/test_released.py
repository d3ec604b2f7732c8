"""The store that the released version moved to PostgreSQL opens whole. See tests/released/README.md."""

import re
import shutil

import pytest

from tests.released.installation import FIXTURES, Changing, NotInBackups, Reading, unpack_data_folder
from tests.support.postgres import execute
from tests.support.product import Product


def moved_installation(postgres, folder):
    """The data folder as after `scavo move --store`: it keeps its index, and has lost its SQLite file."""
    database = postgres.new_database()
    dump = (FIXTURES / "postgres.sql").read_text()
    execute(database, re.sub(r"(?m)^\\(un)?restrict .*", "", dump))  # those two lines are for psql
    unpack_data_folder(folder)
    (folder / "store.sqlite").unlink()
    shutil.copy(FIXTURES / "mirror.json", folder)
    with (folder / "scavo.toml").open("a") as settings:
        settings.write(f'\n[store]\nurl = "{database}"\n')
    return Product(folder)


class TestMovedStore(Reading, NotInBackups, Changing):
    @pytest.fixture(scope="class")
    @staticmethod
    def released(postgres, tmp_path_factory):
        return moved_installation(postgres, tmp_path_factory.mktemp("released"))

    @pytest.fixture(scope="class")
    @staticmethod
    def server(released):
        with released.serving("--no-worker", "--processes", "1") as url:
            yield url

    @pytest.fixture
    def own_copy(self, postgres, tmp_path):
        return moved_installation(postgres, tmp_path)
