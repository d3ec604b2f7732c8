"""The commands in a terminal."""

import json
import re

import pytest

from tests.support.commands import run
from tests.support.loopback import page


def test_search_prints_hits_or_the_apis_answer(scavo):
    scavo.index({"/a": page("Fees\x1b[2J", "late fees"), "/b": page("Law", "law fees")})
    assert (
        scavo.scavo("search", "fees", "-law").stdout
        == "1 result\n\n1. Fees[2J\n   https://example.org/a#:~:text=late%20fees\n   late fees\n"
    )
    answer = json.loads(
        scavo.scavo("search", "--json", "--sort", "title", "--per-page", "1", "--page", "2", "fees").stdout
    )
    assert (answer["total"], answer["suggestion"]) == (2, None)
    assert (
        answer["hits"][0].items() >= {"title": "Law", "snippet": "law fees", "highlights": [[4, 8]]}.items()
    )


def test_mistakes_are_pointed_at(scavo):
    assert "a and\n    ^^^" in scavo.scavo("search", "--mode", "boolean", "a and", status=2).stderr
    assert "--mod" in scavo.scavo("search", "--mod", "any", "a", status=2).stderr


def test_commands_on_an_empty_data_folder_say_so_and_create_nothing(scavo):
    assert "Nothing is indexed" in scavo.scavo("search", "a").stderr
    assert json.loads(scavo.scavo("status", "--json").stdout)["pages"] == 0
    assert "nothing to rebuild" in scavo.scavo("rebuild", status=1).stderr
    for command, purpose in {"backup": "back up", "compact": "compact", "export": "export"}.items():
        assert f"nothing to {purpose}" in run(scavo, command, status=1)
    assert "Mail is off" in run(scavo, "notify", status=1)
    assert not scavo.home.path.exists()


def test_help_lists_the_everyday_commands_first(scavo):
    first_group = run(scavo, "--help").partition("Everyday:\n")[2].partition("\n\n")[0]
    assert re.findall(r"^  (\w+)", first_group, re.MULTILINE)[:4] == ["up", "crawl", "folder", "search"]


def test_status_accounts_for_local_files(scavo, tmp_path):
    scavo.index({"/a": page("Fees")})
    assert "local files" not in run(scavo, "status")
    (folder := tmp_path / "share").mkdir()
    (folder / "budget.txt").write_text("The annual budget")
    scavo.index_folder(folder)
    assert "Searchable pages: 2 1 example.org 1 local files" in " ".join(run(scavo, "status").split())


@pytest.mark.parametrize("typed", ["https://example.org/fees", "example.org/fees/index.html"])
def test_history_and_remove_take_a_spelling_that_no_crawl_has_met(scavo, typed):
    scavo.index({"/fees/": page("Fees", "late fees"), "/fees/law": page("Law", "law fees")})
    assert " new" in run(scavo, "history", typed)
    assert "Pages removed: 1." in run(scavo, "remove", typed)
    assert scavo.ranked("fees") == ["/fees/law"]


def test_history_and_remove_keep_to_the_typed_spelling_if_it_is_a_page(scavo):
    scavo.index({"/fees": page("Costs", "all fees"), "/fees/": page("Fees", "late fees")})
    events = json.loads(scavo.scavo("history", "example.org/fees", "--json").stdout)
    assert [event["url"] for event in events] == ["https://example.org/fees"]
    assert "Pages removed: 1." in run(scavo, "remove", "example.org/fees")
