"""Keeps the index in line with the store: stored pages to documents, updates and rebuilds."""
