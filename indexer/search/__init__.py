"""Makes results of either engine's matches. `searcher.Searcher` is the door for pages, API and terminal alike."""
