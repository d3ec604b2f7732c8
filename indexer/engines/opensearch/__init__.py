"""The engine that searches an OpenSearch cluster.

The server matches, counts and scores by BM25F. The few pages that are reranked or shown are fetched, and
scored by `indexer.scoring` with the whole index's statistics.
"""
