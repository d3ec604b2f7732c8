"""`scavo compact`"""

import click

from indexer.cli.data_folder import open_existing_store, read_settings


@click.command("compact")
def command() -> None:
    """Drop deleted pages and unused words from the index, and shrink the store."""
    from indexer.admin.backup import compact, disk_use

    store, settings = open_existing_store("compact"), read_settings()
    before, count = disk_use(store, settings), compact(store, settings)
    click.echo(
        f"From {before / 1e6:,.1f} MB to {disk_use(store, settings) / 1e6:,.1f} MB. Searchable pages: {count:,}."
    )
