"""Background work while the settings, the model and the worker change around it."""

import shutil
from contextlib import closing
from threading import Event

import pytest

from indexer.enrich import run as enriching
from indexer.enrich.queue import Progress
from indexer.indexing.update import rebuild
from indexer.jobs.enricher import Enricher
from indexer.store import enrichments
from indexer.store.enrichments import Task
from tests.indexer.enrich.test_enrich import PAGES, best, model_server  # noqa: F401
from tests.support.commands import run
from tests.support.jobs import worker
from tests.support.loopback import Reply, page
from tests.support.model import enrich, meaning_on  # noqa: F401
from tests.support.product import wait_for

pytestmark = pytest.mark.usefixtures("model_server")


def add_a_field(scavo):
    field = '[[site]]\nurl = "https://example.org/"\ntext.fields.part = { selector = "h2" }'
    scavo.configure(f"{scavo.home.settings_file.read_text()}\n{field}")


def test_a_rebuild_under_new_settings_is_not_undone(scavo):
    def change_the_settings(*_):
        if "part" not in scavo.home.settings_file.read_text():
            add_a_field(scavo)
            rebuild(scavo.store, scavo.settings)

    scavo.index(PAGES)
    enriching.enrich(scavo.store, scavo.settings, Progress(print, change_the_settings))
    assert (scavo.ranked("part:rules"), best(scavo, "dormitories")) == (["/minutes"], ["/housing"])


def test_an_index_that_it_builds_for_a_new_field_has_that_field(scavo):
    scavo.index(PAGES)
    add_a_field(scavo)
    enrich(scavo)
    assert scavo.ranked("part:rules") == ["/minutes"]


def test_a_failure_is_forgotten_once_the_settings_are_as_before(scavo, tmp_path):
    scavo.index(PAGES)
    enrich(scavo)
    before = scavo.home.settings_file.read_text()
    scavo.configure(f'meaning.model = "{tmp_path}"')
    run(scavo, "enrich", status=1)
    scavo.configure(before)
    assert "Every page can be found by meaning" in run(scavo, "enrich")


def test_after_a_rebuild_no_page_is_said_to_wait(scavo):
    scavo.index(PAGES)
    enrich(scavo)
    rebuild(scavo.store, scavo.settings)
    assert "Every page can be found by meaning" in run(scavo, "status")


def test_an_answer_given_while_the_models_server_was_away_is_not_kept(scavo, model_server):  # noqa: F811
    scavo.index(PAGES)
    enrich(scavo)
    answer, model_server.pages["/v1/embeddings"] = model_server.pages["/v1/embeddings"], Reply(status=503)
    assert best(scavo, "dormitories") == []
    model_server.pages["/v1/embeddings"] = answer
    assert best(scavo, "dormitories") == ["/housing"]


def test_vectors_of_another_width_under_the_same_name_are_refused(scavo, model_server):  # noqa: F811
    scavo.index(PAGES)
    enrich(scavo)
    model_server.pages["/v1/embeddings"] = Reply('{"data": [{"index": 0, "embedding": [1, 0, 0, 0]}]}')
    scavo.index({"/buses": page("Buses", "The shuttle leaves every ten minutes.")})
    assert "its vectors have 4 numbers, not 3" in run(scavo, "enrich", status=1)
    assert best(scavo, "shuttle") == ["/buses"]


def test_a_damaged_model_is_used_once_it_has_been_installed_again(scavo):
    scavo.index(PAGES)
    enrich(scavo)
    next(scavo.home.models_path.glob("*/model.json")).write_text("damaged")
    assert best(scavo, "dormitories") == []
    shutil.rmtree(scavo.home.models_path)
    enrich(scavo)
    assert best(scavo, "dormitories") == ["/housing"]


def queue_the_pages(scavo):
    with scavo.store.writing() as connection:
        enrichments.add_documents(connection, Task.QUICK)


@pytest.mark.parametrize("make_work", [queue_the_pages, lambda scavo: shutil.rmtree(scavo.home.models_path)])
def test_the_worker_notices_work_that_leaves_the_index_as_it_is(scavo, make_work):
    scavo.index(PAGES)
    enrich(scavo)
    with closing(Enricher(scavo.home)) as enricher:
        enricher.step()
        assert not enricher.is_busy
        make_work(scavo)
        enricher.step()
        assert enricher.is_busy


def test_it_ends_with_a_worker_that_is_killed(scavo, model_server):  # noqa: F811
    scavo.index(PAGES)
    enrich(scavo, quick=True)
    is_asked, is_over = Event(), Event()
    model_server.pages["/v1/embeddings"] = lambda _: is_asked.set() or (is_over.wait() and Reply(status=503))
    with worker(scavo) as process:
        try:
            assert is_asked.wait(60)
            process.kill()
            wait_for(lambda: not scavo.store.is_locked("enrich-0"), 20)
        finally:
            is_over.set()
