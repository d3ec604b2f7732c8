"""Runs a page's scripts in a browser that has no network, where that adds text or links."""
