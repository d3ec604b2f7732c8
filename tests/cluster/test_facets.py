"""Tabs, facets, sorts and listings on OpenSearch."""

from tests.cluster.test_engine_contract import _index_for_the_modules_pages, scavo  # noqa: F401
from tests.indexer.search.test_facets import *  # noqa: F403
from tests.indexer.search.test_facets import _indexed_college  # noqa: F401
