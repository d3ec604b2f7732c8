"""Matching, ranking, snippets and spelling. `searcher.Searcher` is the door for pages, API and terminal alike."""
