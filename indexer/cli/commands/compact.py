"""`scavo compact`"""

import click


@click.command("compact")
def command() -> None:
    """Drop deleted pages and unused words from the index, and shrink the store."""
    from indexer.admin.backup import compact, disk_use
    from indexer.config.home import Home

    home = Home.locate()
    before, count = disk_use(home), compact(home)
    click.echo(f"From {before / 1e6:,.1f} MB to {disk_use(home) / 1e6:,.1f} MB. Searchable pages: {count:,}.")
