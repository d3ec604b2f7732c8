"""`scavo approve`"""

import click

from indexer.cli.data_folder import open_store, read_settings
from indexer.cli.options import ID


@click.command("approve")
@click.argument("hold", type=ID)
def command(hold: int) -> None:
    """Let a held crawl remove and change its pages."""
    from indexer.admin.approval import approve

    approve(open_store(), read_settings(), hold)
    click.echo(f"Applied hold {hold}. `scavo undo` lists the removals that can be undone.")
