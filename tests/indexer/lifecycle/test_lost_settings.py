"""Losing scavo.toml takes no rule away."""

import shutil
from threading import Event
from types import SimpleNamespace

import pytest

from indexer.admin import backup
from indexer.config import reloading
from indexer.jobs.worker import work
from tests.support.commands import run
from tests.support.loopback import page, prose
from tests.support.product import ORIGIN, Product

PRIVATE = f'[[site]]\nurl = "{ORIGIN}/hr/"\ncrawl.public = false\n'


@pytest.fixture
def campus(scavo):
    scavo.configure(PRIVATE)
    scavo.index({path: page(path, prose(path)) for path in ("/hr/pay", "/news")})
    return scavo


@pytest.mark.parametrize("command", [["search", "news"], ["rebuild"], ["pin", "news", f"{ORIGIN}/news"]])
def test_a_command_names_the_loss_and_publishes_nothing(campus, command):
    campus.everything()
    campus.home.settings_file.unlink()
    assert "scavo.toml is missing" in run(campus, *command, status=1)
    assert not campus.home.settings_file.exists()
    assert campus.everything() == {"/news"}


def test_a_store_that_was_copied_without_its_settings_publishes_nothing(campus, tmp_path):
    copy = Product(tmp_path / "copy")
    copy.home.create()
    for file in campus.home.path.glob("store.sqlite*"):
        shutil.copy(file, copy.home.path)
    assert "scavo.toml is missing" in run(copy, "rebuild", status=1)


def test_an_empty_file_drops_the_rules(campus):
    campus.configure("")
    run(campus, "status")
    campus.home.settings_file.unlink()
    run(campus, "status")
    assert campus.everything() == {"/hr/pay", "/news"}


def test_the_worker_takes_no_rules_from_half_a_save(campus, monkeypatch):
    def finish_saving(_seconds):
        if not campus.home.settings_file.read_text():
            campus.configure(PRIVATE)

    campus.configure("")
    monkeypatch.setattr(reloading, "time", SimpleNamespace(sleep=finish_saving))
    work(campus.home, Event(), until_idle=True)
    assert campus.everything() == {"/news"}


def test_a_restore_brings_the_file_back(campus):
    made = backup.back_up(campus.store)
    campus.home.settings_file.unlink()
    run(campus, "restore", made)
    assert campus.home.settings_file.read_text() == PRIVATE
    assert campus.everything() == {"/news"}


@pytest.mark.parametrize("broken", [None, "[crawl"], ids=["lost", "broken"])
def test_a_backups_settings_do_not_publish_what_was_made_private_since(campus, broken):
    made = backup.back_up(campus.store)
    later = PRIVATE + PRIVATE.replace("/hr/", "/news")
    campus.configure(later)
    run(campus, "status")
    campus.configure(broken) if broken else campus.home.settings_file.unlink()
    assert f"would show {ORIGIN}/news" in run(campus, "restore", made, status=2)
    assert (campus.home.path / "scavo.from-backup.toml").read_text() == PRIVATE
    campus.configure(later)
    run(campus, "restore", made)
    assert campus.everything() == set()
