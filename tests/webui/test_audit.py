"""The log of who changed what."""

import json

import pytest

from indexer.admin import audit, removals
from indexer.admin.audit import Via
from indexer.admin.backup import back_up
from indexer.admin.restore import restore
from indexer.processes.commands import IS_JOB
from indexer.store import audit_log
from tests.support.commands import run
from tests.support.loopback import page
from tests.support.pages import MARKUP, assert_inert, link, text_of
from tests.support.people import owner_of, with_token
from tests.support.product import Product
from webui.auth.auditing import describe
from webui.auth.callers import require_writer


def logged(scavo):
    return [(entry.who, entry.via, entry.what) for entry in reversed(audit.entries(scavo.store, 100))]


def test_a_change_in_the_admin_is_logged_in_its_own_words_and_a_refused_one_is_not(
    app, scavo, admin, visitor
):
    admin.press("/weights", "Save")
    admin.press("/people", "Add", 400, name="")
    visitor.post("/admin/weights")
    owner_of(app, "example.org").press("/tokens", "Make it", name="cms", scope="write")
    assert logged(scavo) == [
        ("admin", Via.ADMIN, "The weights are saved, and in use."),
        ("olga", Via.ADMIN, "Made the write token cms, for https://example.org/."),
    ]


def test_the_log_names_the_removal_the_category_or_the_pin(scavo, admin):
    scavo.index({"/old/a": page("Old")})
    removals.remove(scavo.store, scavo.settings, "https://example.org/old/", subtree=True)
    admin.press("/sites", "Undo")
    admin.press("/directory", "Add the category", new="Science")
    admin.press("/directory/1", "Add the site", site="https://example.org/old/a")
    admin.press("/directory/1", "Save", where="Science", name="Physics")
    admin.press("/words", "Pin", query="old", urls="https://example.org/old/a")
    assert [(entry.what, entry.url) for entry in reversed(audit.entries(scavo.store, 9))] == [
        ("Undid a removal. Pages put back: 1.", "https://example.org/old/"),
        ("Added the category “Science” to the directory.", ""),
        ("Listed a site in the category “Science”.", "https://example.org/old/a"),
        ("Saved the category “Science” as “Physics”.", ""),
        ("Saved the pin for “old”: https://example.org/old/a", ""),
    ]


def test_a_route_that_knows_nothing_of_the_log_is_in_it(app, scavo):
    @app.delete("/api/new")
    def forgetful():
        return {"by": require_writer().name}

    @app.put("/api/new")
    def careful():
        describe("Put 3 documents.")
        return forgetful()

    writer, reader = with_token(app, "write"), with_token(app, "read")
    assert reader.put("/api/new").status_code == 403
    writer.put("/api/new")
    writer.delete("/api/new?url=https://example.org/a")
    assert logged(scavo) == [
        ("token program-1", Via.API, "Put 3 documents."),
        ("token program-1", Via.API, "DELETE /api/new"),
    ]
    assert audit.entries(scavo.store, 1)[0].url == "https://example.org/a"


def test_commands_are_logged_when_they_change_something(scavo, monkeypatch):
    scavo.home.create()
    monkeypatch.setenv("SUDO_USER", "ada")
    for command in (
        "weights",
        "weights title=9",
        "token",
        "token add bot",
        "token list",
        "settings",
        "audit",
    ):
        run(scavo, *command.split())
    run(scavo, "token", "revoke", "nothing", status=2)
    monkeypatch.setenv(IS_JOB, "1")
    run(scavo, "weights", "--reset")
    assert logged(scavo) == [
        ("ada", Via.TERMINAL, "scavo weights title=9"),
        ("ada", Via.TERMINAL, "scavo token add bot"),
    ]


def test_logging_creates_no_store(scavo):
    run(scavo, "token", "add", "bot")
    assert not scavo.home.store_file.exists()
    assert "scavo token add bot" in run(scavo, "audit")


@pytest.mark.parametrize(
    "text",
    [
        "scavo move --store postgresql://scavo:hunter2@db/scavo",
        "scavo move --store postgresql://scavo:hunter2/x@y@db/scavo",
        "scavo move --store postgresql://db/scavo?user=scavo&password=hunter2",
        "Crawled https://hunter2@example.org/",
        "Deleted https://example.org/feed?access_token=hunter2&page=2",
        f"scavo token revoke scavo_{'0' * 41}abc2abc",
    ],
)
def test_secrets_are_blanked(scavo, text):
    scavo.home.create()
    audit.record(scavo.home, "ada", Via.TERMINAL, text, text)
    printed = run(scavo, "audit", "--json")
    assert text.split()[0] in printed
    assert "hunter2" not in printed
    assert "abc2abc" not in printed


def test_links_and_tokens_that_the_admin_shows_are_not_logged(scavo, admin):
    token = text_of(admin.press("/tokens", "Make it", name="bot"), ".secret").split()[0]
    invitation = text_of(admin.press("/people", "Add", name="rita", role="reader"), ".secret").partition("=")[
        2
    ]
    printed = run(scavo, "audit")
    assert "Added rita as a reader of all sites." in printed
    assert token not in printed
    assert invitation not in printed


def test_the_log_is_bounded_and_a_busy_program_pushes_out_nothing_else(scavo, monkeypatch):
    monkeypatch.setattr(audit_log, "MAX_ENTRIES", 3)
    monkeypatch.setattr(audit, "_HAND_IN_BYTES", 300)
    scavo.home.create()
    audit.record(scavo.home, "ada", Via.ADMIN, "x" * 100_000)
    for number in range(20):
        audit.record(scavo.home, "token cms", Via.API, str(number))
    assert (scavo.home.path / "audit.spool").stat().st_size < 500
    assert [what for _, _, what in logged(scavo)] == ["x" * 499 + "…", "17", "18", "19"]


def test_a_line_that_a_crash_cut_costs_only_itself(scavo):
    scavo.home.create()
    (scavo.home.path / "audit.spool").write_bytes(b'\n{"id":1,"who":"\xc3')
    audit.record(scavo.home, "ada", Via.ADMIN, "Pinned.")
    assert logged(scavo) == [("ada", Via.ADMIN, "Pinned.")]


def test_the_page_and_the_command_find_entries_and_keep_text_as_text(scavo, admin):
    for number in range(101):
        audit.record(scavo.home, "ada", Via.ADMIN, f"Change {number}.")
    audit.record(scavo.home, "bo", Via.API, f"{MARKUP}\0\ud800", "https://example.org/100%")
    assert_inert(first := admin.see("/audit"))
    assert "Change 0." in text_of(admin.see(link(first, "Older").removeprefix("/admin")))
    assert len(admin.see("/audit", who="BO").cssselect("tbody tr")) == 1
    assert [entry["who"] for entry in json.loads(run(scavo, "audit", "0%", "--json"))] == ["bo"]


def test_a_backup_carries_the_log_and_a_restore_loses_none_of_it(scavo, tmp_path):
    scavo.index({"/": page("Fees")})
    audit.record(scavo.home, "ada", Via.ADMIN, "Before.")
    backup = back_up(scavo.store)
    audit.record(scavo.home, "ada", Via.ADMIN, "After.")
    restore(scavo.home, backup)
    assert [what for _, _, what in logged(scavo)] == ["Before.", "After."]
    restore((fresh := Product(tmp_path / "fresh")).home, backup)
    assert logged(fresh)[0] == ("ada", Via.ADMIN, "Before.")
