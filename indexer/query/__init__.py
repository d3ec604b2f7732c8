"""Typed text to a query tree. Nothing here knows an index."""
