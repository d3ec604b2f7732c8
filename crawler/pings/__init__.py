"""Fetches the pages that programs report as changed, within a second or two and beside any other crawl."""
