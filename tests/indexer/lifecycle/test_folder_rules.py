"""Who finds a folder's files is decided by today's rules, whatever they were when the files were read."""

import os
import shutil
import subprocess
import sys

import pytest

from indexer.admin import removals
from indexer.lifecycle.finalize import finalize
from indexer.lifecycle.runs import save_reached
from indexer.model.visit import Outcome, Visit
from indexer.store.crawl_runs import CrawlRun
from indexer.store.revisits import Reach
from indexer.urls.identity import page_id
from tests.support.commands import run
from tests.support.loopback import prose
from tests.support.product import ORIGIN

FILES = {"menu.txt", "rules.txt", "map.txt", "drafts/plan.txt", "hr/pay.txt"}


@pytest.fixture
def share(tmp_path):
    for name in FILES:
        (tmp_path / "share" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "share" / name).write_text(prose(name))
    return tmp_path / "share"


def found(scavo, private=False):
    return {path.partition("/share/")[2] or path[1:] for path in scavo.everything(private=private)}


def run_without_privileges(scavo, *arguments):
    """Permissions do not bind root, who may be running the tests."""
    prefix = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.getuid() == 0 else []
    command = [*prefix, sys.executable, "-m", "indexer", *map(str, arguments)]
    return subprocess.run(command, env=scavo.environment, capture_output=True, text=True).stderr


def test_what_may_not_be_read_is_hidden_until_it_may_be_again(scavo, share):
    scavo.index_folder(share, public=True)
    (share / "menu.txt").chmod(0)
    (share / "hr").chmod(0)
    said = run_without_privileges(scavo, "folder", share, "--public")
    (share / "menu.txt").chmod(0o600)
    (share / "hr").chmod(0o700)
    assert "Permission denied" in said
    assert found(scavo, private=True) == FILES - {"menu.txt", "hr/pay.txt"}
    assert "it is closed" in run(scavo, "why", share / "hr/pay.txt")
    scavo.index_folder(share, public=True)
    assert found(scavo) == FILES


@pytest.mark.parametrize("inner_first", [False, True])
def test_a_private_folder_inside_a_public_one_stays_private(scavo, share, inner_first):
    tables = [f'path = "{share}"\npublic = true', f'path = "{share}/hr"\npublic = false']
    scavo.configure(
        "".join(f"[[reading.folders]]\n{table}\n" for table in sorted(tables, reverse=inner_first))
    )
    run(scavo, "folder")
    assert found(scavo) == FILES - {"hr/pay.txt"}
    assert found(scavo, private=True) == FILES


def test_a_published_folder_that_is_run_again_without_its_url_turns_private(scavo, share):
    scavo.index_folder(share, url=ORIGIN)
    assert found(scavo) == FILES
    scavo.index_folder(share)
    assert found(scavo) == set()
    assert scavo.everything(private=True) == {f"{share}/{name}" for name in FILES}


def test_a_folder_that_is_no_longer_listed_turns_private(scavo, share):
    scavo.configure(f'[[reading.folders]]\npath = "{share}"\npublic = true')
    run(scavo, "folder")
    scavo.configure("")
    run(scavo, "status")
    assert (found(scavo), found(scavo, private=True)) == (set(), FILES)


def test_a_renamed_folder_leaves_no_old_paths(scavo, share):
    scavo.index_folder(share, public=True)
    renamed = share.rename(share.with_name("renamed"))
    scavo.index_folder(renamed)
    assert scavo.everything(private=True) == {f"{renamed}/{name}" for name in FILES}
    assert scavo.everything() == set()


def test_a_link_that_is_turned_to_a_new_release_keeps_the_rules_for_its_inside(scavo, share, tmp_path):
    (current := tmp_path / "current").symlink_to(share)
    run(scavo, "folder", current, "--url", ORIGIN, "--exclude", "/drafts/")
    run(scavo, "folder", current / "hr")
    run(scavo, "exclude", current / "map.txt")
    current.unlink()
    current.symlink_to(shutil.copytree(share, tmp_path / "next"))
    run(scavo, "folder", current, "--url", ORIGIN)
    assert found(scavo) == {"menu.txt", "rules.txt"}


