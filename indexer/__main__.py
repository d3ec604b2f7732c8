"""`python -m indexer` is the `scavo` command."""

from indexer.cli import scavo

scavo(prog_name="python -m indexer")
