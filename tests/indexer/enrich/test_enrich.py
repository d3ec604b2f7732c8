"""`scavo enrich` and the worker: stages, what is embedded again, interruptions, and models that cannot be had."""

import json
import shutil
import subprocess
import sys

import pytest

from indexer.config.meaning import MeaningSettings
from indexer.embedding.install import choose_model
from indexer.embedding.models import ModelName
from indexer.indexing.update import compact, rebuild
from indexer.store import enrichments, vectors
from indexer.store.enrichments import Task
from tests.support.commands import run
from tests.support.jobs import worker
from tests.support.loopback import Reply, page
from tests.support.model import enrich, meaning_on  # noqa: F401
from tests.support.product import wait_for

FILLER = [
    f"<p>In session {n}, the committee approved the minutes and the budget of its last meeting.</p>"
    for n in range(14)
]
PETS = "<p>Dogs, cats and other animals are forbidden in all buildings.</p>"
PAGES = {
    "/housing": page(
        "Residence halls", "First-year students live on campus in shared rooms with a roommate."
    ),
    "/minutes": page("Minutes", "".join(FILLER) + "<h2>Rules</h2>" + PETS),
}


def best(scavo, q):
    return scavo.ranked(q, mode="best")


def waiting(scavo, task):
    with scavo.store.reading() as connection:
        return enrichments.waiting(connection, task)


@pytest.fixture
def enriched(scavo):
    scavo.index(PAGES)
    assert enrich(scavo) == 4
    return scavo


@pytest.fixture
def model_server(serve, scavo):
    """An OpenAI-compatible server, whose model knows two subjects."""

    def answer(asked):
        texts = json.loads(asked.body)["input"]
        rows = [[("room" in text or "dorm" in text), "committee" in text, 0.01] for text in texts]
        data = [{"index": n, "embedding": list(map(float, row))} for n, row in enumerate(rows)]
        data[:3] = [{**each, "embedding": [0, 0, -1]} for each in data[:3]] if "rye" in texts[0] else data[:3]
        return Reply(json.dumps({"data": data[::-1]}))

    server = serve({"/v1/embeddings": answer})
    scavo.configure(f'[meaning]\nurl = "{server.origin}/v1"\nmodel = "small"')
    return server


def test_counting_facets_under_filters_embeds_the_query_once(scavo, model_server):
    scavo.index(PAGES)
    enrich(scavo)
    before = len(model_server.paths)
    assert scavo.search("dorm", mode="best", type="html", language="en", facets=1).total
    assert len(model_server.paths) == before + 1


def test_without_a_terminal_no_bar_leaves_a_blank_line(scavo, model_server):
    scavo.index(PAGES)
    assert scavo.scavo("enrich").stderr == ""


def test_the_quick_stage_embeds_each_opening_and_estimates_the_rest(scavo):
    scavo.index(PAGES)
    assert enrich(scavo, quick=True) == 2
    assert (best(scavo, "dormitories"), best(scavo, "pets")) == (["/housing"], ["/minutes"])
    assert "Pages that wait for the full stage: 1." in run(scavo, "status")


def test_the_full_stage_embeds_only_the_rest(scavo):
    scavo.index(PAGES)
    enrich(scavo, quick=True)
    assert enrich(scavo) == 2
    assert best(scavo, "may I bring my pet") == ["/minutes"]


def test_a_rebuild_embeds_nothing_again(enriched):
    rebuild(enriched.store, enriched.settings)
    assert best(enriched, "dormitories") == ["/housing"]
    assert enrich(enriched) == 0


def test_a_recrawl_with_no_change_embeds_nothing_again(enriched):
    enriched.index(PAGES)
    assert enrich(enriched) == 0


def test_an_edit_embeds_only_the_passage_that_changed(enriched):
    enriched.index(
        {"/minutes": PAGES["/minutes"].replace(PETS, "<p>Smoking tobacco is forbidden indoors.</p>")}
    )
    assert enrich(enriched) == 1
    assert (best(enriched, "cigarettes"), best(enriched, "may I bring my pet")) == (["/minutes"], [])


def test_a_backup_holds_the_vectors(enriched, tmp_path):
    run(enriched, "backup", tmp_path / "backup.zip")
    enriched.index({"/housing": page("Buses", "The shuttle leaves every ten minutes.")})
    enrich(enriched)
    run(enriched, "restore", tmp_path / "backup.zip")
    assert best(enriched, "dormitories") == ["/housing"]


def test_compacting_deletes_the_vectors_of_removed_pages(enriched):
    run(enriched, "remove", "https://example.org/housing")
    compact(enriched.store, enriched.settings)
    with enriched.store.reading() as connection:
        assert len(vectors.digests(connection)) == 1


