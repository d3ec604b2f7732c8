"""`scavo tree`"""

import click

from indexer.errors import InputError


@click.command("tree")
@click.argument("url", required=False)
def command(url: str | None) -> None:
    """List the searchable folders and pages one step below URL. With no URL, list the sites."""
    from indexer.admin.site_tree import branch_at, branches
    from indexer.config.home import Home
    from indexer.config.settings import load_settings
    from indexer.engines.registry import open_index
    from indexer.urls.subtrees import typed_subtree

    home = Home.locate()
    index = open_index(home, load_settings(home))
    place = None if url is None else typed_subtree(url)
    if place is not None and branch_at(index, place) is None:
        raise InputError(f"No searchable page lies under {url}.")
    for branch in branches(index, place, limit=None)[0]:
        click.echo(f"{branch.pages:>9,}  {branch.url}  {branch.title or ''}".rstrip())
