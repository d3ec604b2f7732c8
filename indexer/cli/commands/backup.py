"""`scavo backup`"""

from pathlib import Path

import click

from indexer.cli.data_folder import open_existing_store


@click.command("backup")
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path | None) -> None:
    """Save the stored pages and your settings in one zip file, even during a crawl.

    With no FILE, it goes into `backups` in the data folder.
    """
    from indexer.admin.backup import back_up

    made = back_up(open_existing_store("back up"), file)
    click.echo(f"Wrote {made} ({made.stat().st_size / 1e6:,.1f} MB).")