@pytest.mark.parametrize("case", ["the path is a link", "the folder has a url", "an inner table exists"])
def test_a_folders_exclude_holds(scavo, share, tmp_path, case):
    path, url, inner = share, None, ""
    if case == "the path is a link":
        path = tmp_path / "link"
        path.symlink_to(share)
    elif case == "the folder has a url":
        url = ORIGIN
    else:
        inner = f'[[site]]\nurl = "{share.as_uri()}/drafts/"\ntext.keep = "main"'
    scavo.configure(f'[[site]]\nurl = "{path.as_uri()}"\ncrawl.exclude = ["/drafts/"]\n{inner}')
    scavo.index_folder(path, url=url, public=True)
    assert found(scavo, private=True) == FILES - {"drafts/plan.txt"}


def test_undo_does_not_make_a_file_of_a_folder_that_is_now_private_public(scavo, share):
    scavo.index_folder(share, public=True)
    removal = removals.remove(scavo.store, scavo.settings, (share / "hr/pay.txt").as_uri(), subtree=False)
    (share / "hr/pay.txt").unlink()
    scavo.index_folder(share)
    removals.undo(scavo.store, scavo.settings, removal.id)
    assert (found(scavo), found(scavo, private=True)) == (set(), FILES)


@pytest.mark.parametrize("outcome", [Outcome.FAILED, Outcome.UNCHANGED])
def test_a_deleted_file_goes_although_a_crawl_has_touched_its_url(scavo, share, outcome):
    scavo.index_folder(share, url=ORIGIN)
    url = f"{ORIGIN}/menu.txt"
    with scavo.store.writing() as connection:
        run = CrawlRun.begin(connection, "site", f"{ORIGIN}/")
        save_reached(connection, run, [(page_id(url), Visit(url, outcome), Reach(f"{ORIGIN}/"))])
    finalize(scavo.store, run, (), hold_share=0.3)
    (share / "menu.txt").unlink()
    scavo.index_folder(share, url=ORIGIN)
    assert found(scavo) == FILES - {"menu.txt"}


def test_a_deleted_file_goes_although_a_crawl_has_fetched_it(scavo, share):
    scavo.index_folder(share, url=ORIGIN)
    scavo.index({"/menu.txt": "As the web server had it."}, content_type="text/plain")
    (share / "menu.txt").unlink()
    scavo.index_folder(share, url=ORIGIN)
    assert found(scavo) == FILES - {"menu.txt"}


@pytest.mark.parametrize("options", [["--public"], ["--url", ORIGIN]])
@pytest.mark.parametrize("rule", ["folder", "exclude", "pattern", "table"])
def test_a_hidden_subfolder_stays_hidden_when_it_is_renamed(scavo, share, rule, options):
    if rule == "table":
        scavo.configure(f'[[site]]\nurl = "{share.as_uri()}/hr/"\ncrawl.public = false')
    run(scavo, "folder", share, *options, *(["--exclude", "/hr/"] if rule == "pattern" else []))
    if rule in ("folder", "exclude"):
        run(scavo, rule, share / "hr")
    for old, new in [("hr", "Our people"), ("Our people", "drafts/staff")]:
        (share / old).rename(share / new)
        assert f"is now {share / new}, and stays" in run(scavo, "folder", share, *options)
        assert found(scavo) == FILES - {"hr/pay.txt"}
        assert len(found(scavo, private=True)) == len(FILES) - (rule in ("exclude", "pattern"))


def test_a_renamed_subfolder_is_shown_once_its_exclusion_is_lifted(scavo, share):
    run(scavo, "folder", share, "--public", "--exclude", "/drafts/")
    (share / "drafts").rename(share / "final")
    run(scavo, "folder", share, "--public")
    run(scavo, "exclude", share / "final", "--lift")
    run(scavo, "folder", share, "--public")
    assert "final/plan.txt" in found(scavo)


def test_a_new_subfolder_does_not_get_the_rule_of_a_deleted_one(scavo, share):
    run(scavo, "folder", share, "--public", "--exclude", "/drafts/")
    shutil.rmtree(share / "drafts")
    (share / "news").mkdir()
    (share / "news/plan.txt").write_text(prose("news", 70))
    run(scavo, "folder", share, "--public")
    assert "news/plan.txt" in found(scavo)


def test_remove_says_how_to_take_out_a_subfolder(scavo, share):
    scavo.index_folder(share)
    assert "add --subtree" in run(scavo, "remove", share / "hr", status=2)
    run(scavo, "remove", share / "hr/pay.txt")
    assert found(scavo, private=True) == FILES - {"hr/pay.txt"}
