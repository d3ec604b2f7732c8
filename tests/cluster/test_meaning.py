"""Search by meaning and in scans, with the store in PostgreSQL and the index on OpenSearch."""

import pytest

from tests.cluster.test_engine_contract import _index_for_the_modules_pages  # noqa: F401
from tests.indexer.enrich.test_changes_meanwhile import (  # noqa: F401
    test_after_a_rebuild_no_page_is_said_to_wait,
)
from tests.indexer.enrich.test_enrich import (  # noqa: F401
    enriched,
    model_server,
    test_a_rebuild_embeds_nothing_again,
    test_an_edit_embeds_only_the_passage_that_changed,
    test_another_model_replaces_all_vectors,
    test_it_resumes_after_being_killed_in_a_batch,
    test_the_full_stage_embeds_only_the_rest,
)
from tests.indexer.enrich.test_scans import (  # noqa: F401
    scanned,
    test_a_rebuild_and_a_recrawl_keep_the_text_and_read_nothing_again,
    test_only_the_scanned_page_is_read_and_a_hit_opens_there,
    test_the_text_follows_privacy_closing_removal_and_undo,
    test_the_text_of_a_removed_file_is_deleted_when_undo_ends,
    waiting_scan,
)
from tests.indexer.search.test_meaning import *  # noqa: F403
from tests.support.product import Product


@pytest.fixture
def scavo(monkeypatch, index_url, database, tmp_path):
    monkeypatch.setenv("SCAVO_INDEX_URL", index_url)
    monkeypatch.setenv("SCAVO_STORE_URL", database)
    return Product(tmp_path / "data")


def test_in_a_large_index_only_the_best_pages_by_words_are_compared(university, monkeypatch):
    monkeypatch.setattr("indexer.engines.opensearch.matches.MAX_SCANNED", 1)
    monkeypatch.setattr("indexer.engines.opensearch.matches._SCANNED_IF_MORE", 1)
    assert university.ranked("cheap tuition prices", mode="best") == ["/tuition"]