def test_lost_vector_files_are_written_again_from_the_store(enriched):
    for path in enriched.home.index_path.glob("*.vectors"):
        path.write_bytes(b"damaged")
    enriched.home.index_path.joinpath("vectors.json").touch()
    assert best(enriched, "roommate") == ["/housing"]
    assert enrich(enriched) == 0
    assert best(enriched, "dormitories") == ["/housing"]


def test_a_node_without_the_model_searches_by_words_until_it_has_it(enriched):
    shutil.rmtree(enriched.home.models_path)
    assert (best(enriched, "dormitories"), best(enriched, "roommate")) == ([], ["/housing"])
    assert enrich(enriched) == 0
    assert best(enriched, "dormitories") == ["/housing"]


def test_switching_it_off_takes_effect_at_once(enriched):
    enriched.configure('meaning.model = "off"')
    assert best(enriched, "dormitories") == []
    assert "Meaning: Switched off" in run(enriched, "status")


def test_the_worker_enriches_unasked(scavo):
    scavo.index(PAGES)
    with worker(scavo):
        assert wait_for(lambda: best(scavo, "may I bring my pet")) == ["/minutes"]


def test_it_resumes_after_being_killed_in_a_batch(scavo, model_server):
    scavo.index(PAGES)
    answer = model_server.pages["/v1/embeddings"]

    def kill(asked):
        if b"Dogs" in asked.body:
            process.kill()
        return answer(asked)

    model_server.pages["/v1/embeddings"] = kill
    with scavo.start("indexer", "enrich") as process:
        process.communicate()
    assert (process.returncode, waiting(scavo, Task.QUICK), waiting(scavo, Task.FULL)) == (-9, 0, 1)
    model_server.pages["/v1/embeddings"] = answer
    assert enrich(scavo) == 2


def test_a_models_server_gets_the_key_and_gives_the_meaning(scavo, model_server, monkeypatch):
    monkeypatch.setenv("SCAVO_MODEL_KEY", "secret")
    scavo.index(PAGES)
    enrich(scavo)
    assert best(scavo, "dormitories") == ["/housing"]
    assert {asked.headers["Authorization"] for asked in model_server.requests} == {"Bearer secret"}


def test_search_goes_on_by_words_while_a_models_server_is_away(scavo, model_server):
    scavo.index(PAGES)
    enrich(scavo)
    model_server.pages["/v1/embeddings"] = Reply(status=503)
    assert (best(scavo, "dormitories"), best(scavo, "roommate")) == ([], ["/housing"])


def test_another_model_replaces_all_vectors(scavo, model_server):
    scavo.index(PAGES)
    enrich(scavo)
    scavo.configure("")
    assert enrich(scavo) == 4
    assert best(scavo, "may I bring my pet") == ["/minutes"]


def test_without_a_hub_it_says_why_and_search_goes_on(scavo, serve, tmp_path):
    hub = serve({})
    scavo.index(PAGES)
    scavo.environment |= {"HF_HOME": str(tmp_path / "hub"), "HF_ENDPOINT": hub.origin}
    errors = scavo.scavo("enrich", status=1).stderr
    assert "Downloading the model sentence-transformers/all-MiniLM-L6-v2 (91 MB)" in errors
    assert "Meaning: Cannot get the model english" in run(scavo, "status")
    assert best(scavo, "roommate") == ["/housing"]


def test_a_folder_with_another_kind_of_model_is_named(scavo, tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    scavo.configure(f'meaning.model = "{tmp_path}"')
    scavo.index(PAGES)
    assert "its type is gpt2" in run(scavo, "enrich", status=1)


def test_telemetry_is_off_before_the_libraries_load(scavo):
    scavo.environment |= {"ORT_DISABLE_TELEMETRY": "0", "HF_HUB_DISABLE_TELEMETRY": "0"}
    check = (
        "import os, indexer.embedding.install; from huggingface_hub import constants; "
        "print(os.environ['ORT_DISABLE_TELEMETRY'], constants.HF_HUB_DISABLE_TELEMETRY)"
    )
    assert subprocess.check_output([sys.executable, "-c", check], env=scavo.environment).split() == [
        b"1",
        b"True",
    ]


@pytest.mark.parametrize(
    ("languages", "current", "expected"),
    [
        ({"en": 95, "de": 5, "": 50}, "", "english"),
        ({"en": 80, "de": 20}, "", "multilingual"),
        ({"en": 93, "de": 7}, "multilingual", "multilingual"),
        ({"": 10}, "", "english"),
    ],
)
def test_the_model_follows_the_pages_languages(languages, current, expected):
    assert choose_model(MeaningSettings(), languages, ModelName(current).id).model == expected
