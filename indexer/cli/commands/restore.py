"""`scavo restore`"""

from pathlib import Path

import click


@click.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Go back to a backup, and rebuild the index. What is there now is backed up first."""
    from indexer.admin.backup import restore
    from indexer.config.home import Home

    count, previous = restore(Home.locate(), file)
    click.echo(f"Restored {count:,} searchable page{'s' * (count != 1)}.")
    if previous:
        click.echo(f"What was there before is kept in {previous}.")
