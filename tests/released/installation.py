"""What a user must find in the released data, wherever it is stored. README.md says what that data holds.

A test class that uses these provides three fixtures: `released`, a Product that no test changes; `server`, the
address of its web server; and `own_copy`, a Product for one test alone.

Only commands and HTTP are used, so that these tests hold through migrations and new index formats. Nothing
crawls, and no worker runs: the sites are gone, and their ports may be someone else's.
"""

import json
import re
import tarfile
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from tests.support.commands import run

FIXTURES = Path(__file__).parent
COLLEGE, STAFF, SHOP, BULLETINS = (f"http://127.0.0.1:{port}/" for port in range(8701, 8705))
PRIVATE_PAGES = {STAFF + "pay", "file:///srv/share/budget.txt"}


def unpack_data_folder(folder):
    with tarfile.open(FIXTURES / "data-folder.tar.gz") as archive:
        archive.extractall(folder, filter="data")


def answer(scavo, *command):
    return json.loads(run(scavo, *command, "--json"))


def found(scavo, *query):
    return [hit["url"] for hit in answer(scavo, "search", *query)["hits"]]


class Browser:
    def __init__(self, url):
        self._url = url.rstrip("/")
        self._opener = build_opener(HTTPCookieProcessor(), ProxyHandler({}))

    def open(self, path, **form):
        with self._opener.open(self._url + path, urlencode(form).encode() or None) as response:
            return response.read().decode()

    def found(self, query):
        return {hit["url"] for hit in json.loads(self.open(f"/api/search?log=0&q={query}"))["hits"]}

    def sign_in(self, password):
        token = re.search(r'name="csrf_token" value="([^"]+)"', self.open("/admin/sign-in"))[1]
        return self.open("/admin/sign-in", csrf_token=token, password=password)


class Reading:
    """Tests that change nothing."""

    def test_every_page_is_there(self, released):
        assert answer(released, "status")["pages"] == 27
        assert len(released.scavo("export", "--private").stdout.splitlines()) == 27

    @pytest.mark.parametrize(
        ("query", "urls"),
        [
            pytest.param("guineas", [COLLEGE + "fees"], id="changed text"),
            pytest.param("florins", [], id="text before the change"),
            pytest.param('"splicing ropes"', [COLLEGE + "courses/rigging"], id="phrase"),
            pytest.param("lezione", [COLLEGE + "it/corsi"], id="Italian stem"),
            pytest.param("observatory", [COLLEGE + "prospectus.pdf"], id="PDF"),
            pytest.param("cadets", [COLLEGE + "alumni"], id="only in the sitemap"),
            pytest.param("lighthouse", [COLLEGE], id="boilerplate"),
            pytest.param("room:b12", [COLLEGE + "courses/navigation"], id="named field"),
            pytest.param("bowline", ["https://example.org/handbook/knots.md"], id="published folder"),
            pytest.param("scholarship", [COLLEGE + "grants"], id="synonym"),
            pytest.param("tuition", [COLLEGE + "grants", COLLEGE + "fees"], id="pin"),
            pytest.param("atlases", [COLLEGE + "library"], id="duplicates"),
            pytest.param("timetable", [], id="noindex"),
            pytest.param("chowder", [], id="gone"),
            pytest.param("pier", [], id="removed"),
            pytest.param("flagpole", [], id="excluded"),
            pytest.param("oilskin", [SHOP + "oilskin"], id="held"),
            pytest.param("stormy", [BULLETINS + "5"], id="interrupted"),
        ],
    )
    def test_a_search_finds_what_it_did(self, released, query, urls):
        assert found(released, query) == urls

    def test_near_duplicates_can_be_listed_separately(self, released):
        assert set(found(released, "atlases", "--no-fold")) == {
            COLLEGE + "library",
            COLLEGE + "library-print",
        }

    @pytest.mark.parametrize(
        ("url", "explanation"),
        [
            (COLLEGE + "draft", "asks not to be indexed"),
            (COLLEGE + "old-fees", f"to {COLLEGE}fees"),
            (COLLEGE + "library-copy", f"same text as {COLLEGE}library"),
            (COLLEGE + "canteen", "404"),
            (COLLEGE + "archive/minutes", "excluded"),
            (BULLETINS + "20", "queued in crawl 9"),
            (BULLETINS + "2", "Crawl 9 found a change"),
        ],
    )
    def test_why_explains_a_page(self, released, url, explanation):
        assert explanation in run(released, "why", url)

    def test_a_page_keeps_its_history(self, released):
        history = answer(released, "history", COLLEGE + "fees")
        assert [(change["crawl_id"], change["kind"]) for change in history] == [(7, "changed"), (1, "new")]

    def test_crawls_keep_their_states(self, released):
        states = [crawl["state"] for crawl in answer(released, "crawls")]
        assert states == ["interrupted", "held", *["done"] * 7]

    @pytest.mark.parametrize(
        ("command", "pattern"),
        [
            ("report broken", rf"{COLLEGE}missing .*404.*\s+on {COLLEGE}courses/rigging"),
            ("holds", r"127.0.0.1:8703: 6 of 7 pages"),
            ("exclude", rf"{COLLEGE}archive/"),
            ("schedule", rf"{COLLEGE} +every week"),
            ("queries", r"2 +tuition\s+1 +submarine"),
            ("queries --no-result", r"\A\s*1 +submarine\s*\Z"),
            ("weights", r"title +12 "),
            ("checks", r"ok +“sextant”"),
            ("directory", rf"Education > Sailing\s+{COLLEGE}"),
        ],
    )
    def test_a_command_lists_what_was_stored(self, released, command, pattern):
        assert re.search(pattern, run(released, *command.split()))

    def test_the_terminal_finds_private_pages(self, released):
        assert set(found(released, "confidential")) == PRIVATE_PAGES

    def test_a_visitor_finds_only_public_pages(self, server):
        visitor = Browser(server)
        assert visitor.found("confidential") == set()
        assert visitor.found("guineas") == {COLLEGE + "fees"}
        assert visitor.found("bowline") == {"https://example.org/handbook/knots.md"}

    def test_a_visitor_sees_the_title_and_the_directory(self, server):
        visitor = Browser(server)
        assert "Harbour College" in visitor.open("/")
        assert "Seamanship since the age of sail" in visitor.open("/directory/2")


