"""Extracts text, fields and links from pages and files. Start at `extractor.extract`."""
