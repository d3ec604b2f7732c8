"""`scavo why`"""

import click

from indexer.cli.data_folder import open_store
from indexer.cli.listing import show
from indexer.cli.options import json_option


@click.command("why")
@click.argument("url")
@click.argument("query", nargs=-1)
@json_option
def command(url: str, query: tuple[str, ...], as_json: bool) -> None:
    """Tell why a page is or is not found, and why it ranks where it does for QUERY."""
    from indexer.admin.why import why
    from indexer.config.home import Home
    from indexer.search.searcher import Searcher

    found = why(open_store(), Searcher(Home.locate()), url, " ".join(query))
    lines = [found.url, found.verdict]
    for heading, section in found.sections:
        lines += ["", heading, *(f"  {line}" for line in section)]
    show(found, as_json, lines)
