"""The names and counts of sites, and hiding them, on OpenSearch."""

from tests.cluster.test_engine_contract import _index_for_the_modules_pages, scavo  # noqa: F401
from tests.indexer.search.test_sites import *  # noqa: F403
from tests.indexer.search.test_sites import _indexed_sites  # noqa: F401
