"""`scavo drop`"""

import click

from indexer.cli.options import ID


@click.command("drop")
@click.argument("hold", type=ID)
def command(hold: int) -> None:
    """Discard what a held crawl found. Its pages stay as they were."""
    from indexer.config.home import Home
    from indexer.jobs.crawls import drop

    drop(Home.locate(), hold)
    click.echo(f"Dropped hold {hold}.")
