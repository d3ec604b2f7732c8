"""The engine that searches an OpenSearch cluster.

The server matches, counts and scores by BM25F. The few best pages are then ranked and excerpted here, by the
embedded engine, with the whole index's statistics.
"""
