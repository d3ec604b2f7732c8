"""The data folder and the backup of the released version open whole, with no network and no step by hand."""

import gzip
import shutil

import pytest

from tests.released.installation import FIXTURES, Changing, NotInBackups, Reading, unpack_data_folder
from tests.support.product import Product


@pytest.fixture(scope="module", autouse=True)
def _store_of_the_module():
    """Replaces the fixture behind `--postgres`: these stores are SQLite files in any case."""


@pytest.fixture(scope="class")
def server(released):
    with released.serving("--no-worker", "--processes", "1") as url:
        yield url


class TestDataFolder(Reading, NotInBackups, Changing):
    @pytest.fixture(scope="class")
    @staticmethod
    def released(tmp_path_factory):
        folder = tmp_path_factory.mktemp("released")
        unpack_data_folder(folder)
        return Product(folder)

    @pytest.fixture
    def own_copy(self, tmp_path):
        unpack_data_folder(tmp_path)
        return Product(tmp_path)


class TestRestoredBackup(Reading, Changing):
    @pytest.fixture(scope="class")
    @staticmethod
    def released(tmp_path_factory):
        folder = tmp_path_factory.mktemp("restored")
        backup = folder / "backup.zip"
        backup.write_bytes(gzip.decompress((FIXTURES / "backup.zip.gz").read_bytes()))
        restored = Product(folder / "data")
        restored.scavo("restore", backup)
        return restored

    @pytest.fixture
    def own_copy(self, released, tmp_path):
        return Product(shutil.copytree(released.home.path, tmp_path / "data"))
