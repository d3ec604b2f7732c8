"""`scavo drop`"""

import click

from indexer.cli.options import ID


@click.command("drop")
@click.argument("hold", type=ID)
def command(hold: int) -> None:
    """Discard what a held crawl found. Its pages stay as they were."""
    from indexer.admin.crawls import drop
    from indexer.config.home import Home

    drop(Home.locate(), hold)
    click.echo(f"Dropped hold {hold}.")
