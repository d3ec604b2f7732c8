"""Matches a query against a snapshot and scores it by BM25F, on whole arrays. Both engines use it."""
