"""The Model Context Protocol, by which AI assistants search and read pages."""
