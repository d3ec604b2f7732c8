"""`scavo move`"""

import click


@click.command("move")
@click.option("--store", metavar="URL", help="An empty PostgreSQL database, as postgresql://user@host/name.")
@click.option("--index", metavar="URL", help="An unused OpenSearch alias, as https://host:9200/name.")
def command(store: str | None, index: str | None) -> None:
    """Move the store to PostgreSQL, the index to OpenSearch, or both, with no new crawl.

    The URLs are saved in scavo.toml once everything is there. With no options, SCAVO_STORE_URL and
    SCAVO_INDEX_URL say where to, which keeps passwords out of that file and of the list of processes.
    """
    from indexer.cluster.move import move
    from indexer.config.home import Home

    home = Home.locate()
    done = move(home, {part: url for part, url in (("store", store), ("index", index)) if url})
    for part, place in done.places.items():
        old = home.store_file if part == "store" else home.index_path
        click.echo(f"The {part} is now {place}. {old} is no longer used, and can be deleted.")
    click.echo(f"Searchable pages: {done.searchable:,}.")
    if not (store or index):
        click.echo("Restart the server with the same variables, and set them for every command.")
