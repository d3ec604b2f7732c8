"""Backups that must be refused, and stores that must be replaced."""

from zipfile import ZipFile

import pytest

from tests.support.commands import run
from tests.support.loopback import page


@pytest.fixture
def backup(scavo, tmp_path):
    scavo.index({f"/{n}": page(f"Page {n}", f"word{n}") for n in range(6)})
    run(scavo, "backup", tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def test_a_backup_overwrites_no_file(scavo, backup):
    assert "exists already" in run(scavo, "backup", backup, status=2)


def test_a_backup_that_is_cut_short_replaces_nothing(scavo, backup):
    backup.write_bytes(backup.read_bytes()[:-1000])
    assert "not a sound Scavo backup" in run(scavo, "restore", backup, status=2)
    assert len(scavo.everything()) == 6


@pytest.mark.parametrize("content", [b"", b"no database" * 100], ids=["empty", "garbled"])
def test_a_backup_with_a_bad_store_replaces_nothing(scavo, backup, content):
    with ZipFile(backup, "w") as archive:
        archive.writestr("store.sqlite", content)
    assert "not a sound Scavo backup" in run(scavo, "restore", backup, status=2)
    assert len(scavo.everything()) == 6


def test_a_restore_sets_a_damaged_store_aside(scavo, backup):
    scavo.home.store_file.write_bytes(b"damaged" * 1000)
    assert "Restored 6" in run(scavo, "restore", backup)
    assert next(scavo.home.path.glob("backups/*-damaged/store.sqlite")).read_bytes().startswith(b"damaged")
