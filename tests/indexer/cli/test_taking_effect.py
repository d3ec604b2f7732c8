"""What a command accepts takes effect. An option or a pattern that cannot is refused."""

import pytest

from indexer.lifecycle.finalize import finalize
from indexer.lifecycle.runs import save_visits
from indexer.model.visit import Outcome, Visit
from indexer.store.crawl_runs import CrawlRun
from tests.support.commands import run
from tests.support.loopback import page, prose
from tests.support.product import ORIGIN

PATHS = {"/courses/", "/courses/?page=2", "/courses/?a=1&b=2", "/courses/law", "/courses/law.pdf", "/news"}
NOWHERE = "http://127.0.0.1:1/"


@pytest.fixture
def campus(scavo):
    scavo.index({path: page(path, prose(path)) for path in PATHS})
    return scavo


@pytest.fixture(autouse=True)
def started(monkeypatch):
    """The programs that a command would turn into."""
    commands = []
    monkeypatch.setattr("indexer.cli.auditing.exec_command", commands.append)
    return commands


@pytest.fixture
def share(tmp_path):
    for name in ("menu.txt", "drafts/plan.txt", "old/plan.txt"):
        (tmp_path / "share" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "share" / name).write_text(prose(name))
    return tmp_path / "share"


def test_up_leaves_out_what_is_excluded_of_a_folder(scavo, share, started):
    run(scavo, "up", share, "--exclude", "drafts", "--exclude", "^/old/")
    assert scavo.everything(private=True) == {str(share / "menu.txt")}
    assert len(started) == 1


@pytest.mark.parametrize(
    ("pattern", "gone"),
    [
        (f"{ORIGIN}/courses/?*", {"/courses/?page=2", "/courses/?a=1&b=2"}),
        ("example.org/courses/?page=*", {"/courses/?page=2"}),
        (f"{ORIGIN}/courses/?*b=2", {"/courses/?a=1&b=2"}),
        (f"{ORIGIN}/*.pdf", {"/courses/law.pdf"}),
        (f"{ORIGIN}/*/law$", {"/courses/law"}),
    ],
)
def test_an_exclusion_with_a_star_holds_until_it_is_lifted(campus, pattern, gone):
    run(campus, "exclude", pattern)
    campus.index({path: page(path, prose(path)) for path in gone})
    assert campus.everything() == PATHS - gone
    run(campus, "exclude", "--lift", pattern)
    assert "No branch is excluded" in run(campus, "exclude")


def test_a_rebuild_obeys_new_excludes(campus):
    campus.configure(f"[[site]]\nurl = '{ORIGIN}'\ncrawl.exclude = ['?']\ncrawl.exclude_extensions = ['pdf']")
    assert "Indexed 3 pages" in run(campus, "rebuild")
    assert campus.everything() == {"/courses/", "/courses/law", "/news"}


def test_changes_lists_the_pages_that_closed(campus):
    visits = [
        Visit(f"{ORIGIN}/news", Outcome.CLOSED, "HTTP 401 Unauthorized", 401),
        Visit(f"{ORIGIN}/courses/law", Outcome.GONE, "HTTP 404 Not Found", 404),
    ]
    with campus.store.writing() as connection:
        crawl = CrawlRun.begin(connection, "site", f"{ORIGIN}/")
        save_visits(connection, crawl, visits)
    finalize(campus.store, crawl, (), hold_share=1)
    listed = run(campus, "changes", "--kind", "closed").splitlines()[1:]
    assert [line.split()[:2] for line in listed] == [["closed", f"{ORIGIN}/news"]]


def test_a_depth_for_the_directory_crawls_a_site_that_is_known_already(campus, started):
    run(campus, "directory", "add", "Campus")
    run(campus, "directory", "add", "Campus", f"{ORIGIN}/news", "--depth", "2")
    assert "depth=2" in " ".join(*started)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"crawl {NOWHERE} --follow", "--follow goes only with --list"),
        (f"crawl {NOWHERE} --seed 1", "--seed goes only with --strategy walk"),
        ("crawl --list urls.txt --queue --depth 2", "--depth has no effect with --queue"),
        (f"crawl {NOWHERE} --exclude ^/private/", "after ^ must come"),
        (rf"up {NOWHERE} --include \.html$", "is a regular expression"),
        ("up SHARE --depth 2", "--depth is for a site"),
        ("folder SHARE --exclude ^drafts", "after ^ must come /"),
        ("folder SHARE --exclude SHARE/drafts", "Write ^/drafts"),
        ("up SHARE --exclude ./drafts", "Write ^/drafts"),
        (rf"exclude {ORIGIN}/.*\.pdf", "is a regular expression"),
        (f"schedule {NOWHERE} --only-due --depth 2", "--depth has no effect with --only-due"),
        ("schedule --every week", "--every needs the URL"),
        ("undo 1 --json", "--json is for the list"),
        ("queries --forget --days 7", "--days is for the list"),
        ("words common SHARE/menu.txt --clear", "--clear goes with no FILE"),
        ("import-htdig a.conf --print --force", "--force has no effect with --print"),
        ("directory add Campus --depth 1", "--depth needs the URL"),
    ],
)
def test_what_cannot_take_effect_is_refused(scavo, share, started, command, cause):
    arguments = [word.replace("SHARE", str(share)) for word in command.split()]
    assert cause in run(scavo, *arguments, status=2)
    assert not started


@pytest.mark.parametrize(
    "arguments", [["add", "Caf\udce9"], ["edit", "News", f"{ORIGIN}/news", "--title", "Caf\udce9"]]
)
def test_the_directory_refuses_bytes_that_are_not_utf8(campus, arguments):
    run(campus, "directory", "add", "News")
    run(campus, "directory", "add", "News", f"{ORIGIN}/news")
    assert "not UTF-8" in run(campus, "directory", *arguments, status=2)
