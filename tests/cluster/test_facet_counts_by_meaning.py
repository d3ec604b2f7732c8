"""Every count is the total of its link when pages match by meaning, on OpenSearch too."""

from tests.cluster.test_engine_contract import _index_for_the_modules_pages, scavo  # noqa: F401
from tests.indexer.search.test_facet_counts_by_meaning import *  # noqa: F403
