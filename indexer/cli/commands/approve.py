"""`scavo approve`"""

import click

from indexer.cli.options import ID


@click.command("approve")
@click.argument("hold", type=ID)
def command(hold: int) -> None:
    """Let a held crawl remove and change its pages."""
    from indexer.admin.crawls import approve
    from indexer.config.home import Home

    approve(Home.locate(), hold)
    click.echo(f"Applied hold {hold}. `scavo undo` lists the removals that can be undone.")
