"""A running server, with no worker, answers by today's rules or not at all."""

import time
from threading import Event

import pytest
from msgspec.structs import replace

from indexer.config import reloading
from indexer.extract.extractor import extract
from indexer.extract.source import Source
from indexer.indexing.writers import open_writer
from indexer.lifecycle import removals as lifecycle
from indexer.lifecycle.rules import apply_rules
from indexer.model.visit import Outcome, Visit
from indexer.processes.operations import Operation, needs_recovery
from indexer.store.database import Store
from tests.support.loopback import page
from tests.support.pages import text_of
from tests.support.product import ORIGIN, wait_for
from tests.support.remote import Remote
from webui import current_rules

API = "/api/search?q=fees"
ANSWERS = [
    *(API, "/search?q=fees", "/feed.atom?q=fees", "/cgi-bin/htsearch?words=fees"),
    *("/api/suggest?q=sala", "/opensearch/suggest?q=sala"),
]
PRIVATE = f'[[site]]\nurl = "{ORIGIN}/staff/"\ncrawl.public = false\n'
EXCLUDED = f'[[site]]\nurl = "{ORIGIN}/"\ncrawl.exclude = ["/staff/"]\n'
STAFF = page("Staff fees", "salaries")


@pytest.fixture(autouse=True)
def _quick_and_patient(monkeypatch):
    monkeypatch.setattr(reloading, "DEBOUNCE_SECONDS", 0)
    monkeypatch.setattr(current_rules, "WAIT_SECONDS", 60)


@pytest.fixture
def campus(scavo, visitor):
    scavo.index({"/": page("Fees", "late"), "/staff/pay": STAFF})
    assert visitor.get(API).json["total"] == 2
    return scavo


def interrupt_a_removal(product):
    killed = Operation(product.home)
    with product.store.writing() as connection:
        lifecycle.remove_branch(connection, f"{ORIGIN}/staff/")
    killed.close()


def index_expiring(product, seconds):
    """Returns when the page expires."""
    visit = extract(Source(f"{ORIGIN}/offer", page("Low fees").encode(), content_type="text/html"))
    expires_at = time.time() + seconds
    product.index({"/offer": replace(visit, hints=replace(visit.hints, expires_at=expires_at))})
    return expires_at


@pytest.mark.parametrize("path", ANSWERS)
def test_the_first_answer_after_an_edit_by_hand_obeys_it_whatever_its_etag(campus, visitor, path):
    before = visitor.get(path)
    assert "salaries" in before.text
    campus.configure(PRIVATE)
    after = visitor.get(path, headers={"If-None-Match": before.headers.get("ETag", "")})
    assert after.status_code == 200
    assert "salaries" not in after.text


def test_an_exclude_hides_pages_until_it_is_taken_away(campus, visitor):
    campus.configure(EXCLUDED)
    assert visitor.get("/healthz").json == {"pages": 1}
    campus.configure("")
    assert visitor.get("/healthz").json == {"pages": 2}


def test_a_page_fetched_with_credentials_is_hidden_once_public_is_taken_away(scavo, visitor):
    scavo.configure(PRIVATE.replace("false", "true"))
    scavo.index({"/staff/pay": STAFF}, private=True)
    assert visitor.get(API).json["total"] == 1
    scavo.configure("")
    assert visitor.get(API).json["total"] == 0


def test_an_interrupted_removal_is_finished_before_the_next_answer(campus, visitor):
    interrupt_a_removal(campus)
    assert visitor.get(API).json["total"] == 1
    assert not needs_recovery(campus.home)


@pytest.mark.parametrize("meanwhile", ["nothing", "the settings break", "another process begins to hide it"])
def test_a_page_goes_when_it_expires(campus, visitor, meanwhile):
    expires_at = index_expiring(campus, 0.5)
    if meanwhile == "the settings break":
        campus.configure("[store")
    wait_for(lambda: time.time() > expires_at + 0.01)
    if meanwhile == "another process begins to hide it":
        apply_rules(campus.store)
    assert visitor.get(API).json["total"] == 2


def test_a_proxy_keeps_no_answer_past_the_next_expiry(campus, visitor):
    campus.configure("[web]\ncache_seconds = 3000")
    assert visitor.get(API).cache_control.s_maxage == 3000
    index_expiring(campus, 1000)
    assert 0 < visitor.get(API).cache_control.s_maxage < 1000


@pytest.mark.parametrize("mistake", ["[store", '[[reading.folders]]\npath = "x"\nurl = "https://a.test/?b"'])
def test_searching_goes_on_under_the_last_rules_while_the_settings_are_broken(campus, visitor, mistake):
    campus.configure(PRIVATE)
    assert visitor.get(API).json["total"] == 1
    campus.configure(mistake)
    assert visitor.get(API).json["total"] == 1