class NotInBackups:
    """A backup holds neither the password nor the jobs, so these tests stand apart."""

    def test_the_password_opens_the_admin_and_the_private_pages(self, server):
        admin = Browser(server)
        assert "submarine" in admin.sign_in("released-password")
        assert admin.found("confidential") == PRIVATE_PAGES

    def test_the_finished_job_keeps_its_report(self, released):
        assert "1 changed, 12 unchanged, 1 gone" in run(released, "jobs", "show", 1)

    def test_the_queued_job_can_be_cancelled(self, own_copy):
        assert re.search(rf"2 +queued +Crawl {STAFF}", run(own_copy, "jobs"))
        run(own_copy, "jobs", "cancel", 2)
        assert re.search(r"2 +cancelled", run(own_copy, "jobs"))


class Changing:
    """Tests that change the data."""

    def test_the_hold_can_be_approved(self, own_copy):
        run(own_copy, "approve", 1)
        assert found(own_copy, "chandlery") == []
        assert answer(own_copy, "holds") == []

    def test_the_hold_can_be_dropped(self, own_copy):
        run(own_copy, "drop", 1)
        assert len(found(own_copy, "chandlery")) == 6
        assert answer(own_copy, "holds") == []

    @pytest.mark.parametrize(
        ("removal", "word", "path"),
        [(1, "chowder", "canteen"), (2, "pier", "regatta"), (3, "flagpole", "archive/minutes")],
    )
    def test_a_removal_can_be_undone(self, own_copy, removal, word, path):
        run(own_copy, "undo", removal)
        assert found(own_copy, word) == [COLLEGE + path]

    def test_ending_the_interrupted_crawl_applies_its_pending_changes(self, own_copy):
        run(own_copy, "crawls", "--abandon", 9)
        assert set(found(own_copy, "stormy")) == {f"{BULLETINS}{number}" for number in range(1, 6)}

    def test_a_rebuild_gives_the_same_pages(self, own_copy):
        before = own_copy.scavo("export", "--private").stdout
        run(own_copy, "rebuild")
        assert own_copy.scavo("export", "--private").stdout == before
        assert found(own_copy, "observatory") == [COLLEGE + "prospectus.pdf"]

    def test_changed_rules_apply_to_the_stored_originals(self, own_copy):
        settings = own_copy.home.settings_file
        settings.write_text(settings.read_text().replace("text.fields.room", "text.fields.hall"))
        run(own_copy, "rebuild")
        assert found(own_copy, "hall:b12") == [COLLEGE + "courses/navigation"]
