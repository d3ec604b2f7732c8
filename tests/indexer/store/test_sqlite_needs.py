"""An old SQLite, and a data folder on a network share."""

import re
import sqlite3

import pytest

from indexer.config.home import Home
from indexer.errors import ScavoError
from indexer.store import sqlite_needs
from indexer.store.database import Store
from tests.support.product import PROJECT


@pytest.fixture(autouse=True)
def _embedded_store(monkeypatch):
    monkeypatch.delenv("SCAVO_STORE_URL", raising=False)


def test_no_statement_needs_sqlite_3_35():
    newer = re.compile(r"\.returning\(|\bop\.drop_column\(|MATERIALIZED")
    files = list((PROJECT / "indexer/store").rglob("*.py"))
    assert files
    assert [file.name for file in files if newer.search(file.read_text())] == []


def test_too_old_an_sqlite_is_named_before_anything_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 7, 17))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.7.17")
    with pytest.raises(ScavoError, match=r"has SQLite 3\.7\.17, and Scavo needs .* or later\. Use a Python"):
        Store(Home(tmp_path / "data"))
    assert not (tmp_path / "data").exists()


@pytest.fixture
def share(tmp_path, monkeypatch):
    """A folder that the list of mounts calls NFS, with a local disk mounted inside it."""
    mounts = tmp_path / "mounts"
    place = rf"{tmp_path}/our\040share"
    mounts.write_text(
        f"/dev/a / ext4 rw 0 0\nauto {place} autofs rw 0 0\nnas:/x {place} nfs4 rw 0 0\n"
        f"/dev/b {place}/disk xfs rw 0 0\n"
    )
    monkeypatch.setattr(sqlite_needs, "_MOUNTS", mounts)
    (tmp_path / "our share").mkdir()
    return tmp_path / "our share"


def test_a_store_on_a_network_share_is_refused_even_through_a_link(share, tmp_path):
    (tmp_path / "link").symlink_to(share)
    for folder in (share, tmp_path / "link"):
        with pytest.raises(ScavoError, match=r"network share \(nfs4\).*local disk"):
            Store(Home(folder / "data"))
    assert not list(share.iterdir())


@pytest.mark.parametrize("folder", ["our share/disk/data", "our share too"])
def test_a_local_disk_near_a_share_is_used(share, tmp_path, folder):
    with Store(Home(tmp_path / folder)) as store:
        assert store.size() > 0
