"""`scavo mcp`"""

import os
import sys
from typing import TYPE_CHECKING

import click

from indexer.cli.data_folder import apply_field_rules, recover_if_needed, upgrade_index
from indexer.config.home import Home
from indexer.errors import IndexOutdatedError, InputError

if TYPE_CHECKING:
    from indexer.search.searcher import Searcher


@click.command()
def mcp() -> None:
    """Let an AI assistant search and read pages, by the Model Context Protocol on standard input and output.

    It sees only public pages, unless SCAVO_TOKEN holds a token.
    """
    from indexer.mcp.standard_streams import TOKEN, FolderPages, serve, take_standard_output

    home = Home.locate()
    if not home.path.is_dir():  # an assistant starts this in a folder of its own choosing
        raise InputError(f"There is no data folder at {home.path}. Name it: scavo --home FOLDER mcp")
    output = take_standard_output()
    serve(FolderPages(home, os.environ.get(TOKEN, "").strip(), _catch_up), sys.stdin.buffer, output)


def _catch_up(searcher: "Searcher") -> None:
    """What any other command does once, at its start."""
    from indexer.cluster.mirror import sync_if_possible

    sync_if_possible(Home.locate())
    recover_if_needed(Home.locate())
    try:
        apply_field_rules(searcher)
    except IndexOutdatedError:
        upgrade_index()
