"""The tests of joined and split words, run on OpenSearch."""

from tests.cluster.test_engine_contract import _index_for_the_modules_pages, scavo  # noqa: F401
from tests.indexer.search.test_joined_words import *  # noqa: F403
