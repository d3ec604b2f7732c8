"""Scrapy extensions: the progress display, and hanging up on bodies that would not be read."""
