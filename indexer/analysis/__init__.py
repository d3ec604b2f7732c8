"""Text to words. Documents, queries and snippets all go through here, so they agree on what a word is."""
