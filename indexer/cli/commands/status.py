"""`scavo status`"""

import click

from indexer.cli.data_folder import open_store, read_settings


@click.command("status")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(as_json: bool) -> None:
    """Show what is searchable, and where it is kept."""
    from msgspec import json

    from indexer.admin.status import status
    from indexer.config.home import Home

    settings = read_settings()
    found = status(Home.locate(), settings, open_store() if settings.store.url else None)
    if as_json:
        click.echo(json.encode(found))
        return
    click.echo(f"Searchable pages: {found.pages:,}")
    for site, count in found.sites.items():
        click.echo(f"  {count:>9,}  {site}")
    click.echo(f"Index: {found.index_path} ({found.index_bytes / 1e6:,.1f} MB)")
    click.echo(f"Store: {found.store_path} ({found.store_bytes / 1e6:,.1f} MB)")
