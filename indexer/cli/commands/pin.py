"""`scavo pin`"""

import click


@click.command("pin")
@click.argument("query", required=False)
@click.argument("urls", metavar="[URL]...", nargs=-1)
@click.option("--remove", is_flag=True, help="Remove the query's pin.")
def command(query: str | None, urls: tuple[str, ...], remove: bool) -> None:
    """Put indexed pages first for a query. With no arguments, list the pins."""
    from indexer.admin.site_tree import indexed_among
    from indexer.admin.tuning import set_pin
    from indexer.config.home import Home
    from indexer.config.settings import load_settings
    from indexer.engines.registry import open_index

    home = Home.locate()
    if query is not None or remove:
        if bool(urls) == remove:
            raise click.UsageError("Give a query with either its URLs or --remove.")
        set_pin(home, query or "", urls)
        indexed = indexed_among(open_index(home, load_settings(home)), urls)
        for url in urls:
            if url not in indexed:
                click.echo(f"{url} is not indexed, and will not be shown until it is.", err=True)
    lines = [f"{pin.query}: {' '.join(pin.urls)}" for pin in load_settings(home).pin]
    click.echo("\n".join(lines) or "Nothing is pinned.")
