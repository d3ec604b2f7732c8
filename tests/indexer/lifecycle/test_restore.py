"""A restore brings back pages and not permissions, runs alone, and is finished if it is interrupted."""

from unittest.mock import patch
from zipfile import ZipFile

import pytest

from indexer.admin import backup
from indexer.admin.restore import restore
from indexer.errors import ScavoError
from indexer.model.visit import Outcome, Visit
from indexer.store.crawl_runs import FOLDER, CrawlRun, CrawlState
from tests.support.commands import run
from tests.support.loopback import page, prose
from tests.support.product import ORIGIN, Product

OLD = {"/hr/pay", "/news"}


@pytest.fixture
def made(scavo):
    """A backup, after which another page was added."""
    scavo.index({path: page(path, prose(path)) for path in OLD})
    file = backup.back_up(scavo.store)
    scavo.index({"/later": page("Later", prose("later"))})
    return file


@pytest.mark.parametrize(
    ("step", "expected"),
    [("_carry_over_rules", OLD | {"/later"}), ("_copy_store_in", OLD), ("editing", OLD), ("rebuild", OLD)],
)
def test_the_next_command_finishes_an_interrupted_restore_or_rolls_it_back(scavo, made, step, expected):
    with (
        patch(f"indexer.admin.restore.{step}", side_effect=KeyboardInterrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        restore(scavo.home, made)
    run(scavo, "status")
    assert scavo.everything() == expected
    run(scavo, "rebuild")
    assert scavo.everything() == expected


def test_a_restore_does_not_start_during_a_folder_run(scavo, made):
    with scavo.store.writing() as connection:
        CrawlRun.begin(connection, FOLDER, "file:///share/")
    with pytest.raises(ScavoError, match="folder run is going on"):
        restore(scavo.home, made)
    assert "/later" in scavo.everything()


def test_a_restore_starts_right_after_a_crawl_has_paused(scavo, made):
    with scavo.store.writing() as connection:
        CrawlRun.begin(connection, "site", f"{ORIGIN}/").note(connection, state=CrawlState.INTERRUPTED)
    assert restore(scavo.home, made).searchable == 2


def test_a_branch_that_was_excluded_after_the_backup_stays_out(scavo, made):
    run(scavo, "exclude", f"{ORIGIN}/hr/")
    assert restore(scavo.home, made).exclusions == [f"{ORIGIN}/hr/"]
    assert scavo.everything(private=True) == {"/news"}


def test_a_branch_that_was_made_private_after_the_backup_stays_private(scavo, made):
    scavo.configure(f'[[site]]\nurl = "{ORIGIN}/hr/"\ncrawl.public = false')
    assert restore(scavo.home, made).unused_settings.exists()
    assert (scavo.everything(), scavo.everything(private=True)) == ({"/news"}, OLD)


def test_a_page_that_closed_after_the_backup_stays_hidden_until_it_opens(scavo, made):
    scavo.index({"/hr/pay": Visit(f"{ORIGIN}/hr/pay", Outcome.CLOSED, "it asks to sign in", 302)})
    restore(scavo.home, made)
    assert scavo.everything(private=True) == {"/news"}
    assert "it asks to sign in" in run(scavo, "why", f"{ORIGIN}/hr/pay")
    scavo.index({"/hr/pay": Visit(f"{ORIGIN}/hr/pay", Outcome.UNCHANGED)})
    assert scavo.everything() == OLD


TOO_LONG = ", ".join(f"word{n}" for n in range(201))


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("synonyms.txt", "fee, cost\n", f"a, b\n{TOO_LONG}"),
        ("scavo.toml", "[crawl]\nparallel = 2\n", "[crawl]\nparalel = 2\n"),
        ("directory.json", "", "{\n]"),
    ],
    ids=["synonyms", "settings", "directory"],
)
def test_a_broken_file_in_a_backup_does_not_replace_todays(scavo, made, name, good, bad):
    path = scavo.home.path / name
    with ZipFile(made, "a") as archive:
        archive.writestr(name, bad)
    path.write_text(good)
    assert "(at line 2)" in run(scavo, "restore", made)
    assert path.read_text() == good
    assert path.with_stem(f"{path.stem}.from-backup").read_text() == bad
    run(scavo, "settings")
    assert scavo.everything() == OLD


def test_a_backup_with_broken_settings_is_restored_to_a_new_machine_once_they_are_mended(made, tmp_path):
    with ZipFile(made, "a") as archive:
        archive.writestr("scavo.toml", f'[[site]]\nurl = "{ORIGIN}/hr/"\ncrawl.public = no\n')
    new = Product(tmp_path / "new")
    assert "Mend it, rename it to scavo.toml" in run(new, "restore", made, status=2)
    new.configure((new.home.path / "scavo.from-backup.toml").read_text().replace("= no", "= false"))
    run(new, "restore", made)
    assert new.everything() == {"/news"}
