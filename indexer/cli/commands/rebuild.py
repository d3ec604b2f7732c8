"""`scavo rebuild`"""

import time

import click

from indexer.cli.data_folder import open_existing_store, read_settings


@click.command("rebuild")
def command() -> None:
    """Make a new index from the stored pages, with no network.

    The old index answers searches until the new one is complete.
    """
    from indexer.indexing.update import rebuild

    started = time.monotonic()
    count = rebuild(open_existing_store("rebuild from"), read_settings())
    click.echo(f"Indexed {count:,} page{'s' * (count != 1)} in {time.monotonic() - started:.1f} s.")
