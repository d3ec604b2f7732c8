"""`scavo remove`"""

import click

from indexer.cli.data_folder import open_store, read_settings


@click.command("remove")
@click.argument("url")
@click.option("--subtree", is_flag=True, help="Everything under URL too: a branch, or a whole site.")
def command(url: str, subtree: bool) -> None:
    """Take a page, a branch or a site out of the index, until a crawl finds it again."""
    from indexer.admin.removals import remove

    removal = remove(open_store(), read_settings(), url, subtree)
    click.echo(f"Pages removed: {removal.count:,}. `scavo undo {removal.id}` puts them back.")
