"""Sections and quoted answers on OpenSearch. Their pages need an index of their own."""

from tests.cluster.test_engine_contract import _index_for_the_modules_pages, scavo  # noqa: F401
from tests.indexer.search.test_quotes import *  # noqa: F403
from tests.indexer.search.test_sections import *  # noqa: F403
