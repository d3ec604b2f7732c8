"""`scavo exclude`"""

import click

from indexer.cli.data_folder import open_store, read_settings
from indexer.cli.listing import show
from indexer.errors import InputError


@click.command("exclude")
@click.argument("url", required=False)
@click.option("--lift", is_flag=True, help="Let crawls into the branch again.")
def command(url: str | None, lift: bool) -> None:
    """Remove the branch at URL and keep crawls out of it. With no URL, list such branches."""
    from indexer.admin import removals

    if url is None:
        if lift:
            raise InputError("Name the branch to let crawls into again.")
        found = removals.exclusions(open_store())
        show(found, False, found, "No branch is excluded.")
    elif lift:
        removals.lift(open_store(), url)
        click.echo(f"The next crawl may enter {url}.")
    else:
        removal = removals.exclude(open_store(), read_settings(), url)
        removed = (
            f" Pages removed: {removal.count:,}. `scavo undo {removal.id}` reverses both." if removal else ""
        )
        click.echo(f"Crawls keep out of {url}.{removed}")
