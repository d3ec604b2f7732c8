"""The two search engines, embedded and OpenSearch, behind one protocol."""