def test_searching_goes_on_under_the_last_rules_when_the_settings_are_lost(campus, visitor):
    campus.configure(PRIVATE)
    assert visitor.get(API).json["total"] == 1
    campus.home.settings_file.unlink()
    assert visitor.get(API).json["total"] == 1


def test_an_interrupted_removal_takes_effect_while_the_settings_are_broken(campus, visitor):
    interrupt_a_removal(campus)
    campus.configure("[store")
    assert visitor.get(API).json["total"] == 1
    campus.configure("")
    assert visitor.get(API).json["total"] == 1
    assert not needs_recovery(campus.home)


def test_half_a_save_of_the_settings_publishes_nothing(campus, visitor, monkeypatch):
    campus.configure(PRIVATE)
    assert visitor.get(API).json["total"] == 1
    campus.configure("")
    saved = Event()

    def finish_saving(_seconds):
        if not saved.is_set():
            saved.set()
            campus.configure(PRIVATE)

    monkeypatch.setattr(current_rules.time, "sleep", finish_saving)
    assert visitor.get(API).json["total"] == 1


def test_while_the_index_cannot_follow_visitors_are_asked_to_come_back(campus, visitor, admin, monkeypatch):
    monkeypatch.setattr(current_rules, "WAIT_SECONDS", 0.05)
    with open_writer(campus.store, campus.settings, wait=True):
        campus.configure(PRIVATE)
        for path in [*ANSWERS, "/", "/healthz", "/directory", "/file?url=file:///a"]:
            answer = visitor.get(path)
            assert (answer.status_code, answer.headers["Retry-After"]) == (503, "5"), path
        assert visitor.get("/static/base.css", buffered=True).status_code == 200
        assert "Try again in a moment" in text_of(admin.see("/", 503))
        admin.see("/maintenance")
    wait_for(lambda: visitor.get(API).status_code == 200)
    assert visitor.get(API).json["total"] == 1


def test_a_recovery_that_failed_is_tried_again(campus, visitor, caplog):
    campus.configure(PRIVATE)
    draft = campus.home.path / f".{campus.home.indexed_rules_file.name}.new"
    draft.mkdir()
    assert visitor.get(API).status_code == 503
    assert "Cannot write in" in caplog.text
    draft.rmdir()
    assert visitor.get(API).json["total"] == 1


def test_searches_beside_a_running_operation_neither_open_the_store_nor_read_settings(
    campus, visitor, monkeypatch
):
    running = Operation(campus.home)
    monkeypatch.delattr(Store, "__init__")
    monkeypatch.delattr(current_rules, "load_settings")
    assert visitor.get("/api/search?q=late").json["total"] == 1
    running.close()


def test_a_server_applies_the_rules_at_its_start(campus):
    campus.configure(PRIVATE)
    with campus.serving("--no-worker", "--processes=1") as address:
        wait_for(lambda: not needs_recovery(campus.home))
        assert Remote(address).get(API).json["total"] == 1


@pytest.fixture
def memo(scavo, visitor, tmp_path):
    """The URL of a public file, which is served."""
    (tmp_path / "share").mkdir()
    (path := tmp_path / "share/memo.txt").write_text("salaries")
    scavo.configure(f'[[reading.folders]]\npath = "{path.parent}"\npublic = true\n')
    scavo.index_folder(path.parent, public=True)
    assert visitor.get("/file", query_string={"url": path.as_uri()}).text == "salaries"
    return path.as_uri()


def test_a_file_that_has_turned_private_opens_only_for_those_who_may_see_it(scavo, memo, visitor, admin):
    scavo.configure(scavo.home.settings_file.read_text().replace("true", "false"))
    assert visitor.get("/file", query_string={"url": memo}).status_code == 404
    assert admin.client.get("/file", query_string={"url": memo}).text == "salaries"


@pytest.mark.parametrize("fate", ["closed", "excluded in the settings", "exclude", "delete-page"])
def test_a_hidden_files_copy_opens_for_nobody(scavo, memo, visitor, admin, fate):
    if fate == "closed":
        scavo.index({memo: Visit(memo, Outcome.CLOSED, "it may not be read")})
    elif fate == "excluded in the settings":
        site = f'[[site]]\nurl = "{memo.removesuffix("memo.txt")}"\ncrawl.exclude = ["memo"]\n'
        scavo.configure(scavo.home.settings_file.read_text() + site)
    else:
        admin.press(admin.see("/why", url=memo), "Delete this page", action=fate)
    for client in (visitor, admin.client):
        assert client.get("/file", query_string={"url": memo}).status_code == 404
    assert "closed, excluded or removed" in text_of(admin.see("/copy", 400, url=memo))
