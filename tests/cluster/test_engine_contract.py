"""The tests that say what searching does, run on OpenSearch as plain ./check runs them on the embedded index."""

import pytest

from tests.indexer.extract.test_snippet_rules import (  # noqa: F401
    test_a_marked_part_is_found_and_only_the_rest_is_shown,
    test_a_page_is_hidden_after_its_date,
    test_a_page_without_snippets_is_found_and_only_its_title_is_shown,
    test_a_snippet_keeps_to_its_limit_and_to_its_match,
)
from tests.indexer.search.test_demotions import *  # noqa: F403
from tests.indexer.search.test_fields import *  # noqa: F403
from tests.indexer.search.test_queries import *  # noqa: F403
from tests.indexer.search.test_ranking import *  # noqa: F403
from tests.indexer.search.test_snippets import *  # noqa: F403
from tests.indexer.search.test_suggestions import *  # noqa: F403
from tests.indexer.search.test_translations import *  # noqa: F403

# These spend hundreds of examples on code that both engines share: snippets and parsing.
del test_nothing_typed_is_an_error_outside_boolean_mode  # noqa: F821
del test_a_snippet_is_short_and_marks_its_match_whatever_surrounds_it  # noqa: F821
del test_words_are_counted_as_their_pattern_finds_them  # noqa: F821


@pytest.fixture(scope="module", autouse=True)
def _index_for_the_modules_pages(opensearch):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SCAVO_INDEX_URL", opensearch.new_index())
        yield


@pytest.fixture
def scavo(monkeypatch, index_url, tmp_path):
    monkeypatch.setenv("SCAVO_INDEX_URL", index_url)
    return Product(tmp_path / "data")  # noqa: F405


def test_these_tests_do_ask_the_server(campus, opensearch):
    assert campus.searcher.index().location.startswith(opensearch.origin)
