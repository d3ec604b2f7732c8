"""The data folder and the backup of the released version open whole, with no network and no step by hand."""

import gzip
import shutil
from pathlib import Path

import pytest

from indexer.config.policy import folder_rule
from indexer.indexing.update import update
from indexer.sources.folder_run import prepare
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


def test_a_private_folder_stays_private_when_one_around_it_is_made_public(tmp_path):
    unpack_data_folder(tmp_path)
    scavo = Product(tmp_path)
    prepare(scavo.store, scavo.settings, [folder_rule(Path("/srv"), None, public=True)])
    update(scavo.store, scavo.settings)
    assert "/srv/share/budget.txt" in scavo.found("confidential", private=True)
    assert scavo.found("confidential") == set()
