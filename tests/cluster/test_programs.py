"""Passages and pages' text on OpenSearch. Their pages need an index of their own."""

from tests.cluster.test_engine_contract import _index_for_the_modules_pages, scavo  # noqa: F401
from tests.indexer.search.test_passages import *  # noqa: F403
