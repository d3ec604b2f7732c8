"""Everything for those who come from ht://Dig: its configuration files and its URL patterns."""
