"""The pages and endpoints that visitors use, one blueprint a file."""
