"""`scavo drop`"""

import click

from indexer.cli.data_folder import open_store
from indexer.cli.options import ID


@click.command("drop")
@click.argument("hold", type=ID)
def command(hold: int) -> None:
    """Discard what a held crawl found. Its pages stay as they were."""
    from indexer.admin.approval import drop

    drop(open_store(), hold)
    click.echo(f"Dropped hold {hold}.")
